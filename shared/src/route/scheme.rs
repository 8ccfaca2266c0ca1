//! The one place that knows what this site's URLs look like.

use super::parse::{Parsed, parse};
use super::print::push_escaped;
use super::{FacetId, LanguageId, Selection, ValueId};
use crate::rules::Rules;

/// The names that URLs are made of. Lookups take folded text.
pub trait Lexicon {
    fn rules(&self) -> &Rules;
    fn language(&self, name: &str) -> Option<LanguageId>;
    fn facet(&self, name: &str) -> Option<FacetId>;
    /// The value with this slug or alias.
    fn value(&self, facet: FacetId, name: &str) -> Option<ValueId>;
    /// In a tree, the node's whole path.
    fn slug(&self, value: ValueId) -> &str;
    /// Whether a listing record gives this listing a text of its own.
    fn has_landing(&self, selection: &Selection) -> bool;
}

/// Parses URLs into routes, and prints routes as URLs. Everything else works with ids.
pub struct UrlScheme<'a, L> {
    pub(super) names: &'a L,
    pub(super) prefixes: &'a Prefixes,
}

impl<L> Clone for UrlScheme<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for UrlScheme<'_, L> {}

/// The fixed parts of paths, escaped once: a page prints over a hundred URLs.
pub struct Prefixes {
    /// By language: the path of the unfiltered listing, which every page's path starts with.
    pub(super) roots: Vec<String>,
    /// By facet: what stands before its slugs.
    pub(super) facets: Vec<String>,
}

impl Prefixes {
    pub fn new(rules: &Rules) -> Self {
        let path = |segments: &[&str]| {
            segments.iter().fold(String::new(), |mut path, segment| {
                path.push('/');
                push_escaped(&mut path, segment);
                path
            })
        };
        Self {
            roots: rules.languages.iter().map(|language| path(&[language, &rules.base])).collect(),
            facets: rules.facets.iter().map(|facet| path(&[&facet.name, ""])).collect(),
        }
    }
}

impl<'a, L: Lexicon> UrlScheme<'a, L> {
    pub fn new(names: &'a L, prefixes: &'a Prefixes) -> Self {
        Self { names, prefixes }
    }

    /// Reads `target`, a path with an optional query. Checks names, but not items, caps or results.
    pub fn parse(self, target: &str) -> Parsed<'_> {
        parse(target, self.names)
    }
}
