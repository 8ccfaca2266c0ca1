//! The items that pass some filters.

use std::borrow::Cow;
use std::cell::OnceCell;

use facetgate_shared::dictionary::{Bits, Dictionary, count_common, list};
use facetgate_shared::route::{Choice, FacetId, Filters, Range, Selection};

use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;

/// One facet's chosen values or its range, or else the search text.
pub(super) struct Filter<'a> {
    pub facet: Option<FacetId>,
    pub choices: &'a [Choice],
    /// Those of which any variant passes.
    pub items: Cow<'a, Bits>,
}

pub(super) fn filters<'a>(snapshot: &'a Snapshot, asked: Filters<'a>) -> Vec<Filter<'a>> {
    let of_group = |choices: &'a [Choice]| {
        Some(Filter { facet: Some(choices[0].facet), choices, items: snapshot.any_of(choices)? })
    };
    let of_range = |&range: &Range| Filter {
        facet: Some(range.facet),
        choices: &[],
        items: Cow::Owned(in_range(snapshot, range)),
    };
    asked.selection.groups().filter_map(of_group).chain(asked.ranges.iter().map(of_range)).collect()
}

fn in_range(snapshot: &Snapshot, range: Range) -> Bits {
    let (keys, (low, high)) = (range.keys(), range.keys().into_inner());
    let (mut inside, mut around) = (Vec::new(), Vec::new());
    for spans in snapshot.numbers.spans(range.facet).words() {
        let (mut overlaps, mut surrounds) = (0_u64, 0_u64);
        for (bit, span) in spans.iter().enumerate() {
            overlaps |= u64::from((span.low <= high) & (span.high >= low)) << bit;
            surrounds |= u64::from((span.low < low) & (span.high > high)) << bit;
        }
        inside.push(overlaps as usize);
        around.push(surrounds as usize);
    }
    let [mut inside, around] = [inside, around].map(|words| Bits::with_capacity_and_blocks(64 * words.len(), words));
    // An item with numbers on both sides of the range need not have one within it.
    for slot in around.ones() {
        inside.set(slot, snapshot.all_numbers(slot as Slot, range.facet).any(|key| keys.contains(&key)));
    }
    inside
}

/// Every item that `selection` leaves.
pub fn slots_of(snapshot: &Snapshot, selection: &Selection) -> Vec<Slot> {
    list(&Matching::new(snapshot, selection.into(), &filters(snapshot, selection.into())).bits)
}

pub fn total(snapshot: &Snapshot, asked: Filters) -> Option<u64> {
    if asked.ranges.is_empty() {
        return snapshot.count(asked.selection);
    }
    Some(Matching::new(snapshot, asked, &filters(snapshot, asked)).total as u64)
}

pub(super) struct Matching<'a> {
    pub filters: Vec<&'a Filter<'a>>,
    /// The query's filters, of which those in `facets` apply here.
    pub asked: Filters<'a>,
    pub facets: u64,
    pub bits: Cow<'a, Bits>,
    pub total: usize,
    /// Listed on first use, which the widest listings do without.
    slots: OnceCell<Vec<Slot>>,
}

impl<'a> Matching<'a> {
    /// `filters` are some of those made from `asked`, and perhaps the search text's.
    pub fn new(snapshot: &'a Snapshot, asked: Filters<'a>, filters: impl IntoIterator<Item = &'a Filter<'a>>) -> Self {
        let filters = Vec::from_iter(filters);
        let facets = filters.iter().filter_map(|filter| filter.facet).fold(0, |facets, facet| facets | 1 << facet);
        let (bits, total) = match filters[..] {
            [] => (snapshot.items.live.bits(), snapshot.total()),
            [Filter { choices: [only], items, .. }] => {
                (Cow::Borrowed(&**items), snapshot.facets.items_with(only.value).len())
            }
            [first, ref rest @ ..] => {
                let mut bits = Cow::Borrowed(&*first.items);
                rest.iter().for_each(|filter| bits.to_mut().intersect_with(&filter.items));
                for slot in snapshot.in_doubt(&bits, facets).unwrap_or_default() {
                    if snapshot.variants.of(slot).is_some_and(|all| all.matching(asked, facets).next().is_none()) {
                        bits.to_mut().remove(slot as usize);
                    }
                }
                let total = count_common(&[&*bits], u64::MAX);
                (bits, total)
            }
        };
        Self { filters, asked, facets, bits, total: total as usize, slots: OnceCell::new() }
    }

    /// The same without one facet's filter; `None` if that has none.
    pub fn without(&self, snapshot: &'a Snapshot, facet: FacetId) -> Option<Self> {
        let others = self.filters.iter().copied().filter(|filter| filter.facet != Some(facet));
        (self.facets & 1 << facet != 0).then(|| Self::new(snapshot, self.asked, others))
    }

    /// The items that vary both in `facet` and in a filter, so that some of their values in `facet` may not count.
    pub fn narrowed_in(&self, snapshot: &Snapshot, facet: FacetId) -> Bits {
        let mut narrowed = Bits::new();
        if let Some(varying) = snapshot.varying_items(facet) {
            let filtered =
                facetgate_shared::dictionary::bits(self.facets).filter_map(|other| snapshot.varying_items(other));
            filtered.for_each(|items| narrowed.union_with(&items.bits()));
            narrowed.intersect_with(&varying.bits());
            narrowed.intersect_with(&self.bits);
        }
        narrowed
    }

    /// The keys in `facet` of those variants of one of [`Self::narrowed_in`] that match. One may come more than once.
    pub fn keys(&self, snapshot: &'a Snapshot, slot: Slot, facet: FacetId) -> impl Iterator<Item = i64> + use<'a> {
        let (asked, facets) = (self.asked, self.facets);
        let matching = snapshot.variants.of(slot).into_iter().flat_map(move |all| all.matching(asked, facets));
        matching.flat_map(move |matched| matched.keys(facet).map(|(key, _)| key))
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.bits.contains(slot as usize)
    }

    pub fn slots(&self) -> &[Slot] {
        self.slots.get_or_init(|| list(&self.bits))
    }
}
