//! An item as a document, and the mapping that goes with it. A document's `_id` is the item's slot.

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{FacetId, Lexicon};
use serde_json::{Value, json};

use crate::catalog::model::{Item, Slot};
use crate::index::snapshot::Snapshot;
use crate::index::text::lift;

/// Added to the `featured` score, since a negative score fails a search.
const SCORE_OFFSET: i32 = 2_000_000;
/// Above every score, and still a whole number as a 32-bit float.
pub(super) const TOP_PIN_SCORE: usize = 8_000_000;

/// The fields that change with an item's counts.
pub(super) const COUNTED_FIELDS: [&str; 3] = ["score", "lift", "views"];

/// By position, since a facet's name may hold a dot.
pub(super) fn facet_field(facet: FacetId) -> String {
    format!("facet_{facet}")
}

pub(super) fn index_definition(snapshot: &Snapshot) -> Value {
    let mut properties = json!({
        "id": { "type": "keyword" },
        "score": { "type": "integer", "index": false },
        "lift": { "type": "integer", "index": false },
        "views": { "type": "long", "index": false },
        "published": { "type": "long", "index": false },
    });
    for facet in 0..snapshot.facets.forward.len() {
        properties[facet_field(facet)] = json!({ "type": "keyword" });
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
    for (facet, values) in snapshot.facets.values_of(slot) {
        document[facet_field(facet)] = values.map(|value| snapshot.values.term(value)).collect();
    }
    let analyzer = &snapshot.values.analyzer;
    for (field, terms) in analyzer.item(item) {
        document[analyzer.field_name(field)] = terms.into();
    }
    document
}
