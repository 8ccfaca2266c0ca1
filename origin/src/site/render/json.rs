//! Pages as JSON.

use std::fmt::Write;

use anyhow::Result;
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{LanguageId, Lexicon};
use indexmap::IndexMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::fragment::{Blank, Fragment};
use super::view::ItemView;
use super::{ListingPage, Renderer};
use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;
use crate::site::cards::Shown;

/// An item without its counts.
#[derive(Serialize, ToSchema)]
#[schema(as = Entry)]
struct ItemBody<'a> {
    id: &'a str,
    title: &'a str,
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    image: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    link: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    published: &'a str,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    fields: IndexMap<&'a str, &'a str>,
    facets: IndexMap<&'a str, Vec<Tag<'a>>>,
}

#[derive(Serialize, ToSchema)]
struct Tag<'a> {
    /// The slug.
    value: &'a str,
    label: &'a str,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Facet)]
struct FacetJson<'a> {
    name: &'a str,
    label: &'a str,
    /// Whether `show` hides values that have items.
    more: bool,
    values: Vec<FacetValue<'a>>,
}

#[derive(Serialize, ToSchema)]
struct FacetValue<'a> {
    /// The slug.
    value: &'a str,
    label: &'a str,
    /// Under every filter but this facet's own.
    count: u32,
    selected: bool,
}

/// An item. Only its own page has its description.
#[derive(Serialize, ToSchema)]
pub struct ItemJson<'a> {
    #[serde(flatten)]
    item: ItemBody<'a>,
    views: u64,
    uses: u64,
}

/// A page of a listing.
// This and `ItemJson` only describe: the JSON is pieced together from cached fragments.
#[derive(Serialize, ToSchema)]
pub struct ListingJson<'a> {
    total: u64,
    page: u64,
    pages: u64,
    items: Vec<ItemJson<'a>>,
    facets: Vec<FacetJson<'a>>,
}

/// An item as JSON, with blanks for its counts.
pub(super) fn entry(view: &ItemView, with_description: bool) -> Result<String> {
    let facets = view.facets.iter().map(|facet| {
        (facet.name, facet.values.iter().map(|value| Tag { value: value.slug, label: value.label }).collect())
    });
    let mut json = serde_json::to_string(&ItemBody {
        id: view.id,
        title: view.title,
        url: &view.url,
        description: with_description.then_some(view.description),
        image: view.image,
        link: view.link,
        published: &view.published,
        fields: view.fields.iter().map(|field| (field.name, field.value.as_str())).collect(),
        facets: facets.collect(),
    })?;
    json.pop();
    write!(json, r#","views":{},"uses":{}}}"#, Blank::Views.marker(), Blank::Uses.marker())?;
    Ok(json)
}

impl Renderer {
    pub fn item_json(&self, snapshot: &Snapshot, slot: Slot, item: &Shown, language: LanguageId) -> Result<String> {
        let mut json = String::new();
        Fragment::new(&entry(&self.view(snapshot, slot, item, language, false), true)?)
            .write_with_counts(&mut json, snapshot.ranking.counts[slot]);
        Ok(json)
    }

    pub fn listing_json(&self, page: &ListingPage) -> Result<Vec<u8>> {
        let ListingPage { snapshot, listing, hits, cards, language, .. } = page;
        let (names, rules) = (snapshot.names(), snapshot.names().rules());
        let mut json = String::with_capacity(24 * 1024);
        write!(
            json,
            r#"{{"total":{},"page":{},"pages":{},"items":["#,
            hits.total,
            listing.page,
            rules.pages(hits.total)
        )?;
        for (position, card) in cards.iter().enumerate() {
            json.push_str(if position > 0 { "," } else { "" });
            card.fragment.write_with_counts(&mut json, snapshot.ranking.counts[card.slot]);
        }
        json.push_str(r#"],"facets":"#);

        let labels = self.labels(&snapshot.values, *language);
        let facets = hits.facets.iter().enumerate().map(|(facet, counted)| {
            let selected = listing.selection.of_facet(facet);
            let value = |&(value, count)| FacetValue {
                value: names.slug(value),
                label: labels.plain.get(value),
                count,
                selected: selected.iter().any(|choice| choice.value == value),
            };
            FacetJson {
                name: &rules.facets[facet].name,
                label: &self.locales[*language].facets[facet].label,
                more: counted.more,
                values: counted.counts.iter().map(value).collect(),
            }
        });
        let mut json = json.into_bytes();
        serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut json), facets)?;
        json.push(b'}');
        Ok(json)
    }
}
