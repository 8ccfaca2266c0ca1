//! The filters of a listing.

use serde::{Deserialize, Serialize};

use super::Lexicon;
use crate::rules::Rules;

/// A position in [`Rules::facets`].
pub type FacetId = usize;
/// A value's number, unique across facets.
pub type ValueId = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Choice {
    pub facet: FacetId,
    pub value: ValueId,
}

/// Chosen values sorted by facet and by id. OR within a facet, AND across facets.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Selection(Vec<Choice>);

impl Selection {
    pub fn new(mut choices: Vec<Choice>) -> Self {
        choices.sort_unstable();
        choices.dedup();
        Self(choices)
    }

    pub fn choices(&self) -> &[Choice] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The choices of each facet in use. No group is empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Choice]> {
        self.0.chunk_by(|a, b| a.facet == b.facet)
    }

    /// A bit for each facet in use.
    pub fn facets(&self) -> u64 {
        self.0.iter().fold(0, |facets, choice| facets | 1 << choice.facet)
    }

    pub fn of_facet(&self, facet: FacetId) -> &[Choice] {
        self.groups().find(|group| group[0].facet == facet).unwrap_or_default()
    }

    pub fn with(&self, choice: Choice) -> Self {
        Self::new([&self.0[..], &[choice]].concat())
    }

    pub fn filtered(&self, keep: impl Fn(Choice) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|&choice| keep(choice)).collect())
    }

    pub fn is_within_caps(&self, rules: &Rules) -> bool {
        self.0.len() <= rules.max_filters
            && self.groups().all(|group| group.len() <= rules.facets[group[0].facet].max_values)
    }

    /// One value a facet, only facets that allow indexing, and no deeper than `index_depth`.
    pub fn is_shallow(&self, rules: &Rules) -> bool {
        self.0.len() <= rules.index_depth
            && self.groups().all(|group| group.len() == 1 && rules.facets[group[0].facet].index)
    }

    pub fn has_indexable_shape(&self, names: &impl Lexicon) -> bool {
        self.is_shallow(names.rules()) || names.has_landing(self)
    }

    pub fn is_indexable(&self, names: &impl Lexicon, total: u64) -> bool {
        let rules = names.rules();
        self.is_empty()
            || (self.is_shallow(rules) && total >= rules.index_min_items)
            || (total > 0 && names.has_landing(self))
    }
}
