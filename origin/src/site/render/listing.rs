//! A listing as HTML: its head, and the blanks of its templates.

use std::sync::Arc;

use facetgate_shared::dictionary::{Dictionary, Names, Strings};
use facetgate_shared::route::{LanguageId, Lexicon, Listing, PageUrls, SORT_PARAMETER, Sort, TEXT_PARAMETER};

use super::fragment::{Blank, push_html, push_number};
use super::labels::Labels;
use super::locale::Locale;
use super::structured::{CollectionPage, ItemList, ListItem, push_json_ld};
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

/// Fills the blanks of one listing's templates.
pub(super) struct ListingWriter<'a> {
    pub page: &'a ListingPage<'a>,
    pub names: &'a Names,
    pub locale: &'a Locale,
    pub labels: &'a Labels,
    site_url: &'a str,
    pub urls: PageUrls<'a>,
    title: String,
}

impl Renderer {
    pub fn listing_html(&self, page: &ListingPage) -> String {
        let (names, locale) = (page.snapshot.names(), &self.locales[page.language]);
        let labels = self.labels(&page.snapshot.values, page.language);
        let urls = names.urls().of_listing(page.listing);
        let title = title(page, locale, &labels);
        let writer = ListingWriter { page, names, locale, labels: &labels, site_url: &self.site_url, urls, title };

        let mut html = String::with_capacity(32 * 1024);
        locale.layout.get([page.indexable, false]).write(&mut html, |blank, out| writer.fill(blank, out));
        html
    }
}

fn title(page: &ListingPage, locale: &Locale, labels: &Labels) -> String {
    let mut title = heading(page, locale, labels, true);
    if page.listing.page > 1 {
        title.extend([" – ", &locale.wording["page"].replace("{page}", itoa::Buffer::new().format(page.listing.page))]);
    }
    title + " – " + &locale.site_name
}

/// The search and the filters in words. `in_full` names the facets too, which keeps titles distinct.
fn heading(page: &ListingPage, locale: &Locale, labels: &Labels, in_full: bool) -> String {
    let mut heading = String::with_capacity(96);
    if !page.listing.text.is_empty() {
        heading.push_str(&locale.wording["search_title"].replace("{query}", page.listing.text.trim()));
    }
    for group in page.listing.selection.groups() {
        heading.push_str(if heading.is_empty() { "" } else { " · " });
        if in_full {
            heading.extend([&locale.facets[group[0].facet].label, ": "]);
        }
        for (position, choice) in page.snapshot.names().urls().in_url_order(group).iter().enumerate() {
            heading.extend([if position > 0 { ", " } else { "" }, labels.plain.get(choice.value)]);
            if in_full && labels.is_ambiguous(choice.value) {
                heading.extend([" (", page.snapshot.names().slug(choice.value), ")"]);
            }
        }
    }
    if heading.is_empty() { locale.wording["all_items"].clone() } else { heading }
}

impl ListingWriter<'_> {
    pub fn fill(&self, blank: Blank, out: &mut String) {
        let ListingPage { listing, hits, cards, snapshot, language, .. } = self.page;
        match blank {
            Blank::Title => push_html(out, &self.title),
            Blank::Description => {
                push_html(out, &self.title);
                out.push_str(". ");
                push_html(
                    out,
                    &self.locale.wording["results"].replace("{count}", itoa::Buffer::new().format(hits.total)),
                );
            }
            Blank::Canonical => {
                out.push_str(self.site_url);
                self.fill(Blank::Alternate(*language as u16), out);
            }
            // An indexable page has one parameter at most, so its URL has no `&` to escape.
            Blank::Alternate(other) if self.page.indexable => out.extend(self.urls.canonical(other.into())),
            Blank::Alternate(other) => self.urls.canonical(other.into()).iter().for_each(|piece| push_html(out, piece)),
            Blank::Switch(other) => out.extend(self.urls.plain(other.into())),
            Blank::Action | Blank::SearchAction => out.extend(self.urls.plain(*language)),
            Blank::FinderAction => self.urls.push_finder(out, *language),
            Blank::Query => push_html(out, &listing.text),
            Blank::KeepQuery if !listing.text.is_empty() => push_hidden(out, TEXT_PARAMETER, &listing.text),
            Blank::KeepSort if listing.sort != Sort::default() => {
                push_hidden(out, SORT_PARAMETER, listing.sort.name(self.names.rules()))
            }
            Blank::StructuredData => self.push_structured_data(out),
            Blank::Body => {
                let shape = [
                    !listing.text.is_empty(),
                    !listing.selection.is_empty(),
                    !cards.is_empty(),
                    self.page.finder.is_some(),
                ];
                self.locale.listing[Sort::all(self.names.rules()).position(|sort| sort == listing.sort).unwrap_or(0)]
                    .get(shape)
                    .write(out, |blank, out| self.fill(blank, out));
            }
            Blank::Heading => push_html(out, &heading(self.page, self.locale, self.labels, false)),
            Blank::Total => push_number(out, hits.total),
            Blank::Cards => {
                cards.iter().for_each(|card| card.fragment.write_with_counts(out, snapshot.ranking.counts[card.slot]))
            }
            Blank::Chips => self.push_chips(out),
            Blank::Facets => self.push_facets(out),
            Blank::Pager if self.names.rules().pages(hits.total) > 1 => {
                self.locale.pager.write(out, |blank, out| self.fill(blank, out))
            }
            Blank::Steps => self.push_steps(out),
            _ => {}
        }
    }

    fn push_structured_data(&self, out: &mut String) {
        let ListingPage { listing, hits, cards, snapshot, language, .. } = *self.page;
        let mut urls = Strings::with_capacity(cards.len(), cards.len() * 64);
        for card in cards {
            urls.push(|url| {
                url.push_str(self.site_url);
                self.names.urls().push_item(url, language, snapshot.items.id(card.slot));
            });
        }
        let first = (listing.page - 1) * u64::from(self.names.rules().page_size) + 1;
        let items = urls.iter().zip(first..).map(|(url, position)| ListItem {
            position,
            url: Some(url),
            ..ListItem::default()
        });
        let page = CollectionPage {
            name: &self.title,
            in_language: &self.locale.tag,
            url: &(self.site_url.to_owned() + &self.urls.canonical(language).concat()),
            main_entity: ItemList { number_of_items: hits.total, item_list_element: items.collect() },
        };
        push_json_ld(out, page);
    }
}

fn push_hidden(out: &mut String, name: &str, value: &str) {
    out.extend([r#"<input type="hidden" name=""#, name, r#"" value=""#]);
    push_html(out, value);
    out.push_str(r#"">"#);
}
