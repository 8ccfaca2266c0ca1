//! A listing as HTML: its head, and the blanks of its templates.

use std::sync::Arc;

use facetgate_shared::dictionary::{Dictionary, Names};
use facetgate_shared::protocol::FINDER_PREFIX;
use facetgate_shared::route::{LanguageId, Lexicon, Listing, Route, Sort};

use super::edition::Edition;
use super::fragment::{Blank, push_html, push_number};
use super::json::push_script_json;
use super::labels::Labels;
use super::{CardFragment, Renderer};
use crate::index::snapshot::Snapshot;
use crate::search::Finder;
use crate::search::Hits;

/// Everything that a listing shows.
pub struct ListingPage<'a> {
    pub snapshot: &'a Snapshot,
    pub language: LanguageId,
    pub listing: &'a Listing,
    pub indexable: bool,
    pub finder: Option<&'a Finder>,
    pub hits: &'a Hits,
    pub cards: &'a [Arc<CardFragment>],
}

/// A listing while it is written.
pub(super) struct Sheet<'a> {
    pub page: &'a ListingPage<'a>,
    pub names: &'a Names,
    pub edition: &'a Edition,
    pub labels: &'a Labels,
    site_url: &'a str,
    /// What follows the language's root: the filters' path, then the query.
    suffix: String,
    /// Where the query starts in `suffix`.
    path_length: usize,
    title: String,
}

impl Renderer {
    pub fn listing_html(&self, page: &ListingPage) -> String {
        let (names, edition) = (page.snapshot.names(), &self.editions[page.language]);
        let labels = self.labels(&page.snapshot.values, page.language);
        let mut suffix = String::with_capacity(128);
        page.listing.selection.push_path(&mut suffix, names);
        let path_length = suffix.len();
        page.listing.push_query(&mut suffix);
        let title = title(page, edition, &labels);
        let sheet =
            Sheet { page, names, edition, labels: &labels, site_url: &self.site_url, suffix, path_length, title };

        let mut html = String::with_capacity(32 * 1024);
        edition.layout.get([page.indexable, false]).write(&mut html, |blank, out| sheet.fill(blank, out));
        html
    }
}

fn title(page: &ListingPage, edition: &Edition, labels: &Labels) -> String {
    let mut title = heading(page, edition, labels, true);
    if page.listing.page > 1 {
        title
            .extend([" – ", &edition.wording["page"].replace("{page}", itoa::Buffer::new().format(page.listing.page))]);
    }
    title + " – " + &edition.site_name
}

/// The search and the filters in words. `in_full` names the facets too, which keeps titles distinct.
fn heading(page: &ListingPage, edition: &Edition, labels: &Labels, in_full: bool) -> String {
    let mut heading = String::with_capacity(96);
    if !page.listing.text.is_empty() {
        heading.push_str(&edition.wording["search_title"].replace("{query}", page.listing.text.trim()));
    }
    for group in page.listing.selection.groups() {
        heading.push_str(if heading.is_empty() { "" } else { " · " });
        if in_full {
            heading.extend([&edition.facets[group[0].facet].label, ": "]);
        }
        for (position, choice) in group.iter().enumerate() {
            heading.extend([if position > 0 { ", " } else { "" }, labels.plain.get(choice.value)]);
            if in_full && labels.is_ambiguous(choice.value) {
                heading.extend([" (", page.snapshot.names().slug(choice.value), ")"]);
            }
        }
    }
    if heading.is_empty() { edition.wording["all_items"].clone() } else { heading }
}

impl Sheet<'_> {
    pub fn fill(&self, blank: Blank, out: &mut String) {
        let ListingPage { listing, hits, cards, snapshot, .. } = self.page;
        match blank {
            Blank::Title => push_html(out, &self.title),
            Blank::Description => {
                push_html(out, &self.title);
                out.push_str(". ");
                push_html(
                    out,
                    &self.edition.wording["results"].replace("{count}", itoa::Buffer::new().format(hits.total)),
                );
            }
            Blank::Canonical => {
                out.extend([self.site_url, &self.edition.home]);
                push_html(out, &self.suffix);
            }
            Blank::AlternateSuffix if self.page.indexable => out.push_str(&self.suffix),
            Blank::AlternateSuffix => push_html(out, &self.suffix),
            Blank::SwitchSuffix => out.push_str(self.path()),
            Blank::Action | Blank::SearchAction => out.extend([&self.edition.home, self.path()]),
            Blank::FinderAction => out.extend([FINDER_PREFIX, &self.edition.home, self.path()]),
            Blank::Query => push_html(out, &listing.text),
            Blank::KeepQuery if !listing.text.is_empty() => push_hidden(out, "q", &listing.text),
            Blank::KeepSort if listing.sort != Sort::default() => push_hidden(out, "sort", listing.sort.name()),
            Blank::StructuredData => self.push_structured_data(out),
            Blank::Body => {
                let shape = [
                    !listing.text.is_empty(),
                    !listing.selection.is_empty(),
                    !cards.is_empty(),
                    self.page.finder.is_some(),
                ];
                self.edition.listing[listing.sort as usize].get(shape).write(out, |blank, out| self.fill(blank, out));
            }
            Blank::Heading => push_html(out, &heading(self.page, self.edition, self.labels, false)),
            Blank::Total => push_number(out, hits.total),
            Blank::Cards => {
                cards.iter().for_each(|card| card.fragment.write_with_counts(out, snapshot.counts[card.slot]))
            }
            Blank::Chips => self.push_chips(out),
            Blank::Facets => self.push_facets(out),
            Blank::Pager if self.names.rules().pages(hits.total) > 1 => {
                self.edition.pager.write(out, |blank, out| self.fill(blank, out))
            }
            Blank::Steps => self.push_steps(out),
            _ => {}
        }
    }

    /// The filters' part of the path.
    pub fn path(&self) -> &str {
        &self.suffix[..self.path_length]
    }

    /// Written by hand for speed: beside the name it holds only printed URLs, which need no escaping.
    fn push_structured_data(&self, out: &mut String) {
        let ListingPage { listing, hits, cards, snapshot, .. } = self.page;
        let root = [self.site_url, &self.edition.home];
        out.push_str(r#"{"@context":"https://schema.org","@type":"CollectionPage","name":"#);
        push_script_json(out, &self.title);
        out.extend([r#","inLanguage":""#, &self.edition.tag, r#"","url":""#, root[0], root[1], &self.suffix]);
        out.push_str(r#"","mainEntity":{"@type":"ItemList","numberOfItems":"#);
        push_number(out, hits.total);
        out.push_str(r#","itemListElement":["#);
        let before = (listing.page - 1) * u64::from(self.names.rules().page_size);
        for (card, position) in cards.iter().zip(before + 1..) {
            out.extend([if position > before + 1 { "," } else { "" }, r#"{"@type":"ListItem","position":"#]);
            push_number(out, position);
            out.extend([r#","url":""#, root[0], root[1]]);
            Route::push_item(out, snapshot.id(card.slot));
            out.push_str(r#""}"#);
        }
        out.push_str("]}}");
    }
}

fn push_hidden(out: &mut String, name: &str, value: &str) {
    out.extend([r#"<input type="hidden" name=""#, name, r#"" value=""#]);
    push_html(out, value);
    out.push_str(r#"">"#);
}
