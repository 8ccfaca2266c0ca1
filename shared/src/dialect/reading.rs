//! The settings that say what a guarded site's URLs mean.

use serde::{Deserialize, Serialize};

use super::Dialect;

/// A section of the dictionary file, so a new field goes last.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    /// By name, so that a Worker can skip one that is newer than itself.
    pub dialects: Vec<String>,
    /// The decoded path prefixes of the listings.
    pub paths: Vec<String>,
    /// The filter values in a URL that anyone may have. `None` in a file from before the challenge existed.
    pub open_filters: Option<usize>,
    /// Names of filters, besides those of the dialects.
    pub filters: Vec<String>,
    /// Names of parameters that are no filters.
    pub ignore: Vec<String>,
    /// Names of parameters, and paths, that act.
    pub actions: Vec<String>,
    /// Paths of record pages.
    pub records: Vec<String>,
}

impl Reading {
    pub fn known_dialects(&self) -> impl Iterator<Item = &'static Dialect> {
        self.dialects.iter().filter_map(|name| Dialect::named(name))
    }

    /// A file from before the challenge is judged as it was then: every guarded path is a listing, and every
    /// spelling that it has is taken at its word.
    pub fn predates_challenge(&self) -> bool {
        self.open_filters.is_none()
    }
}
