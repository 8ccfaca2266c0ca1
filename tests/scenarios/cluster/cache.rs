//! What the cache's Redis level and its lock spare the database and the search server.

use std::time::{Duration, Instant};

use facetgate_tests::{PATIENCE, Site, Traffic, eventually};
use serde_json::json;

use super::{CARDS, FRESH, PAUSE, all_show, serving, small_site};

const ITEM: &str = "/en/catalog/item/a1";
/// So that every request needs its card.
const NO_PAGES: (&str, &str) = ("cache.page_mb", "0");

/// How many refreshes fit in `time`: a lifetime may be 20% short, and is renewed 10% early.
fn refreshes(time: Duration, ttl: Duration) -> f64 {
    1.0 + time.div_duration_f64(ttl.mul_f64(0.7)).floor()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_requests_for_an_expired_card_cause_one_read_and_none_waits_for_it() {
    const TTL: Duration = Duration::from_secs(6);
    let fleet = serving(small_site(&[NO_PAGES, ("cache.ttl_seconds", "6")])).await;
    let loads = async || fleet.metric("cache_loads_total", &[CARDS]).await;
    let lookups = async |outcome| fleet.metric("cache_lookups_total", &[CARDS, "level=\"local\"", outcome]).await;
    eventually("a card in demand has been refreshed twice, by when any other has expired", async || {
        fleet.origins[0].get("/en/catalog/item/a2").await.ok();
        loads().await >= 2.0
    })
    .await;

    let (started, reads_before) = (Instant::now(), fleet.calls("database").await);
    let stale_before = lookups("outcome=\"stale\"").await;
    Traffic::burst(fleet.clients(), 1000, 1000, |_| ITEM.into()).await.assert_all(200);
    eventually("the card is read", async || loads().await > 2.0).await;
    assert!(lookups("outcome=\"stale\"").await >= stale_before + 3.0);
    assert_eq!(lookups("outcome=\"miss\"").await, 0.0, "only a miss waits");

    let stale = async || lookups("outcome=\"stale\"").await;
    eventually("every origin has picked it up", async || {
        let before = stale().await;
        Traffic::burst(fleet.clients(), 1, 3, |_| ITEM.into()).await.assert_all(200);
        stale().await == before
    })
    .await;
    // A machine that is too busy for Redis's deadline has each origin read for itself.
    let unshared = fleet.metric("backend_errors_total", &[]).await;
    let reads = (fleet.calls("database").await - reads_before) as f64;
    assert!(reads <= refreshes(started.elapsed(), TTL) + unshared, "{reads} reads in {:?}", started.elapsed());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hot_item_costs_redis_a_few_reads_a_lifetime() {
    const TTL: Duration = Duration::from_secs(2);
    let fleet = serving(small_site(&[NO_PAGES, ("cache.ttl_seconds", "2")])).await;
    let (started, traffic) = (Instant::now(), Traffic::start(fleet.clients(), 6, PAUSE / 4, |_| ITEM.into()));
    traffic.more(1500).await;
    eventually("two refreshes", async || fleet.metric("cache_loads_total", &[CARDS]).await >= 2.0).await;
    traffic.stop().await.assert_all(200);

    let reads = fleet.valkey.calls("pttl").await as f64;
    assert!(
        reads > 0.0 && reads <= 3.0 * 4.0 * refreshes(started.elapsed(), TTL),
        "{reads} in {:?}",
        started.elapsed()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_stalls_across_a_write_leaves_no_old_card_behind() {
    // Every request goes to Redis, and every wipe sends the next ones on to the database.
    let fleet = serving(small_site(&[NO_PAGES, ("cache.card_mb", "0")])).await;
    let (stalled, writer) = (&fleet.origins[0], &fleet.origins[1]);
    let traffic = Traffic::start(vec![stalled.public.clone()], 4, Duration::ZERO, |_| ITEM.into());
    for round in 0..8 {
        let title = json!(format!("Title {round}"));
        fleet.valkey.command("FLUSHALL").await;
        stalled.process.signal("STOP");
        writer.admin.patch("/admin/items/a1", json!({ "title": title })).await.ok();
        assert_eq!(writer.json(ITEM).await["title"], title);
        stalled.process.signal("CONT");
        all_show(&fleet, PATIENCE, "a1", "title", title.clone()).await;
        traffic.more(20).await;
        for origin in &fleet.origins {
            assert_eq!(origin.json(ITEM).await["title"], title);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lock_whose_holder_died_holds_up_no_page_and_is_freed_by_its_lease() {
    let fleet = serving(small_site(&[NO_PAGES, ("cache.card_mb", "0")])).await;
    let published = async || {
        fleet.origins[0].get(ITEM).await.ok();
        fleet.valkey.command("KEYS *{card:a1}:????????????????").await
    };
    let mut key = String::new();
    eventually("the card is in Redis", async || {
        key = published().await;
        !key.is_empty()
    })
    .await;

    fleet.valkey.command(&format!("SET {key}:lock dead")).await;
    fleet.valkey.command(&format!("DEL {key}")).await;
    all_show(&fleet, FRESH, "a1", "title", json!("Item a1")).await;
    assert!(fleet.metric("cache_locks_total", &[CARDS, "outcome=\"outwaited\""]).await > 0.0);
    assert_eq!(published().await, "");
    fleet.valkey.command(&format!("PEXPIRE {key}:lock 1")).await;
    eventually("another takes the lock", async || published().await == key).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crawl_in_28_languages_asks_the_search_server_once_for_each_listing() {
    let site = Site::sample(100, 28, 2);
    let fleet = serving(site).await;
    let item = fleet.site.export().into_iter().find(|record| record["id"].is_string()).unwrap();
    let languages: Vec<_> = item["title"].as_object().unwrap().keys().map(|tag| tag.to_lowercase()).collect();
    let colors = fleet.origins[0].json("/en/catalog").await["facets"][3]["values"].take();

    fleet.relay("search").take_sent();
    let pages = 20 * languages.len();
    let page =
        move |n: usize| format!("/{}/catalog/color/{}", languages[n / 20], colors[n % 20]["value"].as_str().unwrap());
    Traffic::burst(fleet.clients(), 2, pages, page).await.assert_all(200);
    let queries = fleet.relay("search").take_sent().matches("\"aggs\":{\"facet_0\"").count();
    assert!(pages == 560 && queries > 0 && queries as f64 <= 0.06 * pages as f64, "{queries} queries");
}
