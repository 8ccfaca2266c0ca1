//! Servers and origins that are replaced while visitors keep coming.

use facetgate_tests::servers::{Nginx, Valkey, ValkeyCluster, ValkeySentinels};
use facetgate_tests::{Client, Fleet, Relay, Traffic, eventually};
use futures_util::future::join_all;

use super::counts::{EVERY_SECOND, stored, view};
use super::{PAUSE, serving, small_site};
use crate::small;

fn page(number: usize) -> String {
    let pages = ["", "/item/a1", "/item/a2", "/item/a3", "/item/a4", "/color/red", "?q=item"];
    format!("/en/catalog{}", pages[number % pages.len()])
}

/// Origins that keep nothing themselves, so that every page goes to Redis.
async fn relying_on(redis_url: &str) -> Fleet {
    let mut fleet = Fleet::new(small_site(&[EVERY_SECOND, ("cache.page_mb", "0"), ("cache.card_mb", "0")])).await;
    fleet.site.run(&["import", "catalog.jsonl"]).ok();
    fleet.start(&[("redis.url", redis_url)]).await;
    fleet.indexed().await;
    fleet
}

async fn all_count_in_redis(fleet: &Fleet) {
    for origin in &fleet.origins {
        let in_redis = async || origin.metric("counts_total", &["place=\"redis\""]).await;
        let before = in_redis().await;
        eventually("Redis takes this origin's counts", async || in_redis().await > before).await;
    }
}

async fn lose(fleet: &Fleet, primary: impl AsyncFnOnce()) {
    let pages = Traffic::start(fleet.clients(), 3, PAUSE, page);
    let counts = Traffic::start(fleet.clients(), 1, PAUSE, view);
    all_count_in_redis(fleet).await;
    eventually("a flush", async || stored(fleet).await > 0).await;
    primary().await;
    counts.more(6).await;
    all_count_in_redis(fleet).await;
    let shared = async || fleet.metric("cache_lookups_total", &["level=\"redis\"", "outcome=\"hit\""]).await;
    let before = shared().await;
    eventually("cards are shared again", async || shared().await > before + 20.0).await;

    pages.stop().await.assert_all(200);
    let counts = counts.stop().await;
    // The replica may lack the last few.
    eventually("the counts are flushed", async || stored(fleet).await + 5 >= counts.count(204)).await;
    assert!(stored(fleet).await <= counts.0.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sentinel_failover_fails_no_page() {
    let mut redis = ValkeySentinels::start().await;
    let fleet = relying_on(&redis.url()).await;
    lose(&fleet, async || {
        redis.sentinels[0].kill();
        redis.primary.kill();
    })
    .await;
    assert!(redis.replica.is_primary().await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_planned_sentinel_failover_loses_no_acknowledged_count() {
    let redis = ValkeySentinels::start().await;
    let fleet = relying_on(&redis.url()).await;
    let counts = Traffic::start(fleet.clients(), 3, PAUSE, view);
    all_count_in_redis(&fleet).await;
    redis.sentinels[0].command("SENTINEL FAILOVER main").await;
    eventually("the former primary has dropped its own writes", async || {
        redis.primary.command("INFO replication").await.contains("master_link_status:up")
    })
    .await;
    all_count_in_redis(&fleet).await;

    let counts = counts.stop().await;
    eventually("every count is stored", async || stored(&fleet).await >= counts.count(204)).await;
    assert!(stored(&fleet).await <= counts.0.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_loss_of_a_cluster_primary_fails_no_page() {
    let mut redis = ValkeyCluster::start().await;
    let fleet = relying_on(&redis.url()).await;
    let has_counts = async |node: &Valkey| node.is_primary().await && !node.command("KEYS *{counts}").await.is_empty();
    lose(&fleet, async || {
        let holder = join_all(redis.nodes.iter().map(has_counts)).await.iter().position(|has| *has);
        redis.nodes[holder.unwrap()].kill();
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_fails_no_request() {
    let mut fleet = serving(small_site(&[])).await;
    // They stand for the fixed addresses that the origins would have.
    let mut addresses = join_all(fleet.origins.iter().map(|origin| Relay::to(origin.address()))).await;
    let balancer = Nginx::balancer(&Vec::from_iter(addresses.iter().map(|relay| relay.address))).await;
    let site = Client::new(format!("http://{}", balancer.address));
    let traffic = Traffic::start(vec![site], 6, PAUSE, page);
    for address in &mut addresses {
        traffic.more(50).await;
        fleet.origins.remove(0).stop().await;
        fleet.origins.push(fleet.serve_with(&[]).await);
        address.move_to(fleet.origins[2].address());
    }
    traffic.more(50).await;
    traffic.stop().await.assert_all(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_that_changes_the_url_rules_neither_loops_nor_loses_a_page() {
    let mut fleet = serving(small_site(&[])).await;
    let (site, facets) = small::CONFIG.split_once("[[facet]]").unwrap();
    let (category, color) = facets.split_once("[[facet]]").unwrap();
    let site = site.replace("\"de\"]", "\"de\", \"fr\"]").replace("page_size = 2", "page_size = 1");
    fleet.site.write(
        "facetgate.toml",
        format!("[site]\nurl = \"https://example.com\"{site}[[facet]]{color}[[facet]]{category}"),
    );
    let (old, new) = ("/en/catalog/category/business/color/red", "/en/catalog/color/red/category/business");

    for renewed in 1..=3 {
        fleet.origins.remove(0).stop().await;
        fleet.origins.push(fleet.serve_with(&[]).await);
        // The first of the new ones gives the others a moment to notice it. A busy machine may need longer.
        fleet.indexed().await;
        for (position, origin) in fleet.origins.iter().enumerate() {
            let is_new = position + renewed >= 3;
            let reply = origin.get(old).await;
            assert_eq!((reply.status, reply.header("location")), if is_new { (301, new) } else { (200, "") });
            origin.get(new).await.ok();
            for only_new in ["/fr/catalog", "/en/catalog?page=6"] {
                assert_eq!(origin.get(only_new).await.status, if is_new { 200 } else { 503 }, "{only_new}");
            }
        }
    }
    assert_eq!(fleet.origins[0].get("/it/catalog").await.status, 404);
}
