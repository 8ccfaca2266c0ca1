//! The settings that decide which URLs a site has. They travel to the edge inside the dictionary.

mod challenge;
pub(crate) mod sections;

use std::borrow::Cow;

pub use challenge::ChallengeRules;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::dialect::Reading;

/// The longest path and query, in bytes.
pub const MAX_URL_BYTES: usize = 8 * 1024;
/// The longest search text, in characters.
pub const MAX_QUERY_CHARS: usize = 200;
pub const MAX_FACETS: usize = 64;

/// Whose pages a site has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Our origin renders them.
    Serve,
    /// Another application does, and we only turn its dead URLs away.
    Guard,
}

/// The base, the languages and the facets' names are folded, as they stand in a canonical URL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    pub base: String,
    /// The first is the fallback.
    pub languages: Vec<String>,
    /// In URL order.
    pub facets: Vec<FacetRule>,
    pub page_size: u32,
    /// The most values in one URL.
    pub max_filters: usize,
    /// The most facets in an indexable listing.
    pub index_depth: usize,
    /// The fewest items in an indexable filtered listing.
    pub index_min_items: u64,
    /// Path prefixes that belong to other applications on the same host name.
    pub pass: Vec<String>,
    /// Set in [`Mode::Guard`], where of the rules above only the facets, the caps and `pass` apply.
    pub guard: Option<Guard>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredGuard", into = "StoredGuard")]
pub struct Guard {
    /// What the site's URLs mean. It travels in a section of its own.
    pub reading: Reading,
    /// Who gets through whatever the verdict. It has a section too.
    pub challenge: ChallengeRules,
    /// `false` in shadow mode, which reports verdicts and lets every request through.
    pub enforce: bool,
    /// How long after an import its data may reject a URL.
    pub max_age_seconds: i64,
    /// One for each of [`Rules::facets`].
    pub facets: Vec<GuardedFacet>,
}

/// A guard as format 1 has it, ahead of the sections.
#[derive(Serialize, Deserialize)]
struct StoredGuard {
    /// A position in [`STORED_DIALECTS`].
    dialect: usize,
    paths: Vec<String>,
    enforce: bool,
    max_age_seconds: i64,
    /// No longer read.
    ids: bool,
    facets: Vec<GuardedFacet>,
}

const STORED_DIALECTS: [&str; 4] = ["woocommerce", "drupal", "blacklight", "query"];

impl From<StoredGuard> for Guard {
    fn from(StoredGuard { dialect, paths, enforce, max_age_seconds, facets, .. }: StoredGuard) -> Self {
        let dialects = STORED_DIALECTS.get(dialect).map(|name| name.to_string()).into_iter().collect();
        let reading = Reading { dialects, paths, ..Reading::default() };
        Self { reading, challenge: ChallengeRules::default(), enforce, max_age_seconds, facets }
    }
}

impl From<Guard> for StoredGuard {
    /// A Worker that reads no sections cannot tell a person from a crawler, and would answer 404 for real pages.
    /// It is given no paths, so it passes everything.
    fn from(Guard { enforce, max_age_seconds, facets, .. }: Guard) -> Self {
        Self { dialect: 0, paths: Vec::new(), enforce, max_age_seconds, ids: false, facets }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardedFacet {
    /// The site's name for the facet, not folded: `filter_color` in WooCommerce, `color` in the others.
    pub param: String,
    /// Whether we know every value that the site has, as the site spells it.
    pub complete: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FacetRule {
    pub name: String,
    /// Whether a listing that uses this facet can be indexable.
    pub index: bool,
    /// The most values that can be chosen at once.
    pub max_values: usize,
}

impl Rules {
    pub fn mode(&self) -> Mode {
        if self.guard.is_some() { Mode::Guard } else { Mode::Serve }
    }

    /// A listing has a first page even with no items.
    pub fn pages(&self, total: u64) -> u64 {
        total.div_ceil(self.page_size.into()).max(1)
    }

    /// Checks what `judge` assumes. A valid configuration always passes, but a file could hold anything.
    pub(crate) fn is_consistent(&self) -> bool {
        let guards_each_facet = self.guard.as_ref().is_none_or(|guard| guard.facets.len() == self.facets.len());
        !self.languages.is_empty() && self.page_size > 0 && self.facets.len() <= MAX_FACETS && guards_each_facet
    }

    /// The same on every machine that has the same rules.
    pub fn fingerprint(&self) -> u64 {
        let front = postcard::to_allocvec(self).expect("postcard can write every field of the rules");
        xxhash_rust::xxh3::xxh3_64(&[front, sections::write(self)].concat())
    }

    /// Whether requests for `path` are another application's to answer.
    pub fn is_foreign(&self, path: &str) -> bool {
        self.mode() == Mode::Guard || self.passes(path)
    }

    /// Whether `pass` covers `path`, however either of them is percent-encoded.
    pub fn passes(&self, path: &str) -> bool {
        if self.pass.is_empty() {
            return false;
        }
        let path = decode_path(path);
        self.pass.iter().any(|prefix| is_at_or_below(&path, &decode_path(prefix)))
    }
}

/// Without escapes, and in NFC, since `ü` can be written as one character or two.
fn decode_path(path: &str) -> Cow<'_, str> {
    if path.is_ascii() && !path.contains('%') {
        return Cow::Borrowed(path);
    }
    Cow::Owned(percent_decode_str(path).decode_utf8_lossy().nfc().collect())
}

/// Compares whole segments: `/shop` covers `/shop/hats`, but not `/shopping`.
pub fn is_at_or_below(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
