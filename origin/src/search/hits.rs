//! What either engine is asked, and what it answers. An answer does not depend on the language.

use facetgate_shared::route::{FacetId, ValueId};
use serde::{Deserialize, Serialize};

use super::Query;
use crate::backends::cache::Weigh;
use crate::catalog::model::Slot;
use crate::index::snapshot::{Snapshot, SortKey, Values};
use crate::index::text::TextQuery;

/// A query with what the snapshot adds to it.
pub struct Prepared<'a> {
    pub query: &'a Query,
    pub text: Option<&'a TextQuery>,
    /// The value finder: list only these values of this facet.
    pub only: Option<(FacetId, &'a [ValueId])>,
    /// These come first, in this order, if they have the filters.
    pub pins: &'a [Slot],
}

impl<'a> Prepared<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        query: &'a Query,
        text: Option<&'a TextQuery>,
        found_values: Option<&'a [ValueId]>,
    ) -> Self {
        let is_pinnable = text.is_none() && query.sort == SortKey::Score;
        let pins = if is_pinnable { snapshot.ranking.pins(&query.filters) } else { &[] };
        Self { query, text, only: query.finder.as_ref().map(|finder| finder.facet).zip(found_values), pins }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hits {
    pub total: u64,
    /// The page that was asked for.
    pub slots: Vec<Slot>,
    /// By facet.
    pub facets: Vec<FacetCounts>,
}

/// A facet's counts under every filter but its own.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FacetCounts {
    /// The most frequent values, then the selected ones that are not among them. [`Values::ranks`] breaks ties.
    pub counts: Vec<(ValueId, u32)>,
    /// Whether more values have items than `show` lets in.
    pub more: bool,
}

impl FacetCounts {
    /// Appends those of `selected` that are not listed yet.
    pub fn with_selected(mut self, selected: impl Iterator<Item = (ValueId, u32)>, values: &Values) -> Self {
        let listed = self.counts.len();
        for (value, count) in selected {
            if self.counts.iter().all(|&(listed, _)| listed != value) {
                self.counts.push((value, count));
            }
        }
        self.counts[listed..].sort_unstable_by_key(|&(value, _)| values.ranks[value as usize]);
        self
    }
}

impl Weigh for Hits {
    fn weight(&self) -> usize {
        let facets = self
            .facets
            .iter()
            .map(|facet| size_of::<FacetCounts>() + facet.counts.capacity() * size_of::<(ValueId, u32)>());
        self.slots.capacity() * size_of::<Slot>() + facets.sum::<usize>()
    }
}
