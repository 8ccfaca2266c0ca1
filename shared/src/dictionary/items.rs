//! The items that have one value: kept compressed, and combined as plain bits.
//!
//! Compressed, a common value is a sorted list, and merging two lists mispredicts a branch for each item.
//! Plain bits combine 64 items or more in one step.

use std::array::from_fn;
use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use roaring::RoaringBitmap;

/// A bit for each slot. Two sets may differ in length.
pub type Bits = FixedBitSet;

/// A value's plain bits are cached if at least one in this many is set, so they cost at most 16 bytes an item.
const KEPT_DENSITY: u64 = 128;
/// Extra bits that any value may cache, so that in a small catalog all values are cached.
const KEPT_BITS: u64 = 4096;

/// Dereferences to the slots.
#[derive(Debug, Clone, Default)]
pub struct Items {
    slots: RoaringBitmap,
    bits: OnceLock<Bits>,
}

impl Items {
    pub fn slots_mut(&mut self) -> &mut RoaringBitmap {
        self.bits.take();
        &mut self.slots
    }

    pub fn bits(&self) -> Cow<'_, Bits> {
        let is_common = || self.slots.len() * KEPT_DENSITY + KEPT_BITS > self.slots.max().unwrap_or(0).into();
        if self.bits.get().is_some() || is_common() {
            Cow::Borrowed(self.bits.get_or_init(|| expand(&self.slots)))
        } else {
            Cow::Owned(expand(&self.slots))
        }
    }
}

impl From<RoaringBitmap> for Items {
    fn from(slots: RoaringBitmap) -> Self {
        Self { slots, bits: OnceLock::new() }
    }
}

impl Deref for Items {
    type Target = RoaringBitmap;

    fn deref(&self) -> &RoaringBitmap {
        &self.slots
    }
}

pub fn expand(slots: &RoaringBitmap) -> Bits {
    let mut bits = Bits::with_capacity(slots.max().map_or(0, |last| last as usize + 1));
    slots.iter().for_each(|slot| bits.insert(slot as usize));
    bits
}

/// The slots in `bits`, in order.
///
/// A loop over each word's bits would mispredict about twice a slot. So empty words are dropped first, and
/// each of the rest writes four slots at a time, of which only the real ones are kept.
pub fn list(bits: &Bits) -> Vec<u32> {
    const BITS: usize = usize::BITS as usize;
    const STRIDE: usize = 64;
    let (mut slots, mut occupied, mut written) = (Vec::new(), [(0, 0); STRIDE], [0; STRIDE * BITS + 4]);
    for (start, words) in (0..).step_by(STRIDE * BITS).zip(bits.as_slice().chunks(STRIDE)) {
        let (mut kept, mut found) = (0, 0);
        for (position, &word) in words.iter().enumerate() {
            occupied[kept] = (start + (position * BITS) as u32, word);
            kept += usize::from(word != 0);
        }
        for &(first, mut word) in &occupied[..kept] {
            while word != 0 {
                for slot in &mut written[found..found + 4] {
                    *slot = first.wrapping_add(word.trailing_zeros());
                    found += usize::from(word != 0);
                    word &= word.wrapping_sub(1);
                }
            }
        }
        slots.extend_from_slice(&written[..found]);
    }
    slots
}

/// How many items are in all of `sets`. Exact only below `enough`, where counting may stop.
pub fn count_common(sets: &[impl Deref<Target = Bits>], enough: u64) -> u64 {
    const LANES: usize = 8;
    let words = sets.iter().map(|set| set.as_slice().len()).min().unwrap_or(0);
    let mut total = 0;
    for start in (0..words).step_by(LANES) {
        let common = sets.iter().fold([usize::MAX; LANES], |common, set| {
            let rest = &set.as_slice()[start..];
            let padded = || from_fn(|at| rest.get(at).copied().unwrap_or(0));
            let words = rest.first_chunk::<LANES>().copied().unwrap_or_else(padded);
            from_fn(|at| common[at] & words[at])
        });
        if common.iter().fold(0, |any, word| any | word) != 0 {
            total += common.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
            if total >= enough {
                break;
            }
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Rare or common, and of any length.
    fn any_slots() -> impl Strategy<Value = BTreeSet<u32>> {
        prop_oneof![btree_set(0..40_u32, 0..30), btree_set(0..9000_u32, 0..3000), btree_set(0..9000_u32, 0..4)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn bits_list_and_intersect_as_sets_do_and_follow_an_edit(
            mut sets in vec(any_slots(), 1..4),
            added in 0..10_000_u32,
            enough in 1..1000_u64,
        ) {
            let mut all: Vec<Items> = sets.iter().map(|set| RoaringBitmap::from_iter(set).into()).collect();
            for _ in ["before", "after"] {
                let bits: Vec<_> = all.iter().map(Items::bits).collect();
                prop_assert!(list(&bits[0]).iter().eq(&sets[0]));
                let common = sets[0].iter().filter(|slot| sets.iter().all(|set| set.contains(slot))).count() as u64;
                prop_assert_eq!(count_common(&bits, u64::MAX), common);
                prop_assert!((common.min(enough)..=common).contains(&count_common(&bits, enough)));

                all.iter_mut().for_each(|items| _ = items.slots_mut().insert(added));
                sets.iter_mut().for_each(|set| _ = set.insert(added));
            }
        }
    }
}
