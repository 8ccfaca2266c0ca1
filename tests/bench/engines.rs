//! Meilisearch and OpenSearch, asked for what a listing needs: 24 ids in order, and every facet's counts.

use facetgate_tests::servers::free_address;
use facetgate_tests::{Client, Process, Reply, eventually, on_first_core};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::load::request;
use crate::workload::{Item, State, Workload};

/// The peers get the text of the first language only, which spares them the others.
fn documents(workload: &Workload) -> Vec<Value> {
    let document = |(number, item): (usize, &Item)| {
        let (record, count) = (&item.record, |key: &str| item.record[key].as_f64().unwrap());
        let text = |key: &str| record[key].get(&workload.languages[0]).unwrap_or(&record[key]);
        let date = record["published"].as_str().map_or(0, |date| date[..10].replace('-', "").parse().unwrap());
        let mut document = json!({
            "number": number, "title": text("title"), "description": text("description"),
            "featured": (10.0 * (1.0 + count("views") + 5.0 * count("uses")).log2()) as u64,
            "popular": record["views"], "newest": date,
        });
        workload.facets.iter().zip(&item.slugs).for_each(|(facet, slugs)| document[facet] = json!(slugs));
        document
    };
    workload.items.iter().enumerate().map(document).collect()
}

async fn post(client: &Client, target: &str, body: &Value) -> Value {
    Reply::to(client.request(Method::POST, target).json(body)).await.unwrap().ok().json()
}

pub struct Meilisearch {
    pub client: Client,
    _process: Process,
    _folder: TempDir,
}

impl Meilisearch {
    pub async fn with(workload: &Workload) -> Self {
        let (folder, address) = (tempfile::tempdir().unwrap(), free_address());
        let mut command = on_first_core("meilisearch");
        command
            .args(["--no-analytics", "--log-level", "WARN", "--http-addr", &address.to_string()])
            .current_dir(folder.path());
        let (process, client) = (Process::start(&mut command), Client::new(format!("http://{address}")));
        eventually("Meilisearch listens", async || Reply::to(client.request(Method::GET, "/health")).await.is_ok())
            .await;

        let settings = json!({
            "searchableAttributes": ["title", "description"], "filterableAttributes": workload.facets,
            "sortableAttributes": ["featured", "newest", "popular"], "faceting": { "maxValuesPerFacet": 50 },
            "pagination": { "maxTotalHits": 100_000 },
        });
        client.patch("/indexes/items/settings", settings).await.ok();
        let task = format!(
            "/tasks/{}",
            post(&client, "/indexes/items/documents?primaryKey=number", &json!(documents(workload))).await["taskUid"]
        );
        eventually("Meilisearch has the items", async || client.get(&task).await.json()["status"] == "succeeded").await;
        Self { client, _process: process, _folder: folder }
    }

    /// One search for the hits, and one more for each facet whose counts must ignore its own filter.
    fn listing(workload: &Workload, state: &State, in_order: bool) -> Value {
        let filter = |except| {
            let any = |(&facet, slugs): (&usize, &Vec<String>)| {
                slugs.iter().map(|slug| format!("{} = '{slug}'", workload.facets[facet])).collect::<Vec<_>>()
            };
            state.chosen.iter().filter(|(facet, _)| Some(**facet) != except).map(any).collect::<Vec<_>>()
        };
        let others: Vec<_> = workload
            .facets
            .iter()
            .enumerate()
            .filter(|(facet, _)| !state.chosen.contains_key(facet))
            .map(|(_, name)| name)
            .collect();
        let sort = in_order.then(|| [format!("{}:desc", state.sort)]);
        let hits = json!({ "indexUid": "items", "filter": filter(None), "facets": others, "sort": sort, "limit": 24, "attributesToRetrieve": ["number"] });
        let counts = state.chosen.keys().map(|&facet| json!({ "indexUid": "items", "filter": filter(Some(facet)), "facets": [workload.facets[facet]], "limit": 0 }));
        json!({ "queries": std::iter::once(hits).chain(counts).collect::<Value>() })
    }

    pub fn listing_request(workload: &Workload, state: &State, in_order: bool) -> Vec<u8> {
        request("POST", "/multi-search", "", &Self::listing(workload, state, in_order).to_string())
    }

    pub async fn total(&self, workload: &Workload, state: &State) -> Value {
        post(&self.client, "/multi-search", &Self::listing(workload, state, true)).await["results"][0]["estimatedTotalHits"]
            .take()
    }

    fn search(workload: &Workload, text: &str) -> Value {
        json!({ "q": text, "matchingStrategy": "all", "facets": workload.facets, "limit": 24, "attributesToRetrieve": ["number"] })
    }

    pub fn search_request(workload: &Workload, text: &str) -> Vec<u8> {
        request("POST", "/indexes/items/search", "", &Self::search(workload, text).to_string())
    }

    pub async fn finds(&self, workload: &Workload, text: &str) -> bool {
        post(&self.client, "/indexes/items/search", &Self::search(workload, text)).await["estimatedTotalHits"] != 0
    }
}

/// An index of its own, with only what these queries need.
pub struct PlainIndex(pub Client);

impl PlainIndex {
    const SEARCH: &str = "/plain/_search?filter_path=hits.total,hits.hits.fields,aggregations";

    pub async fn with(client: Client, workload: &Workload) -> Self {
        let mut properties = json!({ "number": { "type": "integer" }, "featured": { "type": "integer" }, "newest": { "type": "integer" }, "popular": { "type": "long" } });
        workload.facets.iter().for_each(|facet| properties[facet] = json!({ "type": "keyword" }));
        let definition = json!({ "settings": { "number_of_shards": 1, "number_of_replicas": 0 }, "mappings": { "dynamic": false, "properties": properties } });
        client.delete("/plain?ignore_unavailable=true").await.ok();
        client.put("/plain", definition).await.ok();
        let lines: String =
            documents(workload).iter().map(|document| format!("{}\n{document}\n", json!({ "index": {} }))).collect();
        let bulk = client
            .request(Method::POST, "/plain/_bulk?refresh=true")
            .header("content-type", "application/x-ndjson")
            .body(lines);
        assert_eq!(Reply::to(bulk).await.unwrap().ok().json()["errors"], false);
        Reply::to(client.request(Method::POST, "/plain/_forcemerge?max_num_segments=1")).await.unwrap().ok();
        Self(client)
    }

    /// Faster than a `post_filter`, and than `_msearch`. The ids come from doc values, so no document is unpacked.
    fn listing(workload: &Workload, state: &State) -> Value {
        let filter = |except| {
            let any = |(&facet, slugs): (&usize, _)| json!({ "terms": { &workload.facets[facet]: slugs } });
            json!({ "bool": { "filter": state.chosen.iter().filter(|(facet, _)| Some(**facet) != except).map(any).collect::<Value>() } })
        };
        let mut aggregations = json!({ "every item": { "global": {}, "aggs": {} } });
        for (facet, name) in workload.facets.iter().enumerate() {
            let counts = json!({ "terms": { "field": name, "size": 50 } });
            if state.chosen.contains_key(&facet) {
                aggregations["every item"]["aggs"][name] =
                    json!({ "filter": filter(Some(facet)), "aggs": { "top": counts } });
            } else {
                aggregations[name] = counts;
            }
        }
        json!({
            "size": 24, "stored_fields": "_none_", "docvalue_fields": ["number"], "track_total_hits": true,
            "query": filter(None), "sort": [{ state.sort: "desc" }], "aggs": aggregations,
        })
    }

    pub fn listing_request(workload: &Workload, state: &State) -> Vec<u8> {
        request("POST", Self::SEARCH, "", &Self::listing(workload, state).to_string())
    }

    pub async fn total(&self, workload: &Workload, state: &State) -> Value {
        post(&self.0, Self::SEARCH, &Self::listing(workload, state)).await["hits"]["total"]["value"].take()
    }
}
