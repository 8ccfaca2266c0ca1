//! Asking the server for each facet's counts, and reading them.

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::number::Number;
use facetgate_shared::route::{FacetId, Lexicon, ValueId};
use serde_json::{Map, Value, json};

use super::answer::list;
use super::document::{VARIANTS, facet_field, is_nested};
use super::request::{SearchRequest, within};
use crate::search::{FacetCounts, RangeCounts, histogram};

impl SearchRequest<'_> {
    pub fn aggregations(&self) -> Value {
        let mut all = json!({});
        for (facet, &show) in self.asked.query.facet_sizes.iter().enumerate() {
            let is_range = self.snapshot.names().rules().facets[facet].kind.is_range();
            let parts = if is_range { self.ends_and_steps(facet) } else { self.values(facet, show) };
            all[facet_field(facet)] = self.under_other_filters(facet, parts);
        }
        all
    }

    /// A histogram's bars depend on the range's ends, so they take a second request. `None` if no facet has any.
    pub fn histograms(&self, facets: &[FacetCounts]) -> Option<Value> {
        let of_facet = |(facet, counted): (FacetId, &FacetCounts)| {
            let bounds = &counted.range.as_ref().filter(|range| !range.bounds.is_empty())?.bounds;
            let bars = bounds.windows(2).map(|ends| within(self.field(facet), ends[0].key()..=ends[1].key() - 1));
            Some((facet_field(facet), self.under_other_filters(facet, json!({ "bars": self.each(bars.collect()) }))))
        };
        let all = Map::from_iter(facets.iter().enumerate().filter_map(of_facet));
        (!all.is_empty())
            .then(|| json!({ "query": self.ordered()["query"], "size": 0, "track_total_hits": false, "aggs": all }))
    }

    fn under_other_filters(&self, facet: FacetId, parts: Value) -> Value {
        let filtered = json!({ "filter": self.filter(|other| other != facet), "aggs": parts });
        match is_nested(self.snapshot) {
            true => json!({ "nested": { "path": VARIANTS }, "aggs": { "matching": filtered } }),
            false => filtered,
        }
    }

    /// Makes buckets of variants count the items that those belong to.
    fn of_items(&self, mut buckets: Value) -> Value {
        if is_nested(self.snapshot) {
            buckets["aggs"] = json!({ "items": { "reverse_nested": {} } });
        }
        buckets
    }

    fn each(&self, filters: Vec<Value>) -> Value {
        self.of_items(json!({ "filters": { "filters": filters } }))
    }

    fn values(&self, facet: FacetId, show: usize) -> Value {
        let count = if is_nested(self.snapshot) { "items" } else { "_count" };
        let top = |size: usize, only: Option<&[ValueId]>| {
            let mut terms =
                json!({ "field": self.field(facet), "size": size, "order": [{ count: "desc" }, { "_key": "asc" }] });
            only.into_iter().for_each(|only| terms["include"] = self.terms(only.iter().copied()));
            self.of_items(json!({ "terms": terms }))
        };
        let mut parts = json!({});
        for (number, only) in self.asked.candidates(&self.snapshot.values, facet).enumerate() {
            if only.is_none_or(|only| !only.is_empty()) {
                parts[format!("top_{number}")] = top(show, only);
            }
        }
        let selected = Vec::from_iter(self.asked.always_listed(&self.snapshot.values, facet));
        if !selected.is_empty() {
            parts["selected"] = top(selected.len(), Some(&selected));
        }
        parts
    }

    fn ends_and_steps(&self, facet: FacetId) -> Value {
        // `min` and `max` would answer in floats, which cannot hold a key.
        let end = |order| json!({ "terms": { "field": self.field(facet), "size": 1, "order": { "_key": order } } });
        let mut parts = json!({ "min": end("asc"), "max": end("desc") });
        let steps = Vec::from_iter(self.asked.query.steps_of(facet).map(|step| within(self.field(facet), step.keys())));
        if !steps.is_empty() {
            parts["steps"] = self.each(steps);
        }
        parts
    }

    /// Without the histogram's bars, which [`read_bars`] adds.
    pub fn read_counts(&self, answer: &Value, facet: FacetId) -> FacetCounts {
        let (parts, values) = (parts_of(answer, facet), &*self.snapshot.values);
        let end = |name: &str| parts[name]["buckets"][0]["key"].as_i64().map(Number::from_key);
        if let Some((min, max)) = end("min").zip(end("max")) {
            let bounds = histogram::bounds(values.names.rules().facets[facet].kind, min, max);
            let range = RangeCounts { min, max, steps: counts(&parts["steps"]), bounds, bars: Vec::new() };
            return FacetCounts { range: Some(range.into()), ..FacetCounts::default() };
        }

        let counted = |part: &Value| -> Vec<(ValueId, u32)> {
            let read = |bucket: &Value| Some((values.with_term(facet, bucket["key"].as_str()?)?, items_in(bucket)));
            list(&part["buckets"]).iter().filter_map(read).collect()
        };
        let mut listed = FacetCounts::default();
        for top in [&parts["top_0"], &parts["top_1"]] {
            listed.counts.extend(counted(top));
            listed.more |= top["sum_other_doc_count"].as_u64() > Some(0);
        }
        let selected = counted(&parts["selected"]);
        let count_of = |value| selected.iter().find(|(counted, _)| *counted == value).map_or(0, |(_, count)| *count);
        listed.with_selected(self.asked.always_listed(values, facet).map(|value| (value, count_of(value))), values)
    }
}

/// `answer` is that to [`SearchRequest::histograms`].
pub(super) fn read_bars(answer: &Value, facets: &mut [FacetCounts]) {
    for (facet, counted) in facets.iter_mut().enumerate() {
        counted.range.iter_mut().for_each(|range| range.bars = counts(&parts_of(answer, facet)["bars"]));
    }
}

fn parts_of(answer: &Value, facet: FacetId) -> &Value {
    let parts = &answer["aggregations"][facet_field(facet)];
    parts.get("matching").unwrap_or(parts)
}

fn items_in(bucket: &Value) -> u32 {
    bucket.get("items").unwrap_or(bucket)["doc_count"].as_u64().unwrap_or(0) as u32
}

fn counts(part: &Value) -> Vec<u32> {
    list(&part["buckets"]).iter().map(items_in).collect()
}
