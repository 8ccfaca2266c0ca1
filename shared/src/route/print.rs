//! From a route to its canonical URL. Every link, redirect, cache key and sitemap entry comes from here.
//!
//! A printed path holds only unreserved characters, escapes, `/` and `,`, so it is safe in HTML,
//! XML, JSON and headers as it is. Only a query with two parameters has a character to escape: `&`.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Choice, Format, LanguageId, Lexicon, Listing, Page, Route, Selection, Sort};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Appends `text`, percent-encoded as one segment or parameter.
pub fn push_escaped(out: &mut String, text: &str) {
    out.extend(utf8_percent_encode(text, RESERVED));
}

/// Appends one facet's slugs, joined by commas, each through `push`.
pub fn push_slugs(out: &mut String, group: &[Choice], names: &impl Lexicon, push: impl Fn(&mut String, &str)) {
    for (position, choice) in group.iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(out, names.slug(choice.value));
    }
}

impl Route {
    pub fn html(language: LanguageId, page: Page) -> Self {
        Self { format: Format::Html, language, page }
    }

    /// The canonical path and query.
    pub fn url(&self, names: &impl Lexicon) -> String {
        let mut url = String::with_capacity(96);
        Self::push_root(&mut url, self.format, self.language, names);
        match &self.page {
            Page::Item(id) => Self::push_item(&mut url, id),
            Page::Listing(listing) => {
                listing.selection.push_path(&mut url, names);
                listing.push_query(&mut url);
            }
        }
        url
    }

    /// Appends the path of the unfiltered listing, which every page's path starts with.
    pub fn push_root(out: &mut String, format: Format, language: LanguageId, names: &impl Lexicon) {
        out.push_str(if format == Format::Json { "/api/" } else { "/" });
        push_escaped(out, &names.rules().languages[language]);
        out.push('/');
        push_escaped(out, &names.rules().base);
    }

    /// Appends what follows the root in an item's path.
    pub fn push_item(out: &mut String, id: &str) {
        out.push_str("/item/");
        push_escaped(out, id);
    }
}

impl Selection {
    /// Appends what follows the root in a listing's path.
    pub fn push_path(&self, out: &mut String, names: &impl Lexicon) {
        for group in self.groups() {
            out.push('/');
            push_escaped(out, &names.rules().facets[group[0].facet].name);
            out.push('/');
            push_slugs(out, group, names, push_escaped);
        }
    }
}

impl Listing {
    /// Appends the parameters that differ from their defaults.
    pub fn push_query(&self, out: &mut String) {
        let mut separator = '?';
        let mut start = |out: &mut String, name: &str| {
            out.push(std::mem::replace(&mut separator, '&'));
            out.push_str(name);
        };
        if !self.text.is_empty() {
            start(out, "q=");
            push_escaped(out, &self.text);
        }
        if self.sort != Sort::default() {
            start(out, "sort=");
            out.push_str(self.sort.name());
        }
        if self.page > 1 {
            start(out, "page=");
            let _ = write!(out, "{}", self.page);
        }
    }
}
