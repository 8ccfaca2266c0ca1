//! What either engine is asked, and what it answers. An answer does not depend on the language.

use facetgate_shared::route::{FacetId, Listing, ValueId};
use serde::{Deserialize, Serialize};

use crate::backends::cache::Weigh;
use crate::catalog::model::Slot;
use crate::index::text::Query;

pub struct Question<'a> {
    pub listing: &'a Listing,
    pub text: Option<&'a Query>,
    /// By facet: how many values to list.
    pub show: &'a [usize],
    /// The value finder: list only these values of this facet, given in order of slug.
    pub only: Option<(FacetId, &'a [ValueId])>,
    /// These come first, in this order, if they have the filters.
    pub pins: &'a [Slot],
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hits {
    pub total: u64,
    /// The page that was asked for.
    pub slots: Vec<Slot>,
    /// By facet.
    pub tallies: Vec<Tally>,
}

/// A facet's counts under every filter but its own.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// The most frequent values, ties by slug; then the selected values that are not among them, by slug.
    pub counts: Vec<(ValueId, u32)>,
    /// Whether more values have items than `show` lets in.
    pub more: bool,
}

impl Tally {
    /// Appends those of `selected` that are not listed yet.
    pub fn with_selected(mut self, selected: impl Iterator<Item = (ValueId, u32)>) -> Self {
        for (value, count) in selected {
            if self.counts.iter().all(|&(listed, _)| listed != value) {
                self.counts.push((value, count));
            }
        }
        self
    }
}

impl Weigh for Hits {
    fn weight(&self) -> usize {
        let tallies =
            self.tallies.iter().map(|tally| size_of::<Tally>() + tally.counts.capacity() * size_of::<(ValueId, u32)>());
        self.slots.capacity() * size_of::<Slot>() + tallies.sum::<usize>()
    }
}
