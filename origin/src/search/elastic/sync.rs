//! Making the index equal a snapshot. Push, sweep and reindex differ only in which slots they write.
//!
//! One instance writes at a time, so documents carry no versions. If a write from a former holder of the lease
//! arrives late, hits are still checked against the snapshot, and the next sweep undoes it.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result};
use elasticsearch::http::{Method, StatusCode};
use facetgate_shared::dictionary::Dictionary;
use roaring::RoaringBitmap;
use serde_json::{Value, json};

use super::Elastic;
use super::client::Refusal;
use super::document::{COUNTED_FIELDS, document, index_definition};
use crate::catalog::model::Slot;
use crate::catalog::store::Store;
use crate::index::follow::Marker;
use crate::index::snapshot::Snapshot;

const BATCH: usize = 500;
/// Past this a bulk request is sent early: documents can be large.
const BULK_BYTES: usize = 4 << 20;

pub struct IndexWriter<'a> {
    pub elastic: &'a Elastic,
    pub store: &'a Store,
}

impl IndexWriter<'_> {
    pub async fn exists(&self, alias: &str) -> Result<bool> {
        Ok(!self.indices(&format!("/_alias/{alias}")).await?.is_empty())
    }

    /// Fills a new index beside any live one. Returns the alias that it is written through until [`IndexWriter::swap`].
    pub async fn build(&self, snapshot: &Snapshot) -> Result<String> {
        let index = format!("{}-{:08x}", self.elastic.alias(snapshot), rand::random::<u32>());
        let building = format!("{index}-building");
        let mut definition = index_definition(snapshot);
        definition["aliases"] = json!({ &building: {} });
        self.elastic.client.call(Method::Put, &format!("/{index}"), Some(&definition)).await?;
        let filled = self.write(&building, snapshot, &snapshot.items.live).await;
        if filled.is_err() {
            // Without this clean-up, a server that refuses documents would gain an empty index with every attempt.
            let _ = self.elastic.client.call(Method::Delete, &format!("/{index}"), None).await;
        }
        filled.map(|()| building)
    }

    /// Points `alias` at the index behind `building` in one step.
    pub async fn swap(&self, building: &str, alias: &str) -> Result<()> {
        let index = building.trim_end_matches("-building");
        let mut actions = vec![
            json!({ "remove": { "index": index, "alias": building } }),
            json!({ "add": { "index": index, "alias": alias } }),
        ];
        let live = self.indices(&format!("/_alias/{alias}")).await?;
        actions.extend(live.iter().map(|old| json!({ "remove": { "index": old, "alias": alias } })));
        self.elastic.client.call(Method::Post, "/_aliases", Some(&json!({ "actions": actions }))).await?;
        Ok(())
    }

    /// After a swap: deletes the index that was live, and any that a failed build left.
    pub async fn delete_others(&self, building: &str, alias: &str) -> Result<()> {
        let others = |index: &str| !building.starts_with(index);
        if self.indices(&format!("/{alias}-*/_alias")).await?.iter().any(|index| others(index)) {
            // Searches that began on the old index end within their deadline.
            tokio::time::sleep(std::time::Duration::from_millis(1500)).await;
            self.delete_indices(alias, others).await?;
        }
        Ok(())
    }

    /// Deletes the indices that start with `prefix-` and that `unwanted` picks.
    pub async fn delete_indices(&self, prefix: &str, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        for index in self.indices(&format!("/{prefix}-*/_alias")).await?.iter().filter(|index| unwanted(index)) {
            self.elastic.client.call(Method::Delete, &format!("/{index}?ignore_unavailable=true"), None).await?;
        }
        Ok(())
    }

    async fn indices(&self, path: &str) -> Result<Vec<String>> {
        match self.elastic.client.call(Method::Get, path, None).await {
            Err(error) if Refusal::has_status(&error, StatusCode::NOT_FOUND) => Ok(Vec::new()),
            answer => Ok(answer?.as_object().into_iter().flat_map(|indices| indices.keys().cloned()).collect()),
        }
    }

    /// Writes what changed since `marker`.
    pub async fn push(&self, alias: &str, snapshot: &Snapshot, marker: &Marker) -> Result<Marker> {
        let mut changed: RoaringBitmap = snapshot
            .items
            .slots
            .iter()
            .filter(|(_, entry)| entry.revision > marker.revision)
            .map(|(slot, _)| slot)
            .collect();
        changed.extend(
            snapshot
                .ranking
                .count_sequences
                .iter()
                .filter(|(_, sequence)| **sequence > marker.count_sequence)
                .map(|(slot, _)| slot),
        );
        for (value, _) in snapshot.values.vocabulary.iter().filter(|(_, value)| value.renamed > marker.revision) {
            changed |= &**snapshot.facets.items_with(value);
        }
        if snapshot.ranking.schedule_mark() != marker.schedule_mark {
            changed.extend(snapshot.ranking.scheduled_slots());
        }
        self.write(alias, snapshot, &changed).await?;
        Ok(Marker { repaired: marker.repaired, in_doubt: marker.in_doubt, ..Marker::of(snapshot) })
    }

    /// Compares the documents in `slots` with the database, whole, and rewrites those that differ.
    /// `marker` must cover `snapshot`. Returns how many differed.
    pub async fn repair(&self, alias: &str, snapshot: &Snapshot, marker: &Marker, slots: Range<Slot>) -> Result<u64> {
        let slots: Vec<Slot> = snapshot.items.live.range(slots).collect();
        let expected = self.documents(snapshot, &slots).await?;
        if expected.is_empty() {
            return Ok(0);
        }
        let ids: Vec<String> = expected.keys().map(Slot::to_string).collect();
        let found =
            self.elastic.client.call(Method::Post, &format!("/{alias}/_mget"), Some(&json!({ "ids": ids }))).await?;
        let found = found["docs"]
            .as_array()
            .filter(|found| found.len() == ids.len())
            .context("the search server returned too few documents")?;
        let differs = |((slot, mut document), found): ((Slot, Value), &Value)| {
            // A document is not wrong just because its newest counts have not been pushed yet.
            if snapshot.ranking.count_sequences[slot] > marker.count_sequence {
                COUNTED_FIELDS.iter().for_each(|&field| document[field] = found["_source"][field].clone());
            }
            (document != found["_source"]).then_some(slot)
        };
        let wrong: RoaringBitmap = expected.into_iter().zip(found).filter_map(differs).collect();
        self.write(alias, snapshot, &wrong).await?;
        Ok(wrong.len())
    }

    /// Deletes the documents that belong to no item, and returns how many there were.
    pub async fn remove_strays(&self, alias: &str, snapshot: &Snapshot) -> Result<u64> {
        let client = &self.elastic.client;
        self.refresh(alias).await?;
        if client.call(Method::Get, &format!("/{alias}/_count"), None).await?["count"] == snapshot.total() {
            return Ok(0);
        }
        let is_item =
            |id: &str| id.parse().is_ok_and(|slot: Slot| slot.to_string() == id && snapshot.items.live.contains(slot));
        let mut strays = 0;
        let mut page = client
            .search(&format!("/{alias}/_search?scroll=30s"), &json!({ "size": 5000, "sort": "_doc", "_source": false }))
            .await?;
        while let Some(hits) = page["hits"]["hits"].as_array().filter(|hits| !hits.is_empty()) {
            let deletes: Vec<_> = hits
                .iter()
                .filter_map(|hit| hit["_id"].as_str())
                .filter(|id| !is_item(id))
                .map(delete_action)
                .collect();
            strays += deletes.len() as u64;
            client.bulk(alias, deletes).await?;
            page =
                client.search("/_search/scroll", &json!({ "scroll": "30s", "scroll_id": page["_scroll_id"] })).await?;
        }
        self.refresh(alias).await?;
        Ok(strays)
    }

    /// Indexes the item in each of `slots`, or deletes the document where there is none, and makes that visible.
    async fn write(&self, alias: &str, snapshot: &Snapshot, slots: &RoaringBitmap) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        let (mut actions, mut bytes) = (Vec::new(), 0);
        for batch in Vec::from_iter(slots).chunks(BATCH) {
            let documents = self.documents(snapshot, batch).await?;
            for slot in batch {
                let action = match documents.get(slot) {
                    Some(document) => format!("{{\"index\":{{\"_id\":\"{slot}\"}}}}\n{document}\n"),
                    None if !snapshot.items.live.contains(*slot) => delete_action(&slot.to_string()),
                    None => continue,
                };
                bytes += action.len();
                actions.push(action);
                if bytes >= BULK_BYTES || actions.len() >= 4 * BATCH {
                    self.elastic.client.bulk(alias, std::mem::take(&mut actions)).await?;
                    bytes = 0;
                }
            }
        }
        self.elastic.client.bulk(alias, actions).await?;
        self.refresh(alias).await
    }

    /// Leaves out an item that has changed since the snapshot: the push of that change will write it.
    async fn documents(&self, snapshot: &Snapshot, slots: &[Slot]) -> Result<BTreeMap<Slot, Value>> {
        let rows = tokio::time::timeout(std::time::Duration::from_secs(10), self.store.items_in_slots(slots))
            .await
            .context("the database does not answer")??;
        let current = rows
            .iter()
            .filter(|row| snapshot.items.live.contains(row.slot) && row.stamp == snapshot.items.slots[row.slot].stamp);
        tokio::task::block_in_place(|| {
            current.map(|row| Ok((row.slot, document(snapshot, row.slot, &row.item()?)))).collect()
        })
    }

    async fn refresh(&self, alias: &str) -> Result<()> {
        self.elastic.client.call(Method::Post, &format!("/{alias}/_refresh"), None).await?;
        Ok(())
    }
}

fn delete_action(id: &str) -> String {
    format!("{}\n", json!({ "delete": { "_id": id } }))
}
