//! A query as one search request: the filters, every facet's counts, the text, and the order.

use std::collections::BTreeMap;

use facetgate_shared::route::{Choice, FacetId, ValueId};
use serde_json::{Value, json};

use super::document::{TOP_PIN_SCORE, facet_field};
use crate::index::snapshot::{Snapshot, SortKey};
use crate::index::text::{Clause, Pattern, Probe, TextPart, TextQuery, WHOLE_TITLE_BONUS};
use crate::search::Prepared;

/// The server's default limit on the terms of one `terms` query, with room to spare.
const MAX_TERMS: usize = 60_000;

pub(super) struct SearchRequest<'a> {
    pub snapshot: &'a Snapshot,
    pub asked: &'a Prepared<'a>,
    /// By word: whether to take it as mistyped.
    pub mistyped: Vec<bool>,
    /// Replaces the words.
    pub instead: Option<&'a Clause>,
}

impl SearchRequest<'_> {
    /// The hits in order, with no page and no counts.
    pub fn ordered(&self) -> Value {
        let filters = self.filters(|_| true);
        // A facet's counts ignore its own filter, so documents that miss one filter are needed too.
        let nearly = json!({ "bool": { "should": filters, "minimum_should_match": filters.len().saturating_sub(1) } });
        let mut query =
            json!({ "bool": { "must": self.asked.text.map_or(json!({ "match_all": {} }), |text| self.text(text)) } });
        if filters.len() > 1 {
            query["bool"]["filter"] = nearly;
        }

        let by_id = json!({ "id": "asc" });
        let sort = match self.asked.query.sort {
            SortKey::Published => json!([{ "published": { "order": "desc", "missing": "_last" } }, by_id]),
            SortKey::Views => json!([{ "views": "desc" }, by_id]),
            SortKey::Score => {
                query = self.scored(query);
                json!([{ "_score": "desc" }, { "score": "desc" }, by_id])
            }
        };
        // Even `_id` is a stored field, and reading it unpacks the whole document. The sort has the item's id.
        json!({ "query": query, "post_filter": { "bool": { "filter": filters } }, "sort": sort, "stored_fields": "_none_" })
    }

    /// Replaces or adds, and never multiplies: a query of filters alone scores zero.
    fn scored(&self, query: Value) -> Value {
        let pin = |(place, slot): (usize, _)| json!({ "filter": { "ids": { "values": [format!("{slot}")] } }, "weight": TOP_PIN_SCORE - place });
        let (field, boost_mode) = if self.asked.text.is_some() { ("lift", "sum") } else { ("score", "replace") };
        let own = json!({ "field_value_factor": { "field": field, "missing": 0 } });
        let functions: Vec<_> = self.asked.pins.iter().enumerate().map(pin).chain([own]).collect();
        json!({ "function_score": { "query": query, "functions": functions, "score_mode": "first", "boost_mode": boost_mode } })
    }

    pub fn aggregations(&self) -> Value {
        let mut all = json!({});
        for (facet, &show) in self.asked.query.facet_sizes.iter().enumerate() {
            let terms = |size: usize| json!({ "terms": { "field": facet_field(facet), "size": size, "order": [{ "_count": "desc" }, { "_key": "asc" }] } });
            let mut parts = json!({ "top": terms(show) });
            if let Some((_, only)) = self.asked.only.filter(|(narrowed, _)| *narrowed == facet) {
                parts["top"]["terms"]["include"] = self.terms(only.iter().copied());
            }
            let selected = self.asked.query.filters.of_facet(facet);
            if !selected.is_empty() {
                parts["selected"] = terms(selected.len());
                parts["selected"]["terms"]["include"] = self.terms(selected.iter().map(|choice| choice.value));
            }
            all[facet_field(facet)] =
                json!({ "filter": { "bool": { "filter": self.filters(|other| other != facet) } }, "aggs": parts });
        }
        all
    }

    /// Counts the documents that have each word as typed, whatever the filters.
    pub fn word_counts(&self, text: &TextQuery) -> Value {
        let words: Vec<_> = text.words.iter().map(|word| self.clause(text, &word.typed)).collect();
        json!({ "size": 0, "track_total_hits": false, "aggs": { "words": { "filters": { "filters": words } } } })
    }

    /// Tells whether any document has the text, whatever the filters.
    pub fn any_match(&self, text: &TextQuery) -> Value {
        json!({ "size": 0, "track_total_hits": 1, "query": self.text(text) })
    }

    fn filters(&self, wanted: impl Fn(FacetId) -> bool) -> Vec<Value> {
        let filter = |group: &[Choice]| json!({ "terms": { facet_field(group[0].facet): self.terms(group.iter().map(|choice| choice.value)) } });
        self.asked.query.filters.groups().filter(|group| wanted(group[0].facet)).map(filter).collect()
    }

    fn terms(&self, values: impl Iterator<Item = ValueId>) -> Value {
        values.take(MAX_TERMS).map(|value| self.snapshot.values.term(value)).collect()
    }

    fn text(&self, text: &TextQuery) -> Value {
        if let Some(clause) = self.instead {
            return self.clause(text, clause);
        }
        if text.words.is_empty() {
            return json!({ "match_none": {} });
        }
        let words = text.words.iter().zip(&self.mistyped);
        let words: Vec<_> = words
            .map(|(word, &mistyped)| {
                self.clause(text, word.mistyped.as_ref().filter(|_| mistyped).unwrap_or(&word.typed))
            })
            .collect();
        json!({ "bool": { "must": words, "should": weighted(self.pattern(text, TextPart::Title, &text.whole_title), WHOLE_TITLE_BONUS) } })
    }

    fn clause(&self, text: &TextQuery, clause: &Clause) -> Value {
        let each = |clauses: &[Clause]| clauses.iter().map(|clause| self.clause(text, clause)).collect::<Vec<_>>();
        match clause {
            Clause::Probe(probe) => self.probe(text, probe),
            Clause::Any(clauses) => json!({ "dis_max": { "queries": each(clauses) } }),
            Clause::All(clauses) => json!({ "bool": { "must": each(clauses) } }),
        }
    }

    fn probe(&self, text: &TextQuery, probe: &Probe) -> Value {
        let mut ways: Vec<_> =
            TextPart::ALL.map(|part| weighted(self.pattern(text, part, &probe.pattern), probe.weight(part))).into();
        let values = &self.snapshot.values;
        let mut labelled = BTreeMap::<FacetId, Vec<ValueId>>::new();
        for value in values.labels().find(text, TextPart::Title, &probe.pattern) {
            labelled.entry(values.facet_of(value).unwrap_or_default()).or_default().push(value);
        }
        if !labelled.is_empty() {
            let filters = labelled
                .into_iter()
                .map(|(facet, values)| json!({ "terms": { facet_field(facet): self.terms(values.into_iter()) } }));
            ways.push(weighted(filters.collect(), probe.label_weight()));
        }
        json!({ "dis_max": { "queries": ways } })
    }

    /// Term-level queries only: nothing here parses what the visitor typed.
    fn pattern(&self, text: &TextQuery, part: TextPart, pattern: &Pattern) -> Vec<Value> {
        let in_field = |field: String| match pattern {
            Pattern::AnyOf(terms) => json!({ "terms": { field: terms } }),
            Pattern::Prefix(prefix) => json!({ "prefix": { field: prefix } }),
            Pattern::Near(typo) => {
                json!({ "fuzzy": { field: { "value": typo.word, "fuzziness": typo.edits, "rewrite": "constant_score" } } })
            }
        };
        text.fields(part).map(|field| in_field(self.snapshot.values.analyzer.field_name(field))).collect()
    }
}

fn weighted(any: Vec<Value>, weight: u32) -> Value {
    json!({ "constant_score": { "filter": { "bool": { "should": any } }, "boost": weight } })
}
