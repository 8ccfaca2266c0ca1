//! An item in one language, as templates and JSON see it.

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{Choice, LanguageId, Lexicon, Listing, Page, Route, Selection};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Renderer;
use crate::catalog::model::Slot;
use crate::decode::Text;
use crate::index::snapshot::Snapshot;
use crate::site::cards::Shown;

const SUMMARY_CHARS: usize = 160;

#[derive(Default, Serialize)]
pub(super) struct ItemView<'a> {
    pub id: &'a str,
    pub url: String,
    pub title: &'a str,
    pub description: &'a str,
    /// The start of the description, on one line.
    pub summary: String,
    pub image: &'a str,
    pub link: &'a str,
    pub published: String,
    pub fields: Vec<FieldView<'a>>,
    /// Only those that the item has a value of.
    pub facets: Vec<FacetView<'a>>,
}

#[derive(Default, Serialize)]
pub(super) struct FieldView<'a> {
    pub name: &'a str,
    pub value: String,
}

#[derive(Default, Serialize)]
pub(super) struct FacetView<'a> {
    pub name: &'a str,
    pub label: &'a str,
    pub values: Vec<ValueView<'a>>,
}

#[derive(Default, Serialize)]
pub(super) struct ValueView<'a> {
    pub slug: &'a str,
    pub label: &'a str,
    /// The value's own listing, and whether it may be linked. Cards have neither: that depends on the number of
    /// items with the value, which can change while a card's fragment is cached.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<bool>,
}

impl ItemView<'_> {
    /// A bare item and a full one, which between them reach most branches of a template.
    pub fn examples(with_links: bool) -> [Self; 2] {
        let value = |link| ValueView {
            url: with_links.then(String::new),
            link: with_links.then_some(link),
            ..ValueView::default()
        };
        let full = Self {
            description: "text",
            summary: "text".into(),
            image: "/image",
            link: "/link",
            published: "2026-01-31".into(),
            fields: vec![FieldView { name: "price", value: "1".into() }],
            facets: vec![FacetView { values: vec![value(true), value(false)], ..FacetView::default() }],
            ..Self::default()
        };
        [Self::default(), full]
    }
}

impl Renderer {
    pub(super) fn view<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        slot: Slot,
        item: &'a Shown,
        language: LanguageId,
        with_links: bool,
    ) -> ItemView<'a> {
        let (names, rules) = (snapshot.names(), snapshot.names().rules());
        let locale = &self.locales[language];
        let (key, fallback) = (&rules.languages[language], &rules.languages[0]);
        let description = item.description.as_ref().and_then(|text| text.get(key, fallback)).unwrap_or_default();
        let url = |page| names.urls().url(&Route::html(language, page));
        let facets = snapshot.facets.values_of(slot).map(|(facet, values)| {
            let value = |value| {
                let listing = with_links.then(|| Selection::new(vec![Choice { facet, value }]));
                ValueView {
                    slug: names.slug(value),
                    label: snapshot.values.label(value, language),
                    link: listing
                        .as_ref()
                        .map(|listing| listing.is_indexable(names, snapshot.facets.items_with(value).len())),
                    url: listing.map(|selection| url(Page::Listing(Listing::of(selection)))),
                }
            };
            FacetView {
                name: &rules.facets[facet].name,
                label: &locale.facets[facet].label,
                values: values.map(value).collect(),
            }
        });
        let fields =
            item.fields.iter().map(|(name, value)| FieldView { name, value: field_text(value, key, fallback) });
        ItemView {
            id: &item.id,
            url: url(Page::Item(item.id.clone())),
            title: item.title_in(key, fallback),
            description,
            summary: summary(description),
            image: item.image.as_deref().unwrap_or_default(),
            link: item.link.as_deref().unwrap_or_default(),
            published: item.published.map(|moment| moment.civil().date().to_string()).unwrap_or_default(),
            fields: fields.filter(|field| !field.value.is_empty()).collect(),
            facets: facets.collect(),
        }
    }
}

fn summary(description: &str) -> String {
    let cut = description.char_indices().nth(SUMMARY_CHARS).map(|(at, _)| at);
    let start = &description[..cut.unwrap_or(description.len())];
    let mut summary = String::with_capacity(start.len() + '…'.len_utf8());
    for word in start.split_whitespace() {
        summary.extend([if summary.is_empty() { "" } else { " " }, word]);
    }
    summary + if cut.is_some() { "…" } else { "" }
}

fn field_text(value: &Value, language: &str, fallback: &str) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(entries) => {
            entries.iter().map(|entry| field_text(entry, language, fallback)).collect::<Vec<_>>().join(", ")
        }
        other => match Text::deserialize(other) {
            Ok(text) => text.get(language, fallback).unwrap_or_default().to_owned(),
            Err(_) => other.to_string(),
        },
    }
}
