//! Pins, timed boosts and withdrawal, on both engines.

use std::time::{Duration, SystemTime};

use facetgate_tests::servers::OpenSearch;
use facetgate_tests::{Origin, Site, eventually};
use serde_json::{Value, json};

use crate::small;

const ALL: &str = "/en/catalog";
const RED: &str = "/en/catalog/color/red";
const PAST: &str = "2020-01-01";
const FUTURE: &str = "2200-01-01";

#[derive(Clone, Copy)]
struct Shop<'a> {
    origin: &'a Origin,
    engine: &'a str,
}

impl Shop<'_> {
    async fn set(self, id: &str, change: Value) {
        self.origin.admin.patch(&format!("/admin/items/{id}"), change).await.ok();
    }

    /// Waits until this engine itself gives the order: the embedded one stands in while an index lags.
    async fn shows(self, listing: &str, ids: &[&str]) {
        let label = format!("engine=\"{}\"", self.engine);
        let queries = async || self.origin.metric("queries_total", &[&label]).await;
        eventually(&format!("{} lists {ids:?} at {listing}", self.engine), async || {
            let before = queries().await;
            self.origin.ids(listing).await == ids && queries().await > before
        })
        .await;
    }

    async fn merchandise(self) {
        // A pin comes before any boost, on its own listing only, and takes its place from the later pages.
        self.set("a2", json!({ "boost": 1_000_000 })).await;
        self.set("a3", json!({ "boost": -50, "pins": [{ "facets": { "color": "Red" } }] })).await;
        self.shows(RED, &["a3", "a2"]).await;
        self.shows("/en/catalog/color/red?page=2", &["a1"]).await;
        self.shows("/en/catalog/color/red?sort=newest", &["a1", "a2"]).await;
        self.shows("/en/catalog/category/business/color/red", &["a2", "a1"]).await;
        self.shows(ALL, &["a2", "a1"]).await;

        // A green item pinned to the red listing stays out of it, until it is red.
        self.set("a3", json!({ "pins": [{ "facets": { "color": "red" }, "position": 2 }] })).await;
        self.set("a5", json!({ "pins": [{ "facets": { "color": "red" }, "position": 1 }] })).await;
        self.shows(RED, &["a3", "a2"]).await;
        self.set("a5", json!({ "facets": { "color": "red" } })).await;
        self.shows(RED, &["a5", "a3"]).await;

        self.set("a5", json!({ "withdrawn": true })).await;
        self.shows(RED, &["a3", "a2"]).await;

        // Outside their periods, pins and boosts do nothing.
        self.set("a2", json!({ "boost_period": { "until": PAST } })).await;
        self.set(
            "a4",
            json!({ "boost": 9, "boost_period": { "from": FUTURE }, "pins": [{ "period": { "until": PAST } }] }),
        )
        .await;
        self.set("a6", json!({ "pins": [{ "period": { "from": FUTURE } }] })).await;
        self.shows(ALL, &["a1", "a2"]).await;

        // One starts and another ends with no edit.
        let soon = in_seconds(3);
        self.set("a4", json!({ "boost_period": { "from": soon }, "pins": null })).await;
        self.set("a6", json!({ "pins": [{ "period": { "from": soon, "until": FUTURE } }] })).await;
        self.set("a3", json!({ "pins": [{ "facets": { "color": "red" }, "period": { "until": soon } }] })).await;
        self.shows(ALL, &["a6", "a4"]).await;
        self.shows(RED, &["a1", "a2"]).await;
    }
}

fn in_seconds(seconds: u64) -> String {
    jiff::Timestamp::try_from(SystemTime::now() + Duration::from_secs(seconds)).unwrap().to_string()
}

#[tokio::test]
async fn pins_and_boosts_obey_filters_and_periods_on_the_embedded_engine() {
    let site = small::site().set("cache.page_mb", 0);
    Shop { origin: &site.serve().await, engine: "embedded" }.merchandise().await;
}

#[tokio::test]
async fn pins_and_boosts_obey_filters_and_periods_on_a_search_server() {
    let site = small::site().set("cache.page_mb", 0).set("search.url", OpenSearch::shared().await.url());
    Shop { origin: &site.serve().await, engine: "elasticsearch" }.merchandise().await;
}

#[tokio::test]
async fn pins_lead_a_wide_listing_from_anywhere_in_the_catalog() {
    let item = |number: usize| small::item(&format!("b{number:03}"), "travel", ["red", "blue"][number % 2]);
    let site = Site::new(small::CONFIG).set("cache.page_mb", 0).with_records(&Vec::from_iter((0..200).map(item)));
    let shop = Shop { origin: &site.serve().await, engine: "embedded" };
    for (id, position) in [("b199", 1), ("b198", 2), ("b002", 3)] {
        shop.set(id, json!({ "pins": [{ "facets": { "color": "red" }, "position": position }] })).await;
    }
    shop.shows(RED, &["b198", "b002"]).await;
    shop.shows("/en/catalog/color/red?page=2", &["b000", "b004"]).await;
    shop.shows("/en/catalog/color/red?page=50", &["b194", "b196"]).await;
    shop.shows(ALL, &["b000", "b001"]).await;

    shop.set("b150", json!({ "boost": 5 })).await;
    shop.shows(ALL, &["b150", "b000"]).await;
}

#[tokio::test]
async fn a_cached_listing_changes_when_a_boost_starts() {
    let site = small::site();
    let origin = site.serve().await;
    origin.admin.patch("/admin/items/a6", json!({ "boost": 1, "boost_period": { "from": in_seconds(3) } })).await.ok();
    eventually("the boost applies", async || origin.ids(ALL).await == ["a6", "a1"]).await;
}

#[tokio::test]
async fn a_withdrawn_item_is_on_no_page_until_it_is_published_again() {
    let site = small::site();
    let origin = site.serve().await;
    origin.post("/api/count/views/a4").await.ok();
    origin.admin.patch("/admin/items/a4", json!({ "withdrawn": true })).await.ok();
    assert_eq!(origin.get("/en/catalog/item/a4").await.verdict(), "unknown");
    assert_eq!(origin.get("/en/catalog/color/blue").await.verdict(), "empty");
    assert!(!origin.ids("/en/catalog?q=a4").await.contains(&"a4".into()));
    assert_eq!(origin.json(ALL).await["total"], 5);

    origin.admin.patch("/admin/items/a4", json!({ "withdrawn": false })).await.ok();
    assert_eq!(origin.json("/en/catalog/item/a4").await["views"], 1);
}

#[tokio::test]
async fn merchandising_outlives_a_nightly_import_and_an_export_restores_it() {
    let site = small::site();
    let origin = site.serve().await;
    let work = json!({
        "boost": 7, "boost_period": { "from": PAST, "until": "2200-01-01T09:30:00Z" },
        "pins": [{ "facets": { "color": ["red"] }, "position": 3, "period": { "until": FUTURE } }],
    });
    origin.admin.patch("/admin/items/a3", work.clone()).await.ok();
    origin.admin.patch("/admin/items/a1", json!({ "withdrawn": true })).await.ok();
    site.import(&small::records()).ok();

    let export = site.export();
    let exported = export.iter().find(|record| record["id"] == "a3").unwrap();
    work.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(exported[key], *value));
    let restored = Site::new(small::CONFIG).with_records(&export);
    assert_eq!(restored.export(), export);
    assert_eq!(restored.serve().await.ids(RED).await, ["a3", "a2"]);
}
