//! A query as one search request: the filters, the text, and the order.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use facetgate_shared::route::{Choice, FacetId, Filters, ValueId};
use serde_json::{Value, json};

use super::document::{TOP_PIN_SCORE, VARIANTS, facet_field, is_nested, title_field};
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
        let filters = self.each_filter(|_| true, facet_field);
        // A facet's counts ignore its own filter, so documents that miss one filter are needed too.
        let nearly = json!({ "bool": { "should": filters, "minimum_should_match": filters.len().saturating_sub(1) } });
        let mut query =
            json!({ "bool": { "must": self.asked.text.map_or(json!({ "match_all": {} }), |text| self.text(text)) } });
        if filters.len() > 1 {
            query["bool"]["filter"] = nearly;
        }

        let (is_nested, filter) = (is_nested(self.snapshot), self.filter(|_| true));
        let direction = |descending| if descending { "desc" } else { "asc" };
        let by_id = json!({ "id": "asc" });
        let sort = match self.asked.query.sort {
            SortKey::Published => json!([{ "published": { "order": "desc", "missing": "_last" } }, by_id]),
            SortKey::Views => json!([{ "views": "desc" }, by_id]),
            SortKey::Title { descending } => {
                json!([{ title_field(self.asked.query.language): direction(descending) }, by_id])
            }
            SortKey::Number { facet, descending } => {
                let mut order = json!({ "order": direction(descending), "mode": "min", "missing": "_last" });
                if is_nested {
                    order["nested"] = json!({ "path": VARIANTS, "filter": filter });
                }
                json!([{ self.field(facet): order }, by_id])
            }
            SortKey::Score => {
                query = self.scored(query);
                json!([{ "_score": "desc" }, { "score": "desc" }, by_id])
            }
        };
        let filter = if is_nested { json!({ "nested": { "path": VARIANTS, "query": filter } }) } else { filter };
        // Even `_id` is a stored field, and reading it unpacks the whole document. The sort has the item's id.
        json!({ "query": query, "post_filter": filter, "sort": sort, "stored_fields": "_none_" })
    }

    /// Replaces or adds, and never multiplies: a query of filters alone scores zero.
    fn scored(&self, query: Value) -> Value {
        let pin = |(place, slot): (usize, _)| json!({ "filter": { "ids": { "values": [format!("{slot}")] } }, "weight": TOP_PIN_SCORE - place });
        let (field, boost_mode) = if self.asked.text.is_some() { ("lift", "sum") } else { ("score", "replace") };
        let own = json!({ "field_value_factor": { "field": field, "missing": 0 } });
        let functions: Vec<_> = self.asked.pins.iter().enumerate().map(pin).chain([own]).collect();
        json!({ "function_score": { "query": query, "functions": functions, "score_mode": "first", "boost_mode": boost_mode } })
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

    /// The field that filters, counts and sorts go by.
    pub fn field(&self, facet: FacetId) -> String {
        if is_nested(self.snapshot) { format!("{VARIANTS}.{}", facet_field(facet)) } else { facet_field(facet) }
    }

    fn each_filter(&self, wanted: impl Fn(FacetId) -> bool, field: impl Fn(FacetId) -> String) -> Vec<Value> {
        let Filters { selection, ranges } = self.asked.query.filters();
        let terms = |group: &[Choice]| json!({ "terms": { field(group[0].facet): self.terms(group.iter().map(|choice| choice.value)) } });
        let ranges =
            ranges.iter().filter(|range| wanted(range.facet)).map(|range| within(field(range.facet), range.keys()));
        selection.groups().filter(|group| wanted(group[0].facet)).map(terms).chain(ranges).collect()
    }

    /// What one variant must pass, in the facets that are `wanted`.
    pub fn filter(&self, wanted: impl Fn(FacetId) -> bool) -> Value {
        json!({ "bool": { "filter": self.each_filter(wanted, |facet| self.field(facet)) } })
    }

    pub fn terms(&self, values: impl Iterator<Item = ValueId>) -> Value {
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

pub(super) fn within(field: String, keys: RangeInclusive<i64>) -> Value {
    json!({ "range": { field: { "gte": keys.start(), "lte": keys.end() } } })
}

fn weighted(any: Vec<Value>, weight: u32) -> Value {
    json!({ "constant_score": { "filter": { "bool": { "should": any } }, "boost": weight } })
}
