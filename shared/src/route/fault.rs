//! Why a URL is not a page.

use std::fmt;

/// In order of precedence: of several faults in one URL, the first here is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    LongUrl,
    LongText,
    BadEncoding,
    NoValue,
    RepeatedFacet,
    RepeatedValue,
    BadPage,
    BadRange,
    UnknownPath,
    UnknownLanguage,
    UnknownFacet,
    UnknownSort,
    UnknownValue,
    UnknownItem,
    PastCap,
    NoItems,
    PastLastPage,
    PastOpenFilters,
    Acts,
}

impl Reason {
    /// Whether a change to the catalog could turn the URL into a page.
    pub fn depends_on_data(self) -> bool {
        matches!(self, Self::UnknownValue | Self::UnknownItem | Self::NoItems | Self::PastLastPage)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub reason: Reason,
    /// The part of the URL at fault; empty where it is the whole.
    pub subject: String,
}

impl From<Reason> for Fault {
    fn from(reason: Reason) -> Self {
        Self { reason, subject: String::new() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.reason {
            Reason::LongUrl => "the URL is over 8 KiB",
            Reason::LongText => "the search text is over 200 characters",
            Reason::BadEncoding => "not percent-encoded UTF-8",
            Reason::NoValue => "a facet has no value",
            Reason::RepeatedFacet => "a facet is repeated",
            Reason::RepeatedValue => "a value is repeated",
            Reason::BadPage => "not a page number",
            Reason::BadRange => "not a range from a lower end to an upper one, such as 20..50",
            Reason::UnknownPath => "no such path",
            Reason::UnknownLanguage => "no such language",
            Reason::UnknownFacet => "no such facet",
            Reason::UnknownSort => "no such sort",
            Reason::UnknownValue => "no such value",
            Reason::UnknownItem => "no such item",
            Reason::PastCap => "more values than max_values or max_filters allows",
            Reason::NoItems => "no item has all of these filters",
            Reason::PastLastPage => "the listing ends before this page",
            Reason::PastOpenFilters => "more filter values than open_filters allows without a person",
            Reason::Acts => "a link that acts needs a person",
        })?;
        if self.subject.is_empty() { Ok(()) } else { write!(f, ": {}", self.subject) }
    }
}
