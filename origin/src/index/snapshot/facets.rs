//! Which items have which values, in both directions.

use std::sync::{Arc, OnceLock};

use facetgate_shared::dictionary::{Items, list};
use facetgate_shared::route::{FacetId, Selection, ValueId};

use super::Values;
use super::column::Column;
use super::forward::{Counted, Counter, Forward};
use crate::catalog::model::{Moment, Slot};

/// A value's co-occurrence counts are kept only if that takes no more than this many numbers for each of its items.
/// Their memory is then bounded by the size of the catalog.
const CO_OCCURRENCES_PER_ITEM: usize = 16;

#[derive(Clone, Default)]
pub struct FacetIndex {
    /// By facet: each item's values.
    pub forward: Vec<Forward>,
    /// By value: its items.
    items: Column<Arc<Items>>,
    /// By value: see [`FacetIndex::co_occurrences`].
    co_occurrences: Column<OnceLock<Arc<[Counted]>>>,
    /// By value: when its listing last changed, in seconds.
    listing_changes: Column<i64>,
    value_limit: ValueId,
}

impl FacetIndex {
    /// The item's values, in the record's order, of each facet that it has any of.
    pub fn values_of(&self, slot: Slot) -> impl Iterator<Item = (FacetId, impl Iterator<Item = ValueId>)> {
        self.forward.iter().map(move |forward| forward.get(slot)).enumerate().filter(|(_, values)| values.len() > 0)
    }

    pub fn items_with(&self, value: ValueId) -> &Items {
        &self.items[value]
    }

    /// Whether the item has every filter of `selection`.
    pub fn matches(&self, slot: Slot, selection: &Selection) -> bool {
        selection.groups().all(|group| group.iter().any(|choice| self.items_with(choice.value).contains(slot)))
    }

    /// Whether `value` has enough items for its [`Self::co_occurrences`] to be kept.
    pub fn is_common(&self, value: ValueId) -> bool {
        self.items_with(value).len() as usize * CO_OCCURRENCES_PER_ITEM > self.value_limit as usize
    }

    /// The counts of `facet` over the items with `value`. Counted on first use, and kept until the values of one
    /// of those items change.
    pub fn co_occurrences(&self, value: ValueId, facet: FacetId) -> Counter<'_> {
        let by_facet = self.co_occurrences[value].get_or_init(|| {
            let slots = list(&self.items[value].bits());
            let count = |forward: &Forward| {
                let mut counter = forward.counter();
                counter.add(&slots);
                counter.finish()
            };
            self.forward.iter().map(count).collect()
        });
        self.forward[facet].resume(&by_facet[facet])
    }

    /// `None` for the unfiltered listing. A change to a listing touches all of its values, so the earliest counts.
    pub fn listing_changed_at(&self, selection: &Selection) -> Option<Moment> {
        selection.choices().iter().map(|choice| self.listing_changes[choice.value]).min().map(Moment::from_seconds)
    }

    pub(super) fn make_room_for(&mut self, values: &Values) {
        self.forward.resize_with(values.by_facet.len(), Forward::default);
        self.value_limit = self.value_limit.max(values.vocabulary.limit());
        self.items.reserve(self.value_limit);
        self.co_occurrences.reserve(self.value_limit);
        self.listing_changes.reserve(self.value_limit);
    }

    /// Gives the item in `slot` those of `ids` that belong to a configured facet.
    pub(super) fn put(&mut self, slot: Slot, ids: &[ValueId], values: &Values) {
        let old = Vec::from_iter(self.values_of(slot).flat_map(|(_, values)| values));
        let (mut new, mut changed) = (Vec::<ValueId>::with_capacity(ids.len()), false);
        for (facet, forward) in self.forward.iter_mut().enumerate() {
            let start = new.len();
            new.extend(ids.iter().filter(|&&value| values.facet_of(value) == Some(facet)));
            if forward.get(slot).ne(new[start..].iter().copied()) {
                forward.set(slot, &new[start..]);
                changed = true;
            }
        }
        if !changed {
            return;
        }
        // Compared across facets, since a deleted value's id may come back in another one.
        for &value in old.iter().filter(|value| !new.contains(value)) {
            Arc::make_mut(self.items.get_mut(value)).slots_mut().remove(slot);
        }
        for &value in new.iter().filter(|value| !old.contains(value)) {
            Arc::make_mut(self.items.get_mut(value)).slots_mut().insert(slot);
        }
        old.iter().chain(&new).for_each(|&value| _ = self.co_occurrences.get_mut(value).take());
    }

    pub(super) fn put_listing_change(&mut self, value: ValueId, at: Moment) {
        *self.listing_changes.get_mut(value) = at.seconds();
    }
}
