//! What crawlers send, at a size that a test can afford. `./dev bench faults` runs them in full.

use std::time::Duration;

use facetgate_tests::{BACKENDS, Fleet, Site, SqlSession, Traffic, eventually};
use futures_util::future::join_all;

use super::{CARDS, PAUSE, serving};

const ITEMS: usize = 300;

fn item(number: usize) -> String {
    format!("/{}/catalog/item/t{}", ["en", "de", "fr"][number / ITEMS % 3], 1 + number % ITEMS)
}

async fn sample(settings: &[(&str, u32)]) -> Fleet {
    serving(settings.iter().fold(Site::sample(ITEMS, 3, 1), |site, (key, value)| site.set(key, value))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn when_every_card_expires_at_once_a_stuck_database_fails_no_page_and_gets_few_queries() {
    let fleet = sample(&[("cache.page_mb", 0), ("cache.ttl_seconds", 1)]).await;
    let waiting = async || -> usize {
        let sql = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()
                   AND wait_event_type = 'Lock' AND query LIKE 'SELECT id, record%'";
        fleet.database.sql(sql).await.parse().unwrap()
    };
    let traffic = Traffic::start(fleet.clients(), 12, PAUSE, item);
    let mut lock = SqlSession::open(&fleet.database.url()).await;
    lock.run("BEGIN; LOCK items").await;
    let mut most = 0;
    eventually("every origin has given up several queries", async || {
        most = most.max(waiting().await);
        fleet.metric("backend_errors_total", &["backend=\"database\"", "kind=\"timeout\""]).await >= 3.0 * 6.0
    })
    .await;
    lock.close().await;
    // Six for each origin, and as many that were given up a moment ago.
    assert!((1..=3 * 2 * 6).contains(&most), "{most} queries at once");
    eventually("cards are read again", async || fleet.metric("cache_loads_total", &[CARDS]).await > 100.0).await;
    traffic.stop().await.assert_all(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn urls_for_things_that_do_not_exist_reach_no_backend_and_take_no_memory() {
    let fleet = sample(&[("counters.flush_seconds", 3600)]).await;
    let dead = |n: usize| match n % 4 {
        0 => format!("/en/catalog/item/none{n}"),
        1 => format!("/de/catalog/color/shade{n}"),
        2 => format!("/api/fr/catalog?page={}", n + 100),
        _ => format!("/api/count/views/none{n}"),
    };
    let state = async || {
        let calls = join_all(BACKENDS.map(|backend| fleet.calls(backend))).await;
        (calls, fleet.metric("cache_bytes", &[]).await)
    };
    Traffic::burst(fleet.clients(), 4, 600, dead).await;
    let (before, memory) = (state().await, fleet.origins[0].process.memory("VmRSS"));

    let outcomes = Traffic::burst(vec![fleet.origins[0].public.clone()], 4, 8000, move |n| dead(n + 600)).await;
    outcomes.assert_all(404);
    assert_eq!(state().await, before);
    assert!(fleet.origins[0].process.memory("VmRSS") < memory + (16 << 20));
}

#[tokio::test(flavor = "multi_thread")]
async fn distinct_real_urls_keep_to_the_bounds_and_leave_hot_pages_cached() {
    let fleet = sample(&[("cache.page_mb", 1), ("cache.card_mb", 1)]).await;
    let origin = &fleet.origins[0];
    let hot = |n: usize| ["/en/catalog", "/de/catalog", "/en/catalog/tier/free"][n % 3].to_owned();
    Traffic::burst(vec![origin.public.clone()], 1, 60, hot).await.assert_all(200);

    // More than the cache holds comes between two requests for the same hot page.
    let mixed = move |n: usize| if n.is_multiple_of(100) { hot(n / 100) } else { item(n) };
    let outcomes = Traffic::burst(vec![origin.public.clone()], 2, 3 * ITEMS, mixed).await;
    outcomes.assert_all(200);
    assert!(outcomes.0.iter().all(|outcome| outcome.cached == outcome.number.is_multiple_of(100)));
    let pages = origin.metric("cache_bytes", &["cache=\"page\""]).await;
    assert!(pages > 500_000.0, "the cache holds only {pages} bytes");
    assert!(origin.metric("cache_bytes", &[]).await <= f64::from(2 << 20));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_distinct_searches_fails_no_indexable_page() {
    let fleet = sample(&[("cache.page_mb", 0)]).await;
    let origin = vec![fleet.origins[0].public.clone()];
    let search = |n: usize| format!("/en/catalog?q=templte+layouts+{n}");
    let flood = Traffic::start(origin.clone(), 200, Duration::ZERO, search);
    flood.more(300).await;
    let indexable = |n: usize| if n.is_multiple_of(2) { item(n) } else { format!("/de/catalog?page={}", 2 + n % 10) };
    Traffic::burst(origin, 150, 450, indexable).await.assert_all(200);
    let searches = flood.stop().await;
    assert_eq!(searches.count(200) + searches.count(503), searches.0.len());
}
