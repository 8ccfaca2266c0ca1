//! The settings that say what a guarded site's URLs mean.

use serde::{Deserialize, Serialize};

pub const DIALECTS: [&str; 4] = ["woocommerce", "drupal", "blacklight", "query"];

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
