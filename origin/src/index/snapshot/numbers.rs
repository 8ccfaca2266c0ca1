//! Each item's numbers in the range facets.

use std::collections::BTreeSet;

use facetgate_shared::dictionary::Key;
use facetgate_shared::route::{FacetId, Lexicon};

use super::Values;
use super::column::Column;
use crate::catalog::model::{Facets, Item, Slot, number_in};

/// The keys of an item's lowest and highest number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub low: Key,
    pub high: Key,
}

/// No number. It lies in no range, and any number widens it to itself.
impl Default for Span {
    fn default() -> Self {
        Self { low: Key::MAX, high: Key::MIN }
    }
}

impl Span {
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn with(self, key: Key) -> Self {
        Self { low: self.low.min(key), high: self.high.max(key) }
    }
}

/// The keys between an item's lowest and highest. Few items have more than two, and reading their variants for
/// these would miss the processor's cache for every item.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Between {
    #[default]
    Nothing,
    /// In order. One alone stands there twice.
    Few([Key; 2]),
    Many,
}

#[derive(Clone, Default)]
pub struct NumberIndex(Vec<Numbers>);

#[derive(Clone)]
struct Numbers {
    facet: FacetId,
    spans: Column<Span>,
    between: Column<Between>,
    /// How many items have a number.
    filled: u64,
}

/// The keys of the numbers that `facets` has for a range facet. A text that is no number counts for nothing.
pub(super) fn keys_in(facets: &Facets, facet: FacetId, values: &Values) -> impl Iterator<Item = Key> {
    let rule = &values.names.rules().facets[facet];
    facets.get(&rule.name).into_iter().flatten().filter_map(|text| Some(number_in(rule.kind, text)?.key()))
}

impl NumberIndex {
    pub(super) fn new(values: &Values) -> Self {
        let facets = facetgate_shared::dictionary::bits(values.names.rules().range_facets());
        Self(
            facets
                .map(|facet| Numbers { facet, spans: Column::default(), between: Column::default(), filled: 0 })
                .collect(),
        )
    }

    fn of(&self, facet: FacetId) -> &Numbers {
        self.0.iter().find(|numbers| numbers.facet == facet).expect("the facet is a range")
    }

    /// By slot. `facet` must be a range.
    pub fn spans(&self, facet: FacetId) -> &Column<Span> {
        &self.of(facet).spans
    }

    /// By slot, for the items that have two numbers or more.
    pub fn between(&self, facet: FacetId) -> &Column<Between> {
        &self.of(facet).between
    }

    pub(super) fn has_any(&self, facet: FacetId) -> bool {
        self.of(facet).filled > 0
    }

    pub(super) fn put(&mut self, slot: Slot, item: Option<&Item>, values: &Values) {
        for Numbers { facet, spans, between, filled } in &mut self.0 {
            let all =
                item.iter().flat_map(|item| item.variants.iter().map(|variant| &variant.facets).chain([&item.facets]));
            let keys = BTreeSet::from_iter(all.flat_map(|facets| keys_in(facets, *facet, values)));
            let span = keys.iter().copied().fold(Span::default(), Span::with);
            if keys.len() > 1 {
                let nth = |position| keys.iter().nth(position).copied().unwrap_or_default();
                *between.get_mut(slot) = match keys.len() {
                    2 => Between::Nothing,
                    count @ (3 | 4) => Between::Few([nth(1), nth(count - 2)]),
                    _ => Between::Many,
                };
            }
            spans.reserve(slot);
            if spans[slot] != span {
                *filled += u64::from(!span.is_empty());
                *filled -= u64::from(!std::mem::replace(spans.get_mut(slot), span).is_empty());
            }
        }
    }
}
