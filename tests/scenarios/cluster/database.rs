//! PostgreSQL as the source of truth of several origins.

use facetgate_tests::model::{CONFIG, Model};
use facetgate_tests::{Fleet, Origin, PATIENCE, Site, eventually, within};
use futures_util::future::join_all;
use serde_json::json;

use super::{FRESH, all_list, all_show, ids, on_server, serving, small_site};
use crate::small;

#[tokio::test(flavor = "multi_thread")]
async fn origins_that_first_start_together_migrate_once_and_build_one_index() {
    let mut fleet = Fleet::new(small_site(&[])).await;
    fleet.start(&[]).await;
    assert_eq!(fleet.database.sql("SELECT COUNT(*) FROM head, count_head").await, "1");

    fleet.site.run(&["import", "catalog.jsonl"]).ok();
    fleet.indexed().await;
    all_list(&fleet, "/en/catalog?q=item", "a1 a2").await;
    let indices = fleet.search.get(&format!("/{}-*/_alias", fleet.alias().await)).await.json();
    assert_eq!(indices.as_object().unwrap().len(), 1, "{indices}");
    assert_eq!(fleet.origins[0].admin.get("/admin/items/a%001").await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn export_and_import_move_a_site_from_sqlite() {
    let mut model = Model::new(21, 200);
    let sqlite = Site::new(CONFIG).with_records(&model.records());
    let origin = sqlite.serve().await;
    for _ in 0..30 {
        model.edit(&origin.admin).await;
    }
    let moved = Site::new(CONFIG);
    moved.write_records("catalog.jsonl", &sqlite.export());

    let fleet = serving(moved).await;
    assert_eq!(fleet.site.export(), sqlite.export());
    model.check(&fleet.origins[1], 40).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_shows_on_every_origin_in_time() {
    let fleet = serving(small_site(&[("search.fallback_items", "0")])).await;
    for (origin, title) in fleet.origins.iter().zip(["Walrus", "Heron", "Gecko"]) {
        let search = format!("/en/catalog?q={title}");
        all_list(&fleet, &search, "").await;
        origin.admin.patch("/admin/items/a5", json!({ "title": title })).await.ok();
        let found = within(FRESH * 5 / 2, "the search server finds it", async || {
            let lists = join_all(fleet.origins.iter().map(|origin| super::ids(origin, &search))).await;
            lists.iter().all(|ids| ids.as_deref() == Some("a5"))
        });
        tokio::join!(all_show(&fleet, FRESH, "a5", "title", json!(title)), found);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_that_lags_sees_a_deleted_value_give_its_id_to_another_facet() {
    let item = |facet: &str| [json!({ "id": "a", "facets": { facet: "only" } })];
    let fleet = Fleet::new(Site::new(CONFIG)).await;
    fleet.site.import(&item("tag")).ok();
    let (lagging, direct) = (fleet.serve_with(&[]).await, fleet.site.serve().await);

    for (from, to) in [("tag", "kind"), ("kind", "color")] {
        fleet.relay("database").cut();
        direct.admin.put("/admin/items/a", json!({})).await.ok();
        direct.admin.delete(&format!("/admin/labels/{from}/only")).await.ok();
        fleet.site.import(&item(to)).ok();
        fleet.relay("database").mend();

        let listing = format!("/en/catalog/{to}/only");
        for origin in [&direct, &lagging] {
            eventually("the new value has its page", async || origin.get(&listing).await.status == 200).await;
        }
        assert_eq!(lagging.json("/en/catalog").await, direct.json("/en/catalog").await);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_writers_never_make_a_follower_skip_a_change() {
    let fleet = serving(small_site(&[])).await;
    let writers = fleet.origins.iter().cycle().take(9).enumerate().map(async |(writer, origin)| {
        for number in 0..12 {
            let id = format!("w{writer}-{number}");
            let (url, item) = (format!("/admin/items/{id}"), small::item(&id, "new", &format!("shade {number}")));
            origin.admin.put(&url, item).await.ok();
            if number % 3 == 0 {
                origin.admin.delete(&url).await.ok();
            }
        }
    });
    join_all(writers).await;

    fleet.indexed().await;
    let stored = fleet.site.dictionary();
    for origin in &fleet.origins {
        assert_eq!(origin.json("/en/catalog/category/new").await["total"], 9 * 8);
        assert_eq!(origin.get("/_facetgate/dictionary").await.bytes, stored);
    }
    assert_eq!(fleet.search.get(&format!("/{}/_count", fleet.alias().await)).await.json()["count"], 6 + 9 * 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_database_gives_its_own_pages_whether_or_not_origins_ran_meanwhile() {
    let mut fleet = serving(small_site(&[])).await;
    fleet.origins.clear();
    let backup = fleet.database.copy().await;
    fleet.start(&[]).await;
    for stopped in [false, true] {
        let admin = &fleet.origins[0].admin;
        admin.patch("/admin/items/a6", json!({ "title": "Walrus", "boost": 9 })).await.ok();
        admin.delete("/admin/items/a1").await.ok();
        admin.put("/admin/items/b1", small::item("b1", "travel", "red")).await.ok();
        fleet.indexed().await;
        all_list(&fleet, "/en/catalog", "a6 a2").await;
        all_list(&fleet, "/en/catalog?q=walrus", "a6").await;

        if stopped {
            fleet.origins.clear();
        }
        fleet.database.restore(&backup).await;
        // Other changes take the same revisions and the same slot again.
        for id in ["c1", "c2", "c3"] {
            fleet.site.import(&[small::item(id, "travel", "blue")]).ok();
        }
        if stopped {
            fleet.start(&[]).await;
        }
        fleet.indexed().await;
        all_show(&fleet, PATIENCE, "a6", "title", json!("Item a6")).await;
        all_list(&fleet, "/en/catalog", "a1 a2").await;
        all_list(&fleet, "/en/catalog?q=walrus", "").await;
        all_list(&fleet, "/en/catalog?q=c1", "c1").await;
        eventually("the later item is gone", async || fleet.origins[2].get("/en/catalog/item/b1").await.status == 404)
            .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_index_that_is_newer_than_a_restored_database_answers_no_listing_until_it_is_repaired() {
    let mut fleet = serving(small_site(&[])).await;
    fleet.origins.clear();
    let backup = fleet.database.copy().await;
    fleet.start(&[]).await;
    fleet.origins[0].admin.patch("/admin/items/a6", json!({ "boost": 9 })).await.ok();
    fleet.indexed().await;
    fleet.origins.clear();

    fleet.database.restore(&backup).await;
    fleet.database.sql("UPDATE leases SET expires_at = expires_at - 3600 * 1000").await;
    let settings = format!("/{}/_settings", fleet.alias().await);
    fleet.search.put(&settings, json!({ "index.blocks.write": true })).await.ok();
    fleet.start(&[]).await;
    let has_tried = |origin: &Origin| origin.process.log().contains("stopped updating the search index");
    eventually("a repair has failed", async || fleet.origins.iter().any(has_tried)).await;
    for origin in &fleet.origins {
        assert_eq!(ids(origin, "/en/catalog").await.unwrap(), "a1 a2");
    }

    fleet.search.put(&settings, json!({ "index.blocks.write": false })).await.ok();
    fleet.indexed().await;
    let origin = &fleet.serve_with(&[("cache.page_mb", "0")]).await;
    on_server(origin, async || assert_eq!(ids(origin, "/en/catalog").await.unwrap(), "a1 a2")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_sites_share_one_redis_and_one_search_server() {
    let settings = [("search.sweep_seconds", "1"), ("cache.card_mb", "0"), ("counters.flush_seconds", "1")];
    let first = serving(small_site(&settings)).await;
    let mut second = Fleet::new(small_site(&settings)).await;
    second.site.import(&[json!({ "id": "a2", "title": "Walrus" }), json!({ "id": "a1", "title": "Heron" })]).ok();
    second.start(&[("redis.url", &first.valkey.url())]).await;
    second.indexed().await;

    first.origins[0].post("/api/count/views/a1").await.ok();
    second.origins[0].post("/api/count/uses/a1").await.ok();
    for (fleet, title, views, walruses) in [(&first, "Item a1", 1, ""), (&second, "Heron", 0, "a2")] {
        all_show(fleet, PATIENCE, "a1", "views", json!(views)).await;
        all_show(fleet, PATIENCE, "a1", "uses", json!(1 - views)).await;
        all_show(fleet, FRESH, "a1", "title", json!(title)).await;
        all_list(fleet, "/en/catalog", "a1 a2").await;
        all_list(fleet, "/en/catalog?q=walrus", walruses).await;
        let built =
            fleet.origins.iter().map(|origin| origin.process.log().matches("building the search index").count());
        assert_eq!(built.sum::<usize>(), 1, "neither sweep deletes the other's index");
    }
}
