//! The items that pass some filters.

use std::borrow::Cow;
use std::cell::OnceCell;

use facetgate_shared::dictionary::{Bits, intersect};
use facetgate_shared::route::Choice;
use roaring::RoaringBitmap;

use crate::model::Slot;
use crate::snapshot::Snapshot;

/// One facet's chosen values, or the search text, which has none.
pub(super) struct Filter<'a> {
    pub choices: &'a [Choice],
    pub items: Cow<'a, Bits>,
}

pub(super) struct Passed<'a> {
    pub total: usize,
    /// `None` without a filter.
    bits: Option<Cow<'a, Bits>>,
    live: &'a RoaringBitmap,
    /// Listed on first use, which the widest listings do without.
    slots: OnceCell<Vec<Slot>>,
}

impl<'a> Passed<'a> {
    pub fn new(snapshot: &'a Snapshot, filters: &'a [Filter]) -> Self {
        let (bits, live) = (intersect(filters.iter().map(|filter| &*filter.items)), &*snapshot.live);
        let total = bits.as_ref().map_or(live.len() as usize, |bits| bits.count_ones(..));
        Self { total, bits, live, slots: OnceCell::new() }
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.bits.as_ref().map_or_else(|| self.live.contains(slot), |bits| bits.contains(slot as usize))
    }

    pub fn slots(&self) -> &[Slot] {
        self.slots.get_or_init(|| self.bits.as_deref().map_or_else(|| Vec::from_iter(self.live), list))
    }
}

pub(super) fn list(items: &Bits) -> Vec<Slot> {
    let mut slots = Vec::with_capacity(items.count_ones(..));
    // Several times as fast as the library's iterator, which can also run backwards.
    for (first, mut word) in (0..).step_by(usize::BITS as usize).zip(items.as_slice().iter().copied()) {
        while word != 0 {
            slots.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    slots
}
