//! What a URL means: a [`Route`], which the [`UrlScheme`] parses and prints.

mod fault;
mod parse;
mod print;
mod scheme;
mod selection;

pub use fault::{Fault, Reason};
pub use parse::{Parsed, ignored_names, split_target};
pub use print::{PageUrls, SORT_PARAMETER, TEXT_PARAMETER, push_escaped};
pub use scheme::{Lexicon, Prefixes, UrlScheme};
pub use selection::{Choice, FacetId, Selection, ValueId};

use crate::rules::Rules;

/// A position in [`Rules::languages`].
pub type LanguageId = usize;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Route {
    pub format: Format,
    pub language: LanguageId,
    pub page: Page,
}

impl Route {
    pub fn html(language: LanguageId, page: Page) -> Self {
        Self { format: Format::Html, language, page }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    Html,
    Json,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Page {
    Listing(Listing),
    Item(String),
}

impl Default for Page {
    fn default() -> Self {
        Self::Listing(Listing::default())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Listing {
    pub selection: Selection,
    /// The search text; empty without one.
    pub text: String,
    pub sort: Sort,
    /// From 1.
    pub page: u64,
}

impl Default for Listing {
    fn default() -> Self {
        Self::of(Selection::default())
    }
}

impl Listing {
    /// The first page of `selection`, in the default order.
    pub fn of(selection: Selection) -> Self {
        Self { selection, text: String::new(), sort: Sort::default(), page: 1 }
    }

    /// Whether the URL alone allows indexing.
    pub fn has_indexable_shape(&self, rules: &Rules) -> bool {
        self.is_plain() && self.selection.has_indexable_shape(rules)
    }

    /// Whether this listing is indexable when its filters leave `total` items.
    pub fn is_indexable(&self, rules: &Rules, total: u64) -> bool {
        self.is_plain() && self.selection.is_indexable(rules, total)
    }

    /// No search text, and the default order.
    pub fn is_plain(&self) -> bool {
        self.text.is_empty() && self.sort == Sort::default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Sort {
    #[default]
    Featured,
    Newest,
    Popular,
}

impl Sort {
    pub const ALL: [Self; 3] = [Self::Featured, Self::Newest, Self::Popular];

    pub fn name(self) -> &'static str {
        match self {
            Self::Featured => "featured",
            Self::Newest => "newest",
            Self::Popular => "popular",
        }
    }
}
