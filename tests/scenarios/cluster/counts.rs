//! Counts in Redis, and their way to the database.

use facetgate_tests::{Fleet, Outcomes, PATIENCE, Traffic, eventually};
use serde_json::json;

use super::{PAUSE, all_show, serving, small_site};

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
