//! Sending a query, and reading the answer against the snapshot.

use std::time::Duration;

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Elastic;
use super::counts::read_bars;
use super::request::SearchRequest;
use crate::backends::Unavailable;
use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;
use crate::search::{Hits, Prepared};

/// How far the server pages with `from`.
pub const WINDOW: u64 = 10_000;

impl Elastic {
    /// `limit` covers every request that the answer takes.
    pub async fn answer(
        &self,
        snapshot: &Snapshot,
        asked: &Prepared<'_>,
        limit: Duration,
    ) -> Result<Hits, Unavailable> {
        self.backend.call(limit, self.ask(snapshot, asked)).await
    }

    async fn ask(&self, snapshot: &Snapshot, asked: &Prepared<'_>) -> Result<Hits> {
        let path = format!("/{}/_search", self.alias(snapshot));
        let words = asked.text.map_or(&[][..], |text| &text.words);
        let mut request = SearchRequest { snapshot, asked, mistyped: vec![false; words.len()], instead: None };
        let hits = self.page(&path, &request).await?;

        // Only a search that finds nothing can have a word that no item has. That takes more requests.
        let Some(text) = asked.text.filter(|_| hits.total == 0 && !words.is_empty()) else { return Ok(hits) };
        let counted = self.client.search(&path, &request.word_counts(text)).await?;
        let counts = list(&counted["aggregations"]["words"]["buckets"]);
        request.mistyped = words
            .iter()
            .zip(counts)
            .map(|(word, bucket)| word.mistyped.is_some() && bucket["doc_count"] == 0)
            .collect();
        let hits = if request.mistyped.contains(&true) { self.page(&path, &request).await? } else { hits };

        let Some(nearly) = text.nearly_a_title.as_ref().filter(|_| hits.total == 0) else { return Ok(hits) };
        if self.client.search(&path, &request.any_match(text)).await?["hits"]["total"]["value"] != 0 {
            return Ok(hits);
        }
        request.instead = Some(nearly);
        self.page(&path, &request).await
    }

    async fn page(&self, path: &str, request: &SearchRequest<'_>) -> Result<Hits> {
        let (mut skip, size) = (request.asked.query.window.skip, request.asked.query.window.take);
        let mut body = request.ordered();
        if skip + size > WINDOW {
            while skip > 0 {
                let hop = skip.min(WINDOW);
                (body["from"], body["size"], body["track_total_hits"]) = (json!(hop - 1), json!(1), json!(false));
                if body.get("search_after").is_some() {
                    // `from` cannot be combined with `search_after`.
                    (body["from"], body["size"]) = (json!(0), json!(hop));
                }
                let passed = self.client.search(path, &body).await?;
                let Some(last) = list(&passed["hits"]["hits"]).last() else { break };
                body["search_after"] = last["sort"].clone();
                skip -= hop;
            }
        }
        // If there is still something to skip, the listing ended before this page. Then only its total is needed.
        let (from, size) = if skip + size > WINDOW || (skip > 0 && body.get("search_after").is_some()) {
            (0, 0)
        } else {
            (skip, size)
        };
        (body["from"], body["size"], body["track_total_hits"], body["aggs"]) =
            (json!(from), json!(size), json!(true), request.aggregations());
        let mut hits = read_hits(&self.client.search(path, &body).await?, request)?;
        if let Some(histograms) = request.histograms(&hits.facets) {
            read_bars(&self.client.search(path, &histograms).await?, &mut hits.facets);
        }
        Ok(hits)
    }
}

pub(super) fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn read_hits(answer: &Value, request: &SearchRequest) -> Result<Hits> {
    let SearchRequest { snapshot, asked, .. } = request;
    // The index lags the snapshot, which decides what exists. Every sort ends with the id.
    let current = |hit: &Value| {
        let slot = snapshot.items.slot(list(&hit["sort"]).last()?.as_str()?)?;
        snapshot.matches(slot, asked.query.filters()).then_some(slot)
    };
    let listed = list(&answer["hits"]["hits"]);
    // An item that was deleted and added again may have two documents.
    let slots = Vec::from_iter(listed.iter().filter_map(current).collect::<IndexSet<Slot>>());
    let total = answer["hits"]["total"]["value"].as_u64().context("the search server gave no total")?;

    Ok(Hits {
        total: total.saturating_sub((listed.len() - slots.len()) as u64),
        slots,
        facets: (0..asked.query.facet_sizes.len()).map(|facet| request.read_counts(answer, facet)).collect(),
    })
}
