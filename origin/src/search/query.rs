//! What is asked of the catalog, in ids. A page, the JSON API and the console each make one.

use std::fmt::Write;

use facetgate_shared::route::{FacetId, LanguageId, Listing, Selection, Sort};
use facetgate_shared::rules::Rules;

use crate::index::snapshot::SortKey;

#[derive(Debug, Clone)]
pub struct Query {
    pub filters: Selection,
    /// Empty without a search.
    pub text: String,
    /// The language in which `text` and the finder's text are read.
    pub language: LanguageId,
    pub sort: SortKey,
    pub window: Window,
    /// By facet: how many of its most frequent values to count.
    pub facet_sizes: Vec<usize>,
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
    pub fn of(listing: &Listing, language: LanguageId, rules: &Rules) -> Self {
        let take = u64::from(rules.page_size);
        Self {
            filters: listing.selection.clone(),
            text: listing.text.clone(),
            language,
            sort: match listing.sort {
                Sort::Featured => SortKey::Score,
                Sort::Newest => SortKey::Published,
                Sort::Popular => SortKey::Views,
            },
            window: Window { skip: (listing.page - 1).saturating_mul(take), take },
            facet_sizes: Vec::new(),
            finder: None,
        }
    }

    /// Without words, the answer is the same in every language.
    pub fn has_words(&self) -> bool {
        !self.text.is_empty() || self.finder.is_some()
    }

    /// Equal for queries that have the same answer.
    pub(super) fn cache_key(&self) -> String {
        let Self { filters, text, language, sort, window: Window { skip, take }, facet_sizes, finder } = self;
        let mut key = format!("{} {skip}+{take}", *sort as u8);
        filters.choices().iter().for_each(|choice| _ = write!(key, " {}={}", choice.facet, choice.value));
        facet_sizes.iter().for_each(|size| _ = write!(key, ",{size}"));
        if self.has_words() {
            _ = write!(key, " {language} {text:?} {finder:?}");
        }
        key
    }
}
