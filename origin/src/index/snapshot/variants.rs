//! The items whose variants differ, and how.

use std::sync::Arc;

use facetgate_shared::dictionary::{Items, Key, Variants, bits};
use facetgate_shared::route::{FacetId, Filters, Lexicon};

use super::Values;
use super::column::Column;
use super::numbers::keys_in;
use crate::catalog::model::{Facets, Item, Slot};
use crate::catalog::store::ItemRow;

#[derive(Clone, Default)]
pub struct VariantIndex {
    by_slot: Column<Option<Arc<Variants>>>,
    /// By facet: the items that vary in it.
    varying: Column<Arc<Items>>,
    varying_facets: u64,
}

/// The variant that stands for an item on a listing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShownVariant {
    /// In the item's record: the cheapest of the variants that match, and of those the first.
    pub position: u16,
    /// Whether the listing filters by something in which the variants differ.
    pub is_chosen: bool,
    /// Whether another variant that matches costs more.
    pub is_from: bool,
}

impl VariantIndex {
    /// `None` for an item that does not vary.
    pub fn of(&self, slot: Slot) -> Option<&Variants> {
        self.by_slot.get(slot)?.as_deref()
    }

    pub fn varying_facets(&self) -> u64 {
        self.varying_facets
    }

    pub fn varying_items(&self, facet: FacetId) -> Option<&Items> {
        self.varying.get(facet as u32).map(Arc::as_ref).filter(|_| self.varying_facets & 1 << facet != 0)
    }

    /// `None` for an item that does not vary. The item must be one of the listing's.
    pub fn shown(&self, slot: Slot, filters: Filters, price: Option<FacetId>) -> Option<ShownVariant> {
        let (variants, facets) = (self.of(slot)?, filters.facets());
        let matching = || variants.matching(filters, facets);
        let prices = || matching().flat_map(|matched| price.into_iter().flat_map(move |price| matched.keys(price)));
        let cheapest = prices().map(|(key, matched)| (key, matched.first())).min();
        Some(ShownVariant {
            position: cheapest.map(|(_, first)| first).or_else(|| Some(matching().next()?.first()))? as u16,
            is_chosen: facets & variants.varying() != 0,
            is_from: cheapest.is_some_and(|(lowest, _)| prices().any(|(key, _)| key != lowest)),
        })
    }

    pub(super) fn put(&mut self, row: &ItemRow, item: Option<&Item>, values: &Values) {
        let (slot, new) = (row.slot, item.and_then(|item| variants_of(row, item, values)));
        if self.of(slot) == new.as_ref() {
            return;
        }
        let (before, after) = (self.of(slot).map_or(0, Variants::varying), new.as_ref().map_or(0, Variants::varying));
        for facet in bits(before ^ after) {
            let items = Arc::make_mut(self.varying.get_mut(facet as u32)).slots_mut();
            _ = items.remove(slot) || items.insert(slot);
            self.varying_facets = self.varying_facets & !(1 << facet) | u64::from(!items.is_empty()) << facet;
        }
        *self.by_slot.get_mut(slot) = new.map(Arc::new);
    }
}

fn variants_of(row: &ItemRow, item: &Item, values: &Values) -> Option<Variants> {
    let (rules, ranges) = (values.names.rules(), values.names.rules().range_facets());
    if item.variants.is_empty() && bits(ranges).all(|facet| keys_in(&item.facets, facet, values).nth(1).is_none()) {
        return None;
    }
    let mut held = row.values.clone();
    held.sort_unstable();
    let keys = |facets: &Facets| {
        let mut keys = Vec::new();
        for (facet, texts) in facets.iter().filter_map(|(name, texts)| Some((values.names.facet(name)?, texts))) {
            if ranges & 1 << facet != 0 {
                keys.extend(keys_in(facets, facet, values).map(|key| (facet, key)));
                continue;
            }
            let found = texts.iter().filter_map(|text| values.vocabulary.find(&rules.facets[facet].name, text));
            let ids = found.flat_map(|value| values.trees.upwards(value)).filter(|id| held.binary_search(id).is_ok());
            keys.extend(ids.map(|id| (facet, Key::from(id))));
        }
        keys
    };
    // What only the item itself has is the same in every variant, unless it is several numbers.
    let mut own = keys(&item.facets);
    let mut all = Vec::from_iter(item.variants.iter().map(|variant| keys(&variant.facets)));
    let named = all.iter().flatten().fold(ranges, |facets, (facet, _)| facets | 1 << facet);
    own.retain(|(facet, _)| named & 1 << facet != 0);
    all.resize(all.len().max(1), Vec::new());
    all.iter_mut().for_each(|keys| keys.extend_from_slice(&own));
    Variants::new(&all, ranges)
}
