//! What a URL means: its parser, and the only URL printer.

mod fault;
mod parse;
mod print;
mod selection;

pub use fault::{Fault, Reason};
pub use parse::{Parsed, ignored_names, parse, split_target};
pub use print::{push_escaped, push_slugs};
pub use selection::{Choice, FacetId, Selection, ValueId};

use crate::rules::Rules;

/// A position in [`Rules::languages`].
pub type LanguageId = usize;

/// The names that URLs are made of. Lookups take folded text.
pub trait Lexicon {
    fn rules(&self) -> &Rules;
    fn language(&self, name: &str) -> Option<LanguageId>;
    fn facet(&self, name: &str) -> Option<FacetId>;
    /// The value with this slug or alias.
    fn value(&self, facet: FacetId, name: &str) -> Option<ValueId>;
    fn slug(&self, value: ValueId) -> &str;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Route {
    pub format: Format,
    pub language: LanguageId,
    pub page: Page,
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
