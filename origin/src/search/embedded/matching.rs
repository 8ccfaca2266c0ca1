//! The items that pass some filters.

use std::borrow::Cow;
use std::cell::OnceCell;

use facetgate_shared::dictionary::{Bits, Dictionary, count_common, list};
use facetgate_shared::route::{Choice, Selection};

use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;

/// One facet's chosen values, or the search text, which has none.
pub(super) struct Filter<'a> {
    pub choices: &'a [Choice],
    pub items: Cow<'a, Bits>,
}

pub(super) fn filters<'a>(snapshot: &'a Snapshot, selection: &'a Selection) -> Vec<Filter<'a>> {
    selection.groups().filter_map(|choices| Some(Filter { choices, items: snapshot.any_of(choices)? })).collect()
}

/// Every item that `selection` leaves.
pub fn slots_of(snapshot: &Snapshot, selection: &Selection) -> Vec<Slot> {
    list(&Matching::new(snapshot, &filters(snapshot, selection)).bits)
}

pub(super) struct Matching<'a> {
    pub filters: Vec<&'a Filter<'a>>,
    pub bits: Cow<'a, Bits>,
    pub total: usize,
    /// Listed on first use, which the widest listings do without.
    slots: OnceCell<Vec<Slot>>,
}

impl<'a> Matching<'a> {
    pub fn new(snapshot: &'a Snapshot, filters: impl IntoIterator<Item = &'a Filter<'a>>) -> Self {
        let filters = Vec::from_iter(filters);
        let (bits, total) = match filters[..] {
            [] => (snapshot.items.live.bits(), snapshot.total()),
            [Filter { choices: [only], items }] => {
                (Cow::Borrowed(&**items), snapshot.facets.items_with(only.value).len())
            }
            [first, ref rest @ ..] => {
                let mut bits = Cow::Borrowed(&*first.items);
                rest.iter().for_each(|filter| bits.to_mut().intersect_with(&filter.items));
                let total = count_common(&[&*bits], u64::MAX);
                (bits, total)
            }
        };
        Self { filters, bits, total: total as usize, slots: OnceCell::new() }
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.bits.contains(slot as usize)
    }

    pub fn slots(&self) -> &[Slot] {
        self.slots.get_or_init(|| list(&self.bits))
    }
}
