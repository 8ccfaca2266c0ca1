//! From a route to its canonical URL. Every link, form, redirect, cache key and sitemap entry comes from here.
//!
//! A printed path holds only unreserved characters, escapes, `/` and `,`, so it is safe in HTML,
//! XML, JSON and headers as it is. Only a query with two parameters has a character to escape: `&`.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Choice, FacetId, Filters, Format, LanguageId, Lexicon, Listing, Page, Route, Selection, Sort, UrlScheme};
use crate::protocol::{COUNT_PREFIX, FINDER_PREFIX};
use crate::rules::FacetKind;

pub const TEXT_PARAMETER: &str = "q";
pub const SORT_PARAMETER: &str = "sort";
pub const PAGE_PARAMETER: &str = "page";
/// After a facet's name, these are the parameters for the ends of its range.
pub(super) const RANGE_ENDS: [&str; 2] = [".min", ".max"];

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &RESERVED.remove(b'/');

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
                self.push_listing(&mut url, route.language, listing.filters());
                push_query(&mut url, &listing.text, self.sort_name(listing.sort), listing.page);
            }
            Page::AToZ { facet, page } => url.extend(self.of_a_to_z(*facet, *page).canonical(route.language)),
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
    pub fn push_listing<'f>(self, out: &mut String, language: LanguageId, filters: impl Into<Filters<'f>>) {
        out.push_str(self.home(language));
        self.push_filters(out, filters.into());
    }

    fn push_filters(self, out: &mut String, Filters { selection, ranges }: Filters) {
        let (facets, mut ranges) = (&self.names.rules().facets, ranges.iter().peekable());
        let mut push_ranges_before = |out: &mut String, facet: FacetId| {
            while let Some(range) = ranges.next_if(|range| range.facet < facet) {
                out.extend([&*self.prefixes.facets[range.facet], &range.print(facets[range.facet].kind)]);
            }
        };
        for group in selection.groups() {
            let facet = group[0].facet;
            push_ranges_before(out, facet);
            out.push_str(&self.prefixes.facets[facet]);
            match facets[facet].kind {
                FacetKind::Tree => {
                    self.push_slugs(out, group, |out, path| out.extend(utf8_percent_encode(path, IN_PATH)))
                }
                _ => self.push_slugs(out, group, push_escaped),
            }
        }
        push_ranges_before(out, FacetId::MAX);
    }

    /// Empty for the default order.
    fn sort_name(self, sort: Sort) -> &'a str {
        if sort == Sort::default() { "" } else { sort.name(self.names.rules()) }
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
        self.push_filters(&mut tail, listing.filters());
        let path_length = tail.len();
        push_query(&mut tail, &listing.text, self.sort_name(listing.sort), listing.page);
        PageUrls { roots: &self.prefixes.roots, tail, path_length }
    }

    pub fn of_a_to_z(self, facet: FacetId, page: u64) -> PageUrls<'a> {
        let mut tail = self.prefixes.facets[facet].trim_end_matches('/').to_owned();
        let path_length = tail.len();
        push_query(&mut tail, "", "", page);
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

    /// The parameters that carry the lower and the upper end of a range.
    pub fn range_parameters(self, facet: FacetId) -> [String; 2] {
        RANGE_ENDS.map(|end| [&self.names.rules().facets[facet].name, end].concat())
    }

    /// `robots.txt` patterns for a listing's pages, in all languages, if [`Self::never_indexable`] matches them.
    pub fn exceptions(self, landing: &Selection) -> Vec<String> {
        if landing.groups().all(|group| group.len() == 1) {
            return Vec::new();
        }
        let mut path = String::from("/*/");
        push_escaped(&mut path, &self.names.rules().base);
        self.push_filters(&mut path, landing.into());
        vec![format!("{path}$"), format!("{path}?{PAGE_PARAMETER}=")]
    }

    /// `robots.txt` patterns for URLs that are never indexable, apart from the [`Self::exceptions`].
    pub fn never_indexable(self) -> Vec<String> {
        let mut root = String::from("/*/");
        push_escaped(&mut root, &self.names.rules().base);
        let mut patterns = vec![
            "/api/".into(),
            format!("{FINDER_PREFIX}/"),
            format!("{root}*?{TEXT_PARAMETER}="),
            format!("{root}*?{SORT_PARAMETER}="),
            format!("{root}/*,"),
        ];
        let facets = self.names.rules().facets.iter().zip(&self.prefixes.facets);
        patterns.extend(facets.filter(|(rule, _)| rule.kind.is_range()).map(|(_, name)| format!("{root}*{name}*..")));
        patterns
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
        push_query(out, "", "", page);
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
fn push_query(out: &mut String, text: &str, sort: &str, page: u64) {
    let mut separator = "?";
    let mut start = |out: &mut String, name: &str| out.extend([std::mem::replace(&mut separator, "&"), name, "="]);
    if !text.is_empty() {
        start(out, TEXT_PARAMETER);
        push_escaped(out, text);
    }
    if !sort.is_empty() {
        start(out, SORT_PARAMETER);
        push_escaped(out, sort);
    }
    if page > 1 {
        start(out, PAGE_PARAMETER);
        let _ = write!(out, "{page}");
    }
}
