//! An item as a document, and the mapping that goes with it. A document's `_id` is the item's slot.

use facetgate_shared::dictionary::{Dictionary, bits};
use facetgate_shared::route::{FacetId, LanguageId, Lexicon, ValueId};
use serde_json::{Map, Value, json};

use crate::catalog::model::{Item, Slot};
use crate::index::snapshot::Snapshot;
use crate::index::text::lift;

/// Added to the `featured` score, since a negative score fails a search.
const SCORE_OFFSET: i32 = 2_000_000;
/// Above every score, and still a whole number as a 32-bit float.
pub(super) const TOP_PIN_SCORE: usize = 8_000_000;

/// The fields that change with an item's counts.
pub(super) const COUNTED_FIELDS: [&str; 3] = ["score", "lift", "views"];

pub(super) const VARIANTS: &str = "variants";

/// By position, since a facet's name may hold a dot.
pub(super) fn facet_field(facet: FacetId) -> String {
    format!("facet_{facet}")
}

pub(super) fn title_field(language: LanguageId) -> String {
    format!("title_order_{language}")
}

/// Whether every document has its variants as nested documents, each with all the facets. An item that does not vary
/// then has one. Nested queries cost more, so a catalog with no variants has an index without them.
pub(super) fn is_nested(snapshot: &Snapshot) -> bool {
    snapshot.varying_facets() != 0
}

pub(super) fn index_definition(snapshot: &Snapshot) -> Value {
    let mut properties = json!({
        "id": { "type": "keyword" },
        "score": { "type": "integer", "index": false },
        "lift": { "type": "integer", "index": false },
        "views": { "type": "long", "index": false },
        "published": { "type": "long", "index": false },
    });
    for (facet, rule) in snapshot.names().rules().facets.iter().enumerate() {
        // A number is held as its key, since the server would round it as a float.
        let mapping = json!({ "type": if rule.kind.is_range() { "long" } else { "keyword" } });
        if is_nested(snapshot) {
            properties[VARIANTS]["type"] = "nested".into();
            properties[VARIANTS]["properties"][facet_field(facet)] = mapping.clone();
        }
        properties[facet_field(facet)] = mapping;
    }
    for language in snapshot.titles.languages() {
        properties[title_field(language)] = json!({ "type": "keyword", "index": false });
    }
    // The terms arrive analysed for their language, so the server needs no plugin and agrees with the embedded engine.
    let analyzer = &snapshot.values.analyzer;
    for field in analyzer.fields() {
        properties[analyzer.field_name(field)] =
            json!({ "type": "text", "analyzer": "whitespace", "index_options": "docs", "norms": false });
    }
    json!({
        // One shard makes the counts of a terms aggregation exact.
        "settings": { "number_of_shards": 1, "auto_expand_replicas": "0-2" },
        "mappings": { "dynamic": false, "properties": properties },
    })
}

pub(super) fn document(snapshot: &Snapshot, slot: Slot, item: &Item) -> Value {
    let names = snapshot.names();
    let fallback = &names.rules().languages[0];
    let score = snapshot.ranking.scores[slot];
    let mut document = json!({
        "id": item.id,
        "title": item.title_in(fallback, fallback),
        "score": score + SCORE_OFFSET,
        "lift": lift(score),
        "views": snapshot.ranking.counts[slot].views,
    });
    if let Some(published) = item.published {
        document["published"] = published.seconds().into();
    }
    let mut facets = Map::new();
    for (facet, values) in snapshot.facets.values_of(slot) {
        facets.insert(facet_field(facet), values.map(|value| snapshot.values.term(value)).collect());
    }
    for facet in bits(names.rules().range_facets()) {
        facets.insert(facet_field(facet), snapshot.all_numbers(slot, facet).collect());
    }
    if is_nested(snapshot) {
        document[VARIANTS] = variants(snapshot, slot, &facets);
    }
    facets.into_iter().for_each(|(field, values)| document[field] = values);
    for language in snapshot.titles.languages() {
        document[title_field(language)] = snapshot.titles.key(slot, language).map(hex::encode).into();
    }
    let analyzer = &snapshot.values.analyzer;
    for (field, terms) in analyzer.item(item) {
        document[analyzer.field_name(field)] = terms.into();
    }
    document
}

/// `facets` has the values of all the item's variants.
fn variants(snapshot: &Snapshot, slot: Slot, facets: &Map<String, Value>) -> Value {
    let Some(variants) = snapshot.variants.of(slot) else { return json!([facets]) };
    let (ranges, mut common) = (snapshot.names().rules().range_facets(), facets.clone());
    bits(variants.varying()).for_each(|facet| drop(common.insert(facet_field(facet), json!([]))));
    let each = variants.each().map(|keys| {
        let mut variant = common.clone();
        for (facet, key) in keys {
            let term = if ranges & 1 << facet == 0 { snapshot.values.term(key as ValueId).into() } else { key.into() };
            variant[&facet_field(facet)].as_array_mut().into_iter().for_each(|terms| terms.push(Value::clone(&term)));
        }
        Value::Object(variant)
    });
    each.collect()
}
