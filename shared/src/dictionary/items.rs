//! The items that have one value: kept compressed, and combined as plain bits.
//!
//! Compressed, a common value is a sorted list, and merging two lists mispredicts a branch for each item.
//! Plain bits combine 64 items or more in one step.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use roaring::RoaringBitmap;

/// A bit for each slot. Two sets may differ in length.
pub type Bits = FixedBitSet;

/// A value keeps its bits if it has one slot in this many, which bounds them to 16 bytes an item.
const KEPT_DENSITY: u64 = 128;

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
        let is_common = || self.slots.len() * KEPT_DENSITY > self.slots.max().unwrap_or(0).into();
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

/// The items in all of `sets`, or `None` if there is no set.
pub fn intersect<'a>(sets: impl IntoIterator<Item = &'a Bits>) -> Option<Cow<'a, Bits>> {
    sets.into_iter().map(Cow::Borrowed).reduce(narrowed)
}

pub(crate) fn narrowed<'a>(mut items: Cow<'a, Bits>, filter: Cow<Bits>) -> Cow<'a, Bits> {
    items.to_mut().intersect_with(&filter);
    items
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
        prop_oneof![btree_set(0..40_u32, 0..30), btree_set(0..700_u32, 0..400), btree_set(0..700_u32, 0..4)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn bits_intersect_as_sets_do_and_follow_an_edit(mut sets in vec(any_slots(), 1..4), added in 0..900_u32) {
            let mut all: Vec<Items> = sets.iter().map(|set| RoaringBitmap::from_iter(set).into()).collect();
            for _ in ["before", "after"] {
                let bits: Vec<_> = all.iter().map(Items::bits).collect();
                let found = intersect(bits.iter().map(|bits| &**bits)).unwrap().into_owned();
                let expected = sets[0].iter().filter(|slot| sets.iter().all(|set| set.contains(slot)));
                prop_assert_eq!(Vec::from_iter(found.ones()), Vec::from_iter(expected.map(|&slot| slot as usize)));

                all.iter_mut().for_each(|items| _ = items.slots_mut().insert(added));
                sets.iter_mut().for_each(|set| _ = set.insert(added));
            }
        }
    }
}
