//! The Worker when the origin is slow or down, or when something in between interferes.

use std::time::Duration;

use facetgate_tests::{Balancer, Behaviour, Client, Edge, EdgeOptions, Origin, Site, eventually};
use serde_json::json;

use crate::edge::get_until_cached;
use crate::small;

const DICTIONARY: &str = "/_facetgate/dictionary";
const ITEM: &str = "/en/catalog/item/a1";
const NEW_ITEM: &str = "/en/catalog/item/a7";

/// A site whose item pages the edge keeps for one second.
struct Balanced {
    site: Site,
    origin: Origin,
    balancer: Balancer,
    /// From before any edit.
    asset: Vec<u8>,
}

impl Balanced {
    async fn start() -> Self {
        let site = small::site().set("counters.flush_seconds", 2);
        let origin = site.serve().await;
        Self { balancer: Balancer::before(&origin).await, asset: site.dictionary(), origin, site }
    }

    /// A new isolate, in the same data centre as the earlier ones.
    async fn edge(&self) -> Edge {
        let options = EdgeOptions::new(self.asset.clone(), &self.balancer.url);
        let mut edge = EdgeOptions { cache_folder: Some(self.site.path("cache")), ..options }.start().await;
        edge.client = edge.with("host", "example.com");
        edge
    }

    async fn add_new_item(&self) {
        self.origin.admin.put("/admin/items/a7", small::item("a7", "travel", "purple")).await.ok();
    }
}

async fn get_until_stale(edge: &Client, target: &str) {
    eventually("the page is served stale", async || {
        edge.get(target).await.ok().header("cache-status").contains("stale")
    })
    .await;
}

#[tokio::test]
async fn an_edit_reaches_the_cache_though_the_origin_is_slower_than_a_visitor_waits() {
    let site = Balanced::start().await;
    let edge = site.edge().await;
    get_until_cached(&edge, ITEM).await;
    site.balancer.behave("/", Behaviour::Delay(Duration::from_millis(1400)));
    get_until_stale(&edge, ITEM).await;

    site.origin.admin.patch("/admin/items/a1", json!({ "title": "Renamed" })).await.ok();
    eventually("the edit shows", async || edge.get(ITEM).await.ok().text().contains("Renamed")).await;
}

#[tokio::test]
async fn a_slow_dictionary_costs_no_real_page_and_arrives_in_the_end() {
    let site = Balanced::start().await;
    site.add_new_item().await;
    site.balancer.behave(DICTIONARY, Behaviour::Delay(Duration::from_millis(5500)));
    let edge = site.edge().await;

    edge.get(NEW_ITEM).await.ok();
    edge.get("/en/catalog/color/purple").await.ok();
    eventually("the Worker rejects by itself", async || {
        site.balancer.take_requests();
        assert_eq!(edge.get("/en/catalog/item/a9").await.status, 404);
        site.balancer.take_requests().is_empty()
    })
    .await;
}

#[tokio::test]
async fn a_new_isolate_with_an_old_asset_serves_cached_pages_in_an_outage() {
    let site = Balanced::start().await;
    let old_asset = site.asset.clone();
    site.add_new_item().await;
    // The data centre gets no confirmation to share, as if the last one had run out.
    site.balancer.behave(DICTIONARY, Behaviour::Answer(503));
    let site = Balanced { asset: site.site.dictionary(), ..site };
    let pages = [NEW_ITEM, "/en/catalog/color/purple", "/en/catalog/category/travel?page=2"];
    let first = site.edge().await;
    for target in pages {
        get_until_cached(&first, target).await;
    }
    drop(first);

    site.balancer.behave("/", Behaviour::Answer(530));
    let site = Balanced { asset: old_asset, ..site };
    let second = site.edge().await;
    for target in pages.into_iter().chain(["/en/catalog/item/a7?utm_source=mail"]) {
        assert_eq!(second.get(target).await.status, 200, "{target}");
    }
    assert_eq!(second.get("/en/catalog/item/a9").await.status, 503);
}

#[tokio::test]
async fn an_outage_does_not_bring_a_removed_page_back() {
    let site = Balanced::start().await;
    let edge = site.edge().await;
    get_until_cached(&edge, ITEM).await;
    site.origin.admin.delete("/admin/items/a1").await.ok();
    edge.get("/en/catalog?sort=newest").await.ok();
    assert_eq!(edge.get("/en/catalog/item/a9").await.status, 404);

    // The next page names a newer dictionary, which the Worker cannot get.
    site.balancer.behave(DICTIONARY, Behaviour::Answer(503));
    site.add_new_item().await;
    edge.get("/en/catalog?sort=newest").await.ok();
    site.balancer.behave("/", Behaviour::Answer(530));
    assert_eq!(edge.get(ITEM).await.status, 503);
}

#[tokio::test]
async fn a_balancers_cookie_does_not_stop_caching_and_is_not_shared() {
    let site = Balanced::start().await;
    site.balancer.behave("/", Behaviour::AddHeader("set-cookie", "backend=2"));
    let edge = site.edge().await;
    get_until_cached(&edge, ITEM).await;
    site.balancer.behave("/", Behaviour::Answer(502));
    get_until_stale(&edge, ITEM).await;
    assert_eq!(edge.get(ITEM).await.ok().header("set-cookie"), "");
}

#[tokio::test]
async fn whatever_answers_in_the_origins_place_gives_a_stale_page_or_503() {
    let site = Balanced::start().await;
    let edge = site.edge().await;
    get_until_cached(&edge, ITEM).await;
    for status in [403, 429, 308, 200, 401, 404] {
        site.balancer.behave("/", Behaviour::Answer(status));
        get_until_stale(&edge, ITEM).await;
        assert!(edge.get(ITEM).await.ok().text().contains("Item a1"), "{status}");
        for target in ["/robots.txt", "/en/catalog", "/en/catalog?sort=newest"] {
            assert_eq!(edge.get(target).await.status, 503, "{target} after {status}");
        }
    }
}

#[tokio::test]
async fn an_origin_that_cloudflare_cannot_reach_is_logged() {
    let site = Balanced::start().await;
    site.balancer.behave("/", Behaviour::Answer(530));
    let mut edge = site.edge().await;
    assert_eq!(edge.get(ITEM).await.status, 503);
    edge.process.line_with("Cannot reach the origin: status 530").await;
}

/// Miniflare has no zone cache. A fetch that bypasses it shows by the header that the runtime adds.
#[tokio::test]
async fn requests_to_the_origin_bypass_the_zones_cache() {
    let site = Balanced::start().await;
    site.origin.admin.put("/admin/items/photo.jpg", small::item("photo.jpg", "travel", "red")).await.ok();
    let edge = site.edge().await;
    for target in ["/en/catalog/item/photo.jpg", "/en/catalog?sort=newest"] {
        edge.get(target).await.ok();
        let (_, headers) = site.balancer.take_requests().pop().unwrap();
        assert_eq!(headers.get("cache-control").map(|value| value.as_bytes()), Some(&b"no-cache"[..]), "{target}");
    }
}
