//! What either engine is asked, and what it answers.

use facetgate_shared::number::Number;
use facetgate_shared::route::{FacetId, Lexicon, ValueId};
use facetgate_shared::rules::FacetKind;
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
        let pins = if is_pinnable { snapshot.ranking.pins(&query.selection) } else { &[] };
        Self { query, text, only: query.finder.as_ref().map(|finder| finder.facet).zip(found_values), pins }
    }

    /// The sets of values of which a facet lists the most frequent. `None` is all of them.
    pub(super) fn candidates(
        &self,
        values: &'a Values,
        facet: FacetId,
    ) -> impl Iterator<Item = Option<&'a [ValueId]>> + use<'a> {
        let (first, second) = match self.only {
            Some((narrowed, only)) if narrowed == facet => (Some(only), None),
            _ if values.names.rules().facets[facet].kind == FacetKind::Tree => {
                let chosen = self.query.selection.of_facet(facet).first();
                let below = chosen.map(|node| values.trees.children(facet, Some(node.value)));
                (Some(values.trees.children(facet, None)), below)
            }
            _ => (None, None),
        };
        std::iter::once(first).chain(second.map(Some))
    }

    /// The values that a facet lists whatever their counts: the chosen ones, and the nodes above them.
    pub(super) fn always_listed(&self, values: &'a Values, facet: FacetId) -> impl Iterator<Item = ValueId> + use<'a> {
        self.query.selection.of_facet(facet).iter().flat_map(|choice| values.trees.upwards(choice.value))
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
    /// A tree has those of its top level, then those below the chosen node, then that node and the ones above it.
    pub counts: Vec<(ValueId, u32)>,
    /// Whether more values have items than `show` lets in.
    pub more: bool,
    /// For a range facet in which any of the items has a number.
    pub range: Option<Box<RangeCounts>>,
}

/// Of the numbers of those variants that have the other filters. Counts are of items.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RangeCounts {
    pub min: Number,
    pub max: Number,
    /// One for each of [`Query::steps_of`].
    pub steps: Vec<u32>,
    /// A bar of the histogram has the numbers from one of these up to, and without, the next.
    pub bounds: Vec<Number>,
    pub bars: Vec<u32>,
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
        let facets = self.facets.iter().map(|facet| {
            let range = facet
                .range
                .iter()
                .map(|range| size_of::<RangeCounts>() + 12 * range.bounds.len() + 4 * range.steps.len());
            size_of::<FacetCounts>() + facet.counts.capacity() * size_of::<(ValueId, u32)>() + range.sum::<usize>()
        });
        self.slots.capacity() * size_of::<Slot>() + facets.sum::<usize>()
    }
}
