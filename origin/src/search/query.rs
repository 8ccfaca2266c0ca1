//! What is asked of the catalog, in ids. A page, the JSON API and the console each make one.

use std::fmt::Write;

use facetgate_shared::route::{FacetId, Filters, LanguageId, Listing, Range, Selection};

use crate::config::Config;
use crate::index::snapshot::SortKey;

#[derive(Debug, Clone)]
pub struct Query {
    pub selection: Selection,
    /// In order of facet.
    pub ranges: Vec<Range>,
    /// Empty without a search.
    pub text: String,
    /// The language in which `text` and the finder's text are read, and titles are sorted.
    pub language: LanguageId,
    pub sort: SortKey,
    pub window: Window,
    /// By facet: how many of its most frequent values to count.
    pub facet_sizes: Vec<usize>,
    /// Further ranges to count, where their facet is counted.
    pub steps: Vec<Range>,
    pub finder: Option<Finder>,
}

/// Which of the hits are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub skip: u64,
    pub take: u64,
}

impl Window {
    pub fn end(self) -> u64 {
        self.skip.saturating_add(self.take)
    }
}

/// Narrows one facet's list to the values whose label matches a text.
#[derive(Debug, Clone)]
pub struct Finder {
    pub facet: FacetId,
    pub text: String,
}

impl Query {
    /// One page of a listing, with no facet counts.
    pub fn of(listing: &Listing, language: LanguageId, config: &Config) -> Self {
        let take = u64::from(config.site.page_size);
        Self {
            selection: listing.selection.clone(),
            ranges: listing.ranges.clone(),
            text: listing.text.clone(),
            language,
            sort: SortKey::of(listing.sort, config),
            window: Window { skip: (listing.page - 1).saturating_mul(take), take },
            facet_sizes: Vec::new(),
            steps: Vec::new(),
            finder: None,
        }
    }

    pub fn filters(&self) -> Filters<'_> {
        Filters { selection: &self.selection, ranges: &self.ranges }
    }

    pub fn steps_of(&self, facet: FacetId) -> impl Iterator<Item = Range> + Clone {
        self.steps.iter().copied().filter(move |step| step.facet == facet)
    }

    pub fn has_words(&self) -> bool {
        !self.text.is_empty() || self.finder.is_some()
    }

    /// Equal for queries that have the same answer.
    pub(super) fn cache_key(&self) -> String {
        let Self { selection, ranges, steps, text, language, sort, window: Window { skip, take }, facet_sizes, finder } =
            self;
        let mut key = format!("{sort:?} {skip}+{take} {ranges:?} {steps:?}");
        selection.choices().iter().for_each(|choice| _ = write!(key, " {}={}", choice.facet, choice.value));
        facet_sizes.iter().for_each(|size| _ = write!(key, ",{size}"));
        // Otherwise the answer is the same in every language.
        if self.has_words() || matches!(sort, SortKey::Title { .. }) {
            _ = write!(key, " {language} {text:?} {finder:?}");
        }
        key
    }
}
