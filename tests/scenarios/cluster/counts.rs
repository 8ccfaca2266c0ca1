//! Counts in Redis, and their way to the database.

use facetgate_tests::servers::Valkey;
use facetgate_tests::{Fleet, Outcomes, PATIENCE, Traffic, eventually};
use serde_json::json;

use super::{PAUSE, all_list, all_show, ids, serving, small_site};
use crate::small;

pub const EVERY_SECOND: (&str, &str) = ("counters.flush_seconds", "1");

pub fn view(number: usize) -> String {
    format!("/api/count/views/a{}", 1 + number % 5)
}

pub async fn stored(fleet: &Fleet) -> usize {
    fleet.database.sql("SELECT COALESCE(SUM(views), 0) FROM counts").await.parse().unwrap()
}

/// The total after one more flush, which an export makes.
async fn flushed(fleet: &Fleet) -> usize {
    fleet.site.export().iter().filter_map(|record| record["views"].as_u64()).sum::<u64>() as usize
}

async fn count(fleet: &Fleet, views: usize) {
    Traffic::burst(fleet.clients(), 4, views, view).await.assert_all(204);
}

/// A request that got no 204 may have counted too.
#[track_caller]
fn assert_exact(total: usize, outcomes: &Outcomes) {
    let possible = outcomes.count(204)..=outcomes.0.len();
    assert!(possible.contains(&total), "{total} is not in {possible:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn counts_are_exact_through_killed_origins_and_concurrent_flushes() {
    let mut fleet = serving(small_site(&[EVERY_SECOND])).await;
    for round in 1..=3 {
        count(&fleet, 150).await;
        std::thread::scope(|threads| (0..3).for_each(|_| drop(threads.spawn(|| fleet.site.export()))));
        count(&fleet, 50).await;
        fleet.start(&[]).await;
        eventually("the new origins flush", async || stored(&fleet).await >= round * 200).await;
        assert_eq!(flushed(&fleet).await, round * 200);
    }
    all_show(&fleet, PATIENCE, "a1", "views", json!(120)).await;
    assert!(fleet.valkey.calls("hincrby").await > 0);

    let traffic = Traffic::start(fleet.clients(), 6, PAUSE, view);
    traffic.more(400).await;
    fleet.origins.clear();
    let outcomes = traffic.stop().await;
    assert_exact(flushed(&fleet).await - 600, &outcomes);
}

#[tokio::test(flavor = "multi_thread")]
async fn totals_neither_fall_nor_double_when_redis_is_wiped_or_goes_back() {
    let fleet = serving(small_site(&[EVERY_SECOND])).await;
    count(&fleet, 50).await;
    assert_eq!(flushed(&fleet).await, 50);
    fleet.valkey.command("FLUSHALL").await;
    assert_eq!(flushed(&fleet).await, 50);
    count(&fleet, 20).await;
    assert_eq!(flushed(&fleet).await, 70);

    let hash = fleet.valkey.command("KEYS *{counts}").await;
    let copy = async |from: &str, to: &str| {
        for key in [hash.clone(), format!("{hash}:changed")] {
            assert_eq!(fleet.valkey.command(&format!("COPY {key}{from} {key}{to} REPLACE")).await, "1");
        }
    };
    copy("", ":dump").await;
    count(&fleet, 30).await;
    assert_eq!(flushed(&fleet).await, 100);
    copy(":dump", "").await;
    assert_eq!(flushed(&fleet).await, 100);
    count(&fleet, 10).await;
    assert_eq!(flushed(&fleet).await, 110);

    let (traffic, mut last) = (Traffic::start(fleet.clients(), 4, PAUSE, view), 110);
    for _ in 0..3 {
        eventually("a flush", async || {
            let total = stored(&fleet).await;
            assert!(total >= last);
            std::mem::replace(&mut last, total) < total
        })
        .await;
        fleet.valkey.command("FLUSHALL").await;
    }
    let sent = traffic.stop().await.0.len();
    assert!((last..=110 + sent).contains(&flushed(&fleet).await));
}

#[tokio::test(flavor = "multi_thread")]
async fn counts_go_to_whichever_of_redis_and_the_database_is_there() {
    let fleet = serving(small_site(&[EVERY_SECOND])).await;
    fleet.relay("redis").cut();
    count(&fleet, 30).await;
    assert_eq!(stored(&fleet).await, 30);

    fleet.relay("database").cut();
    assert_eq!(fleet.origins[0].post(&view(0)).await.status, 503);
    fleet.relay("redis").mend();
    eventually("Redis is in use again", async || fleet.open_breakers("redis").await == 0).await;
    count(&fleet, 30).await;
    fleet.relay("database").mend();
    eventually("the counts arrive", async || stored(&fleet).await == 60).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restored_backup_and_a_later_export_count_each_view_once() {
    for command in ["import", "restore"] {
        let mut fleet = serving(small_site(&[])).await;
        count(&fleet, 10).await;
        assert_eq!(flushed(&fleet).await, 10);
        fleet.origins.clear();
        let backup = fleet.database.copy().await;
        fleet.start(&[]).await;
        count(&fleet, 50).await;
        fleet.site.write("later.jsonl", fleet.site.run(&["export"]).ok());
        fleet.origins.clear();

        fleet.database.restore(&backup).await;
        let mut without_redis = fleet.site.command(&[command, "later.jsonl"]);
        fleet.relay("redis").cut();
        without_redis.env("FACETGATE_REDIS__URL", Valkey::url_through(fleet.relay("redis").address));
        assert!(!without_redis.output().unwrap().status.success());
        fleet.site.run(&[command, "later.jsonl"]).ok();
        assert_eq!(flushed(&fleet).await, 60);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drill_on_a_copy_of_the_database_leaves_production_untouched() {
    let mut fleet =
        serving(small_site(&[EVERY_SECOND, ("search.sweep_seconds", "1"), ("search.fallback_items", "0")])).await;
    fleet.origins.clear();
    let (copy, alias) = (fleet.database.copy().await, fleet.alias().await);
    fleet.start(&[]).await;
    count(&fleet, 10).await;

    let drill = fleet.serve_with(&[("store.url", &copy.url())]).await;
    Traffic::burst(vec![drill.public.clone()], 4, 25, view).await.assert_all(204);
    drill.admin.patch("/admin/items/a1", json!({ "title": "Walrus" })).await.ok();
    eventually("the copy finds its edit", async || ids(&drill, "/en/catalog?q=walrus").await.as_deref() == Some("a1"))
        .await;
    let in_copy = async || copy.sql("SELECT SUM(views) FROM counts").await;
    eventually("the copy has the views until it began, and its own", async || in_copy().await == "35").await;

    assert_eq!((flushed(&fleet).await, fleet.alias().await), (10, alias.clone()));
    assert_eq!(fleet.search.get(&format!("/{alias}/_doc/0")).await.ok().json()["_source"]["title"], "Item a1");
    all_list(&fleet, "/en/catalog?q=walrus", "").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_of_an_sqlite_file_counts_apart_and_one_put_back_in_place_does_not() {
    let valkey = Valkey::start().await;
    let site = small::site().set("redis.url", valkey.url());
    let origin = site.serve().await;
    site.back_up("copy.db").await;
    site.back_up("backup.db").await;
    let drill = site.serve_with(&[("store.url", "sqlite://copy.db")]).await;
    drill.post("/api/count/views/a1").await.ok();
    origin.post("/api/count/uses/a1").await.ok();
    origin.stop().await;

    site.put_back("backup.db");
    assert_eq!([&site.exported("a1")["views"], &site.exported("a1")["uses"]], [0, 1]);
}
