//! What was acknowledged stays.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use facetgate_tests::model::{self, Model};
use facetgate_tests::{Reply, Site, eventually};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::small;

#[tokio::test]
async fn kill_9_under_load_loses_no_acknowledged_count_or_edit() {
    let site = small::site();
    let [counts_sent, counts_acknowledged, edits_sent] = [0, 0, 0].map(AtomicU64::new);
    let edits_acknowledged = std::sync::Mutex::new(Vec::new());
    for round in 1..=3 {
        let mut origin = site.serve().await;
        let count = async || {
            counts_sent.fetch_add(1, SeqCst);
            let reply = Reply::to(origin.public.request(Method::POST, "/api/count/views/a1")).await.ok()?;
            Some(counts_acknowledged.fetch_add((reply.status == 204).into(), SeqCst))
        };
        let edit = async || {
            let id = format!("new-{}", edits_sent.fetch_add(1, SeqCst));
            let put =
                origin.admin.request(Method::PUT, &format!("/admin/items/{id}")).json(&small::item(&id, "travel", &id));
            let reply = Reply::to(put).await.ok()?;
            edits_acknowledged.lock().unwrap().extend((reply.status == 201).then_some(id));
            Some(())
        };
        let kill = async {
            eventually("there is load", async || {
                counts_acknowledged.load(SeqCst) > round * 300
                    && edits_acknowledged.lock().unwrap().len() as u64 > round * 10
            })
            .await;
            origin.process.kill();
        };
        tokio::join!(
            join_all((0..16).map(async |_| while count().await.is_some() {})),
            join_all((0..4).map(async |_| while edit().await.is_some() {})),
            kill
        );
    }

    let origin = site.serve().await;
    let views = origin.json("/en/catalog/item/a1").await["views"].as_u64().unwrap();
    assert!((counts_acknowledged.into_inner()..=counts_sent.into_inner()).contains(&views), "{views} views");
    for id in edits_acknowledged.into_inner().unwrap() {
        assert_eq!(origin.ids(&format!("/en/catalog/color/{id}")).await, [id]);
    }
}

#[tokio::test]
async fn export_then_import_restores_everything() {
    let mut model = Model::new(7, 60);
    let site = Site::new(model::CONFIG).with_records(&model.records());
    let origin = site.serve().await;
    for _ in 0..30 {
        model.edit(&origin.admin).await;
    }
    let everything = json!({
        "id": "full", "title": { "en": "Full", "pt-BR": "Cheio" }, "description": "Line one\nline two", "keywords": { "de": ["voll"] },
        "facets": { "tag": ["C++", "C#", "?", "C"] }, "image": "/a.png", "link": "https://example.org/a", "fields": { "price": "12.50", "sizes": [1, 2] },
        "published": "2026-01-02T09:30:00Z", "boost": -3, "boost_period": { "until": "2099-01-01" }, "pins": [{ "facets": { "tag": ["C"] }, "position": 2 }], "views": 5, "uses": 1,
    });
    origin.admin.put("/admin/items/full", everything.clone()).await.ok();
    origin.admin.put("/admin/items/hidden", json!({ "withdrawn": true })).await.ok();
    origin
        .admin
        .patch("/admin/labels/color/red", json!({ "slug": "rot", "label": { "de": "Rot" }, "aliases": ["scarlet"] }))
        .await
        .ok();
    origin.post("/api/count/uses/full").await.ok();

    let export = site.export();
    let restored = Site::new(model::CONFIG).with_records(&export);
    assert_eq!(restored.export(), export);
    let mut counted = everything;
    counted["uses"] = 2.into();
    assert!(export.contains(&counted), "{:?}", export.iter().find(|record| record["id"] == "full"));

    let twin = restored.serve().await;
    let listings = (0..100).map(|_| model.any_listing().target("de"));
    for target in listings.chain(
        ["/de/catalog/color/scarlet", "/de/catalog/tag/c-2", "/de/catalog/item/full", "/en/catalog/item/hidden"]
            .map(String::from),
    ) {
        let (here, there) = (origin.get(&target).await, twin.get(&target).await);
        assert_eq!(
            (here.status, here.header("location"), here.text()),
            (there.status, there.header("location"), there.text()),
            "{target}"
        );
    }
}

#[tokio::test]
async fn an_import_keeps_the_boost_that_it_omits_and_never_lowers_a_count() {
    let site = small::site();
    let origin = site.serve().await;
    origin.admin.patch("/admin/items/a5", json!({ "boost": 50 })).await.ok();
    for _ in 0..3 {
        assert_eq!(origin.post("/api/count/views/a5").await.status, 204);
    }

    site.import(&[json!({ "id": "a5", "title": "Replaced", "views": 1, "uses": 4 })]).ok();
    eventually("the running server shows the import", async || {
        origin.json("/en/catalog").await["items"][0]["title"] == "Replaced"
    })
    .await;
    let stored = origin.admin.get("/admin/items/a5").await.json();
    assert_eq!(stored, json!({ "id": "a5", "title": "Replaced", "boost": 50, "views": 3, "uses": 4 }));
}

#[tokio::test]
async fn only_a_post_for_a_real_item_counts() {
    let site = small::site();
    let origin = site.serve().await;
    origin.get("/en/catalog/item/a1").await.ok();
    assert_eq!(origin.get("/api/count/views/a1").await.status, 405);
    for target in ["/api/count/views/a9", "/api/count/likes/a1", "/api/count/views/%ff", "/api/count/"] {
        assert_eq!(origin.post(target).await.status, 404, "{target}");
    }
    assert_eq!(origin.post("/api/count/uses/a1").await.status, 204);
    eventually("the item's own page shows the count", async || {
        let item = origin.json("/en/catalog/item/a1").await;
        (&item["views"], &item["uses"]) == (&json!(0), &json!(1))
    })
    .await;
}

#[tokio::test]
async fn a_new_item_in_a_deleted_ones_slot_inherits_nothing() {
    let site = small::site();
    let origin = site.serve().await;
    origin.post("/api/count/views/a1").await.ok();
    origin.get("/en/catalog/color/red").await.ok();
    origin.admin.delete("/admin/items/a1").await.ok();
    origin.admin.put("/admin/items/b1", json!({ "title": "Fresh" })).await.ok();

    assert_eq!(
        origin.json("/en/catalog/item/b1").await,
        json!({ "id": "b1", "title": "Fresh", "url": "/en/catalog/item/b1", "description": "", "facets": {}, "views": 0, "uses": 0 })
    );
    assert_eq!(origin.ids("/en/catalog?q=a1").await, [""; 0]);
    assert_eq!(origin.ids("/en/catalog/color/red").await, ["a2", "a3"]);
}

#[tokio::test]
async fn a_stop_fails_readiness_first_and_serves_until_the_end_of_the_drain() {
    let site = small::site().set("server.drain_seconds", 3);
    let mut origin = site.serve().await;
    origin.admin.get("/readyz").await.ok();
    origin.process.signal("TERM");
    eventually("readiness fails", async || origin.admin.get("/readyz").await.status == 503).await;
    origin.get("/en/catalog").await.ok();
    origin.admin.get("/healthz").await.ok();
    assert!(origin.process.ended().await.success());
}
