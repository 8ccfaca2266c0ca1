//! The settings that decide which URLs a site has. They travel to the edge inside the dictionary.

use serde::{Deserialize, Serialize};

/// The longest path and query, in bytes.
pub const MAX_URL_BYTES: usize = 8 * 1024;
/// The longest search text, in characters.
pub const MAX_QUERY_CHARS: usize = 200;
pub const MAX_FACETS: usize = 64;

/// Every name in here is folded, as it stands in a canonical URL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    pub base: String,
    /// The first is the fallback.
    pub languages: Vec<String>,
    /// In URL order.
    pub facets: Vec<FacetRule>,
    pub page_size: u32,
    /// Values in one URL.
    pub max_filters: usize,
    /// Facets in an indexable listing.
    pub index_depth: usize,
    /// Items in an indexable filtered listing.
    pub index_min_items: u64,
    /// Path prefixes that belong to other applications on the same host name.
    pub pass: Vec<String>,
    /// With it the pages are another site's, and of the rules above only the facets, the caps and `pass` apply.
    pub guard: Option<Guard>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub dialect: Dialect,
    /// Decoded path prefixes. Everything else passes.
    pub paths: Vec<String>,
    /// Otherwise verdicts are only reported.
    pub enforce: bool,
    /// How long after an import its data may reject a URL.
    pub max_age_seconds: i64,
    /// Whether the site may write a value as a numeric id.
    pub ids: bool,
    /// One for each of [`Rules::facets`].
    pub facets: Vec<GuardedFacet>,
}

/// How a kind of site writes its filters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// `filter_color=red,blue`
    Woocommerce,
    /// `f[0]=color:red`
    Drupal,
    /// `f[color][]=Red`
    Blacklight,
    /// `color=red,blue`
    Query,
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
    /// Values chosen at once.
    pub max_values: usize,
}

impl Rules {
    /// A listing has a first page even with no items.
    pub fn pages(&self, total: u64) -> u64 {
        total.div_ceil(self.page_size.into()).max(1)
    }

    /// What `judge` relies on, and a valid configuration always gives.
    pub(crate) fn is_consistent(&self) -> bool {
        let guards_each_facet = self.guard.as_ref().is_none_or(|guard| guard.facets.len() == self.facets.len());
        !self.languages.is_empty() && self.page_size > 0 && self.facets.len() <= MAX_FACETS && guards_each_facet
    }

    /// The same on every machine that has the same rules.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&postcard::to_allocvec(self).expect("postcard can write every field of the rules"))
    }

    /// Whether requests for `path` are another application's to answer.
    pub fn is_foreign(&self, path: &str) -> bool {
        self.guard.is_some() || self.passes(path)
    }

    pub fn passes(&self, path: &str) -> bool {
        self.pass.iter().any(|prefix| is_at_or_below(path, prefix))
    }
}

/// Compares whole segments: `/shop` covers `/shop/hats`, but not `/shopping`.
pub fn is_at_or_below(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
