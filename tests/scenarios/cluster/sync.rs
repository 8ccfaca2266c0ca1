//! Keeping the search server's index equal to the database.

use std::process::Stdio;
use std::time::Instant;

use facetgate_tests::model::{CONFIG, Model};
use facetgate_tests::{Fleet, PATIENCE, Site, Traffic, eventually};
use serde_json::{Value, json};

use super::{PAUSE, all_list, all_show, on_server, serving, small_site};
use crate::small;

/// The search server alone answers searches.
const NO_FALLBACK: (&str, &str) = ("search.fallback_items", "0");

/// The path of an item's document, and the document.
async fn document(fleet: &Fleet, id: &str) -> (String, Value) {
    let slot = fleet.database.sql(&format!("SELECT slot FROM items WHERE id = '{id}'")).await;
    let path = format!("/{}/_doc/{slot}", fleet.alias().await);
    let source = fleet.search.get(&path).await.json()["_source"].take();
    (path, source)
}

#[tokio::test(flavor = "multi_thread")]
async fn changes_made_while_the_search_server_was_down_reach_it() {
    let fleet = serving(small_site(&[NO_FALLBACK])).await;
    fleet.relay("search").cut();
    fleet.origins[0].admin.delete("/admin/items/a1").await.ok();
    fleet.origins[1].admin.patch("/admin/items/a6", json!({ "boost": 5 })).await.ok();
    fleet.origins[2].admin.patch("/admin/labels/color/red", json!({ "slug": "ruby" })).await.ok();
    all_list(&fleet, "/en/catalog", "a6 a2").await;

    fleet.relay("search").mend();
    all_list(&fleet, "/en/catalog?q=item", "a6 a2").await;
    all_list(&fleet, "/en/catalog/color/ruby?q=item", "a2 a3").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sweep_undoes_what_was_done_behind_our_back_and_the_pages_made_from_it() {
    let mut fleet = serving(small_site(&[NO_FALLBACK])).await;
    let [deleted, mut changed, revived] =
        [document(&fleet, "a2").await, document(&fleet, "a6").await, document(&fleet, "a1").await];
    fleet.origins[0].admin.delete("/admin/items/a1").await.ok();
    fleet.indexed().await;

    // A leader that never comes back to sweep, so that the damage lasts until we let one in.
    fleet.origins.clear();
    fleet.database.sql("UPDATE leases SET expires_at = expires_at * 2 WHERE note <> ''").await;
    fleet.start(&[]).await;
    changed.1["score"] = json!(3_000_000);
    let stranger = format!("/{}/_doc/stranger?refresh=true", fleet.alias().await);
    fleet.search.delete(&deleted.0).await.ok();
    fleet.search.put(&changed.0, changed.1).await.ok();
    fleet.search.put(&revived.0, revived.1).await.ok();
    fleet.search.put(&stranger, json!({ "id": "zz", "title_en": "item" })).await.ok();
    all_list(&fleet, "/en/catalog?q=item", "a6").await;
    all_list(&fleet, "/en/catalog?q=a1", "").await;
    all_list(&fleet, "/en/catalog?q=a2", "").await;

    fleet.database.sql("UPDATE leases SET expires_at = 0 WHERE note <> ''").await;
    eventually("four repairs", async || fleet.metric("sync_repairs_total", &[]).await == 4.0).await;
    all_list(&fleet, "/en/catalog?q=item", "a2 a3").await;
    all_list(&fleet, "/en/catalog?q=a2", "a2").await;
    assert_eq!(fleet.search.get(&revived.0).await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sweep_comes_round_again_and_spares_no_item_whose_counts_are_waiting() {
    let fleet = serving(small_site(&[("search.sweep_seconds", "1"), ("counters.flush_seconds", "1")])).await;
    fleet.origins[0].post("/api/count/views/a3").await.ok();
    all_show(&fleet, PATIENCE, "a3", "views", json!(1)).await;
    let (path, _) = document(&fleet, "a3").await;
    for _ in 0..2 {
        fleet.search.delete(&path).await.ok();
        eventually("the document is back", async || fleet.search.get(&path).await.status == 200).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_server_that_lost_its_data_is_filled_again() {
    let fleet = serving(small_site(&[NO_FALLBACK, ("search.sweep_seconds", "3600")])).await;
    let indices = fleet.search.get(&format!("/_alias/{}", fleet.alias().await)).await.json();
    fleet.search.delete(&format!("/{}", indices.as_object().unwrap().keys().next().unwrap())).await.ok();
    assert_eq!(fleet.origins[0].ids("/en/catalog").await, ["a1", "a2"]);
    all_list(&fleet, "/en/catalog?q=a4", "a4").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn another_origin_takes_over_from_a_leader_that_dies() {
    let mut fleet = Fleet::new(small_site(&[NO_FALLBACK, ("counters.flush_seconds", "1")])).await;
    fleet.site.run(&["import", "catalog.jsonl"]).ok();
    let mut leader = fleet.serve_with(&[]).await;
    leader.indexed_since(Instant::now()).await;
    leader.post("/api/count/views/a4").await.ok();
    eventually("the count is flushed", async || leader.json("/en/catalog/item/a4").await["views"] == 1).await;
    fleet.start(&[]).await;

    leader.process.kill();
    fleet.origins[0].admin.put("/admin/items/b1", small::item("b1", "travel", "red")).await.ok();
    all_list(&fleet, "/en/catalog?q=b1", "b1").await;
    all_list(&fleet, "/en/catalog?q=item&sort=popular", "a4 a1").await;
    assert_eq!(fleet.metric("sync_repairs_total", &[]).await, 0.0, "it carried on from where the first one was");
}

#[tokio::test(flavor = "multi_thread")]
async fn reindexing_under_load_fails_nothing_and_loses_no_edit() {
    let mut model = Model::new(31, 1000);
    let site = Site::new(CONFIG).set("cache.page_mb", 0);
    site.write_records("catalog.jsonl", &model.records());
    let fleet = serving(site).await;
    let all_indices = format!("/{}-*/_alias", fleet.alias().await);
    let indices = async || fleet.search.get(&all_indices).await.json();
    let before = indices().await;

    let traffic = Traffic::start(fleet.clients(), 3, PAUSE, |n| ["/en/catalog", "/de/catalog?q=item"][n % 2].into());
    let mut reindex = tokio::process::Command::from(fleet.site.command(&["reindex"]))
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually("reindex ends", async || {
        model.edit(&fleet.origins[0].admin).await;
        traffic.more(20).await;
        reindex.try_wait().unwrap().is_some()
    })
    .await;
    assert!(reindex.wait().await.unwrap().success());
    traffic.stop().await.assert_all(200);

    let after = indices().await;
    assert!(after != before && after.as_object().unwrap().len() == 1, "{before} became {after}");
    fleet.indexed().await;
    on_server(&fleet.origins[1], async || model.check(&fleet.origins[1], 30).await).await;
}
