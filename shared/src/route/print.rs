//! From a route to its canonical URL. Every link, form, redirect, cache key and sitemap entry comes from here.
//!
//! A printed path holds only unreserved characters, escapes, `/` and `,`, so it is safe in HTML,
//! XML, JSON and headers as it is. Only a query with two parameters has a character to escape: `&`.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Choice, FacetId, Format, LanguageId, Lexicon, Listing, Page, Route, Selection, Sort, UrlScheme};
use crate::protocol::{COUNT_PREFIX, FINDER_PREFIX};

pub const TEXT_PARAMETER: &str = "q";
pub const SORT_PARAMETER: &str = "sort";
pub const PAGE_PARAMETER: &str = "page";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Appends `text`, percent-encoded as one segment or parameter.
pub fn push_escaped(out: &mut String, text: &str) {
    out.extend(utf8_percent_encode(text, RESERVED));
}

impl<'a, L: Lexicon> UrlScheme<'a, L> {
    /// The canonical path and query.
    pub fn url(self, route: &Route) -> String {
        let mut url = String::with_capacity(96);
        if route.format == Format::Json {
            url.push_str("/api");
        }
        match &route.page {
            Page::Item(id) => self.push_item(&mut url, route.language, id),
            Page::Listing(listing) => {
                self.push_listing(&mut url, route.language, &listing.selection);
                push_query(&mut url, &listing.text, listing.sort, listing.page);
            }
        }
        url
    }

    /// The URL of the unfiltered listing.
    pub fn home(self, language: LanguageId) -> &'a str {
        &self.prefixes.roots[language]
    }

    pub fn push_item(self, out: &mut String, language: LanguageId, id: &str) {
        out.push_str(self.home(language));
        push_item_path(out, id);
    }

    /// Appends the URL of the listing's first page, in the default order.
    pub fn push_listing(self, out: &mut String, language: LanguageId, selection: &Selection) {
        out.push_str(self.home(language));
        self.push_filters(out, selection);
    }

    fn push_filters(self, out: &mut String, selection: &Selection) {
        for group in selection.groups() {
            out.push_str(&self.prefixes.facets[group[0].facet]);
            self.push_slugs(out, group, push_escaped);
        }
    }

    fn push_slugs(self, out: &mut String, group: &[Choice], push: impl Fn(&mut String, &str)) {
        for (position, choice) in self.in_url_order(group).iter().enumerate() {
            if position > 0 {
                out.push(',');
            }
            push(out, self.names.slug(choice.value));
        }
    }

    /// By facet, then by slug. Pages name their filters in this order too.
    pub fn in_url_order(self, choices: &[Choice]) -> Cow<'_, [Choice]> {
        let key = |choice: &Choice| (choice.facet, self.names.slug(choice.value));
        let mut choices = Cow::Borrowed(choices);
        if choices.len() > 1 && !choices.is_sorted_by_key(key) {
            choices.to_mut().sort_unstable_by_key(key);
        }
        choices
    }

    /// Appends what a form sends under a facet's name to choose `kept` and `added` in place of that facet's values.
    /// It needs no escaping in HTML.
    pub fn push_form_value(self, out: &mut String, kept: &[Choice], added: Option<Choice>) {
        self.push_slugs(out, kept, String::push_str);
        if let Some(choice) = added {
            out.extend([if kept.is_empty() { "" } else { "," }, self.names.slug(choice.value)]);
        }
    }

    pub fn of_listing(self, listing: &Listing) -> PageUrls<'a> {
        let mut tail = String::with_capacity(128);
        self.push_filters(&mut tail, &listing.selection);
        let path_length = tail.len();
        push_query(&mut tail, &listing.text, listing.sort, listing.page);
        PageUrls { roots: &self.prefixes.roots, tail, path_length }
    }

    pub fn of_item(self, id: &str) -> PageUrls<'a> {
        let mut tail = String::with_capacity(id.len() + 8);
        push_item_path(&mut tail, id);
        PageUrls { roots: &self.prefixes.roots, path_length: tail.len(), tail }
    }

    /// Where a page posts a count of this `kind`.
    pub fn count_url(self, kind: &str, id: &str) -> String {
        let mut url = [COUNT_PREFIX, kind, "/"].concat();
        push_escaped(&mut url, id);
        url
    }

    /// The parameter that carries the finder's text. No facet's name has a bracket, so listings ignore it.
    pub fn finder_parameter(self, facet: FacetId) -> String {
        format!("find[{}]", self.names.rules().facets[facet].name)
    }

    /// `robots.txt` patterns for URLs that are never indexable. None matches one that is.
    pub fn never_indexable(self) -> Vec<String> {
        let mut root = String::from("/*/");
        push_escaped(&mut root, &self.names.rules().base);
        vec![
            "/api/".into(),
            format!("{FINDER_PREFIX}/"),
            format!("{root}*?{TEXT_PARAMETER}="),
            format!("{root}*?{SORT_PARAMETER}="),
            format!("{root}/*,"),
        ]
    }
}

/// One page's URLs, in any language. What they have in common is printed once.
pub struct PageUrls<'a> {
    roots: &'a [String],
    /// What follows the root: the rest of the path, then the query.
    tail: String,
    path_length: usize,
}

impl PageUrls<'_> {
    /// The canonical URL, in pieces.
    pub fn canonical(&self, language: LanguageId) -> [&str; 2] {
        [&self.roots[language], &self.tail]
    }

    /// The first page with no search text and the default order, in pieces. A form adds those as its fields.
    pub fn plain(&self, language: LanguageId) -> [&str; 2] {
        [&self.roots[language], &self.tail[..self.path_length]]
    }

    /// Appends the URL of another page of the plain listing.
    pub fn push_page(&self, out: &mut String, language: LanguageId, page: u64) {
        out.extend(self.plain(language));
        push_query(out, "", Sort::default(), page);
    }

    /// Appends the URL to which the finder's form is sent.
    pub fn push_finder(&self, out: &mut String, language: LanguageId) {
        out.push_str(FINDER_PREFIX);
        out.extend(self.plain(language));
    }
}

fn push_item_path(out: &mut String, id: &str) {
    out.push_str("/item/");
    push_escaped(out, id);
}

/// Appends the parameters that differ from their defaults.
fn push_query(out: &mut String, text: &str, sort: Sort, page: u64) {
    let mut separator = "?";
    let mut start = |out: &mut String, name: &str| out.extend([std::mem::replace(&mut separator, "&"), name, "="]);
    if !text.is_empty() {
        start(out, TEXT_PARAMETER);
        push_escaped(out, text);
    }
    if sort != Sort::default() {
        start(out, SORT_PARAMETER);
        out.push_str(sort.name());
    }
    if page > 1 {
        start(out, PAGE_PARAMETER);
        let _ = write!(out, "{page}");
    }
}
