//! Which of one item's variants have which values.
//!
//! A value's bitmap has every item of which any variant has the value. Bitmaps alone would therefore find a shirt that
//! comes in red and in M, though not in red M. That can happen only where two of a listing's facets *vary* within the
//! item, and only those items are checked against their [`Variants`].

use serde::{Deserialize, Serialize};

use crate::route::{FacetId, Filters, ValueId};

pub const MAX_VARIANTS: usize = 2048;
/// Variants are taken this many at a time, as the bits of one word.
const BLOCK: usize = u64::BITS as usize;

/// A value's id or a number's key, by the kind of the facet.
pub type Key = i64;

/// Holds only the facets that vary. In the others, every variant has what the item has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variants {
    count: u16,
    varying: u64,
    /// Sorted.
    holdings: Box<[Holding]>,
}

/// The variants of one block that have a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Holding {
    block: u8,
    facet: u8,
    key: Key,
    variants: u64,
}

/// Some of an item's variants, a block at a time.
#[derive(Clone, Copy)]
pub struct Matched<'a> {
    first: usize,
    variants: u64,
    holdings: &'a [Holding],
}

impl Variants {
    /// `all` has each variant's keys, with the item's own added. A facet of `ranges` also counts as varying where it has
    /// several numbers, since a column holds only one. `None` if nothing varies.
    pub fn new(all: &[Vec<(FacetId, Key)>], ranges: u64) -> Option<Self> {
        let all = &all[..all.len().min(MAX_VARIANTS)];
        let held = all
            .iter()
            .enumerate()
            .flat_map(|(variant, keys)| keys.iter().map(move |&(facet, key)| (facet, key, variant)));
        let mut held = Vec::from_iter(held);
        held.sort_unstable();
        held.dedup();

        let (mut varying, mut holdings) = (0, Vec::new());
        for of_facet in held.chunk_by(|a, b| a.0 == b.0) {
            let (facet, keys) = (of_facet[0].0, of_facet.chunk_by(|a, b| a.1 == b.1).count());
            if of_facet.len() == keys * all.len() && (keys == 1 || ranges & 1 << facet == 0) {
                continue;
            }
            varying |= 1 << facet;
            holdings.extend(of_facet.chunk_by(|a, b| (a.1, a.2 / BLOCK) == (b.1, b.2 / BLOCK)).map(|same| Holding {
                block: (same[0].2 / BLOCK) as u8,
                facet: facet as u8,
                key: same[0].1,
                variants: same.iter().fold(0, |variants, held| variants | 1 << (held.2 % BLOCK)),
            }));
        }
        holdings.sort_unstable();
        (varying != 0).then(|| Self { count: all.len() as u16, varying, holdings: holdings.into() })
    }

    /// A bit for each facet in which the variants differ.
    pub fn varying(&self) -> u64 {
        self.varying
    }

    /// Those of `facets` alone, with the values under the ids that `renumber` gives them.
    pub fn narrowed(&self, facets: u64, renumber: impl Fn(ValueId) -> Option<ValueId>) -> Self {
        let kept = self.holdings.iter().filter(|holding| facets & 1 << holding.facet != 0);
        let renumbered =
            |holding: &Holding| Some(Holding { key: renumber(holding.key as ValueId)?.into(), ..*holding });
        Self { count: self.count, varying: self.varying & facets, holdings: kept.filter_map(renumbered).collect() }
    }

    /// The variants that pass those of `filters` that are in `facets`. The item as a whole must pass them.
    pub fn matching<'a>(&'a self, filters: Filters<'a>, facets: u64) -> impl Iterator<Item = Matched<'a>> {
        let (mut rest, facets) = (&self.holdings[..], facets & self.varying);
        (0..usize::from(self.count)).step_by(BLOCK).filter_map(move |first| {
            let is_last = first + BLOCK >= self.count.into();
            let in_block = |holding: &Holding| usize::from(holding.block) * BLOCK <= first;
            let holdings;
            (holdings, rest) = rest.split_at(if is_last { rest.len() } else { rest.partition_point(in_block) });
            let mut variants = u64::MAX >> (first + BLOCK).saturating_sub(self.count.into());
            for facet in bits(facets) {
                variants &= match filters.range(facet).map(|range| range.keys().into_inner()) {
                    Some((low, high)) => passing(holdings, facet, |key| (low <= key) & (key <= high)),
                    None => filters
                        .selection
                        .choices()
                        .iter()
                        .filter(|choice| choice.facet == facet)
                        .fold(0, |any, choice| any | passing(holdings, facet, |key| key == Key::from(choice.value))),
                };
            }
            (variants != 0).then_some(Matched { first, variants, holdings })
        })
    }

    /// Whether one variant passes all of `filters`. The item as a whole must pass them.
    pub fn has_match(&self, filters: Filters) -> bool {
        self.matching(filters, filters.facets()).next().is_some()
    }

    /// Every key of a facet that varies. One may come more than once.
    pub fn keys(&self, facet: FacetId) -> impl Iterator<Item = Key> {
        self.holdings.iter().filter(move |holding| usize::from(holding.facet) == facet).map(|holding| holding.key)
    }

    /// Each variant's keys in the facets that vary.
    pub fn each(&self) -> impl Iterator<Item = impl Iterator<Item = (FacetId, Key)>> {
        (0..usize::from(self.count)).map(|variant| {
            let has = move |holding: &&Holding| {
                usize::from(holding.block) == variant / BLOCK && holding.variants & 1 << (variant % BLOCK) != 0
            };
            self.holdings.iter().filter(has).map(|holding| (holding.facet.into(), holding.key))
        })
    }
}

impl Matched<'_> {
    /// The position, in the item's record, of the first of these variants.
    pub fn first(self) -> usize {
        self.first + self.variants.trailing_zeros() as usize
    }

    /// Their keys in a facet that varies, from the lowest up, each with those of them that have it.
    pub fn keys(self, facet: FacetId) -> impl Iterator<Item = (Key, Self)> {
        let has =
            move |holding: &&Holding| usize::from(holding.facet) == facet && holding.variants & self.variants != 0;
        let narrowed =
            move |holding: &Holding| (holding.key, Self { variants: holding.variants & self.variants, ..self });
        self.holdings.iter().filter(has).map(narrowed)
    }
}

/// The variants that have a key in `facet` that `passes`. Without a branch, since which ones do is unpredictable.
#[inline]
fn passing(holdings: &[Holding], facet: FacetId, passes: impl Fn(Key) -> bool) -> u64 {
    holdings.iter().fold(0, |variants, holding| {
        let counts = (usize::from(holding.facet) == facet) & passes(holding.key);
        variants | holding.variants & u64::from(counts).wrapping_neg()
    })
}

/// The positions of the bits that are set.
pub fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(position)
    })
}
