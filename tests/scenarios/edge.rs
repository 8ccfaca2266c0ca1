//! The Worker: what it turns away, what it forwards, and what it does when it cannot be sure.

use std::time::Duration;

use facetgate_tests::{Client, Edge, EdgeOptions, Origin, Relay, Site, eventually, within};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::small;

const CONFIRMATION: &str = "GET /_facetgate/dictionary";
/// Two seconds to reach the origin, and thirty more to reach the edge.
const FRESHNESS: Duration = Duration::from_secs(32);

struct Funnel {
    site: Site,
    origin: Origin,
    /// Between the Worker and the origin.
    relay: Relay,
}

impl Funnel {
    async fn of(site: Site) -> Self {
        let origin = site.serve().await;
        Self { relay: Relay::to(origin.address()).await, origin, site }
    }

    fn options(&self) -> EdgeOptions {
        EdgeOptions::new(self.site.dictionary(), &self.relay.url())
    }

    async fn edge(&self) -> Edge {
        self.options().start().await
    }

    /// What has reached the origin since the last call, but for confirmations.
    fn forwarded(&self) -> Vec<String> {
        self.relay.take_requests().into_iter().filter(|request| request != CONFIRMATION).collect()
    }
}

pub async fn get_until_cached(edge: &Client, target: &str) {
    eventually("the edge has cached the page", async || {
        edge.get(target).await.ok().header("cache-status").contains("facetgate-edge; hit")
    })
    .await;
}

#[tokio::test]
async fn ten_thousand_dead_urls_cost_the_origin_only_confirmations() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    let dead = |n: usize| match n % 5 {
        0 => format!("/en/catalog/color/shade-{n}"),
        1 => format!("/de/catalog/item/x{n}"),
        2 => format!("/en/catalog/color/red?page={}", n + 3),
        3 => format!("/api/en/catalog/category/travel/color/red?q={n}"),
        _ => format!("/wp-admin/{n}.php"),
    };
    let started = std::time::Instant::now();
    stream::iter(0..10_000).for_each_concurrent(32, async |n| assert_eq!(edge.get(&dead(n)).await.status, 404)).await;

    let requests = funnel.relay.take_requests();
    assert!(requests.iter().all(|request| request == CONFIRMATION), "{requests:?}");
    assert!(requests.len() as u64 <= 2 + started.elapsed().as_secs() / 15, "{} confirmations", requests.len());
}

#[tokio::test]
async fn concurrent_requests_to_a_cold_worker_all_succeed() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    let cases = [
        ("/en/catalog/color/red", 200),
        ("/en/catalog/color/purple", 404),
        ("/en/catalog/", 301),
        ("/en/catalog?sort=newest", 200),
    ];
    join_all(
        cases
            .iter()
            .cycle()
            .take(200)
            .map(async |(target, status)| assert_eq!(edge.get(target).await.status, *status, "{target}")),
    )
    .await;
}

#[tokio::test]
async fn changes_reach_the_edge_in_time_with_no_deploy() {
    let funnel = Funnel::of(small::site()).await;
    let (asked_for_new, asked_for_changed) = (funnel.edge().await, funnel.edge().await);
    assert_eq!(asked_for_new.get("/en/catalog/item/a7").await.status, 404);
    get_until_cached(&asked_for_changed, "/en/catalog/item/a1").await;

    funnel.origin.admin.put("/admin/items/a7", small::item("a7", "travel", "purple")).await.ok();
    funnel.origin.admin.patch("/admin/items/a1", json!({ "title": "Renamed" })).await.ok();
    tokio::join!(
        within(FRESHNESS, "the new item is reachable", async || asked_for_new.get("/en/catalog/item/a7").await.status
            == 200),
        within(FRESHNESS, "the cached page shows the edit", async || asked_for_changed
            .get("/en/catalog/item/a1")
            .await
            .text()
            .contains("Renamed")),
    );
    asked_for_new.get("/en/catalog/color/purple").await.ok();
}

#[tokio::test]
async fn the_links_on_a_new_page_work_at_once() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    assert_eq!(edge.get("/en/catalog/item/a0").await.status, 404);

    funnel.origin.admin.put("/admin/items/a0", small::item("a0", "travel", "purple")).await.ok();
    assert!(edge.get("/en/catalog").await.text().contains("/en/catalog/item/a0"));
    edge.get("/en/catalog/item/a0").await.ok();
}

#[tokio::test]
async fn an_old_asset_rejects_nothing_until_the_origin_has_spoken() {
    let funnel = Funnel::of(small::site()).await;
    let deployed = funnel.options();
    funnel.origin.admin.put("/admin/items/a7", small::item("a7", "travel", "purple")).await.ok();
    funnel.relay.cut();
    let edge = deployed.start().await;

    for target in [
        "/en/catalog/item/a7",
        "/en/catalog/color/purple",
        "/en/catalog/item/a1",
        "/en/catalog/",
        "/en/catalog?sort=newest",
    ] {
        let reply = edge.get(target).await;
        assert_eq!((reply.status, reply.header("cache-control")), (503, "no-store"), "{target}");
        assert_ne!(reply.header("retry-after"), "");
    }
    funnel.relay.mend();
    eventually("the new item is served", async || {
        let status = edge.get("/en/catalog/item/a7").await.status;
        assert_ne!(status, 404);
        status == 200
    })
    .await;
}

#[tokio::test]
async fn a_404_from_something_other_than_the_origin_is_not_passed_on() {
    let funnel = Funnel::of(small::site()).await;
    let edge = EdgeOptions::new(funnel.site.dictionary(), &funnel.origin.admin.url).start().await;
    for target in ["/en/catalog", "/en/catalog?sort=newest", "/en/catalog/item/a9"] {
        assert_eq!(edge.get(target).await.status, 503, "{target}");
    }
}

#[tokio::test]
async fn a_worker_with_a_damaged_or_missing_asset_serves_every_real_page() {
    let funnel = Funnel::of(small::site()).await;
    let mut damaged = funnel.site.dictionary();
    *damaged.last_mut().unwrap() ^= 1;
    for dictionary in [Some(damaged), None] {
        let edge = EdgeOptions { dictionary, ..funnel.options() }.start().await;
        assert_eq!(edge.get("/_facetgate/dictionary").await.status, 404);
        for (target, status) in
            [("/en/catalog/item/a6", 200), ("/en/catalog/color/red?page=2", 200), ("/en/catalog/color/purple", 404)]
        {
            assert_eq!(edge.get(target).await.status, status, "{target}");
        }
    }
}

#[tokio::test]
async fn the_dictionary_cannot_be_downloaded() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    for target in [
        "/dictionary.bin",
        "/_facetgate/dictionary",
        "/_facetgate/dictionary?x",
        "/_facetgate/dictionary/confirmed",
        "/_facetgate/assets/../dictionary",
        "/_facetgate/assets/..%2Fdictionary",
    ] {
        let reply = edge.get(target).await;
        assert!(reply.status == 404 && !reply.text().contains("FCTGDICT"), "{target}");
    }
}

#[tokio::test]
async fn a_second_isolate_confirms_through_the_data_centres_cache() {
    let funnel = Funnel::of(small::site()).await;
    let old_asset = funnel.site.dictionary();
    funnel.origin.admin.put("/admin/items/a7", small::item("a7", "travel", "purple")).await.ok();
    let isolate = || {
        EdgeOptions {
            cache_folder: Some(funnel.site.path("cache")),
            ..EdgeOptions::new(old_asset.clone(), &funnel.relay.url())
        }
        .start()
    };

    let first = isolate().await;
    assert_eq!(first.with("host", "example.com").get("/en/catalog/item/a9").await.status, 404);
    eventually("the cache has had time to store a later entry too", async || {
        first.with("host", "example.com").get("/en/catalog/item/a7").await.header("cache-status").contains("edge; hit")
    })
    .await;
    drop(first);

    funnel.relay.cut();
    let second = isolate().await;
    let second = second.with("host", "example.com");
    assert_eq!(second.get("/en/catalog/item/a9").await.status, 404);
    assert_eq!(second.get("/en/catalog/item/a7").await.status, 200);
}

#[tokio::test]
async fn indexable_pages_and_assets_are_cached_under_their_canonical_url() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    let page = edge.get("/en/catalog/color/red?utm_source=mail").await.ok();
    let style = page.text().split('"').find(|part| part.ends_with("style.css")).unwrap().to_owned();
    for target in ["/en/catalog/color/red", &style] {
        get_until_cached(&edge, target).await;
    }
    funnel.forwarded();

    assert_eq!(edge.get("/en/catalog/color/%72ed?utm_source=other").await.bytes, page.bytes);
    assert_eq!(edge.with("if-none-match", page.header("etag")).get("/en/catalog/color/red").await.status, 304);
    assert!(edge.get(&style).await.header("cache-control").contains("immutable"));
    for _ in 0..2 {
        let usable = edge.verbatim().with("accept-encoding", "zstd, gzip").get("/en/catalog?sort=newest").await.ok();
        assert_eq!(usable.header("content-encoding"), "gzip");
    }
    assert_eq!(funnel.forwarded(), ["GET /en/catalog?sort=newest"; 2]);
}

#[tokio::test]
async fn a_visitor_who_asked_for_no_compression_gets_none_though_the_platform_asks_for_it() {
    let funnel = Funnel::of(small::site()).await;
    let edge = funnel.edge().await;
    let curl = edge.verbatim();
    for target in ["/en/catalog/color/red", "/en/catalog/color/red", "/en/catalog?sort=newest"] {
        let page = curl.get(target).await.ok();
        assert_eq!(page.header("content-encoding"), "", "{target}");
        assert!(page.text().contains("Item a1"), "{target}");
    }
}

#[tokio::test]
async fn only_the_worker_with_the_secret_gets_through() {
    let funnel = Funnel::of(small::site().set("edge.secret", "the-right-secret")).await;
    assert_eq!(funnel.origin.get("/en/catalog").await.status, 403);
    let edge = funnel.options().with("ORIGIN_SECRET", "the-right-secret").start().await;
    let reply = edge
        .with("facetgate-secret", "a-guess")
        .with("facetgate-client", "a-forgery")
        .get("/en/catalog?sort=newest")
        .await
        .ok();
    assert!(!format!("{reply:?}{}", reply.text()).contains("the-right-secret"));
    assert!(!funnel.relay.take_sent().contains("a-forgery"));

    let mut misconfigured = funnel.options().with("ORIGIN_SECRET", "the-wrong-secret").start().await;
    for target in ["/en/catalog", "/en/catalog?sort=newest", "/en/catalog/item/a9"] {
        let reply = misconfigured.get(target).await;
        assert_eq!((reply.status, reply.header("cache-control")), (503, "no-store"), "{target}");
    }
    misconfigured.process.line_with("ORIGIN_SECRET must equal edge.secret").await;
    let logs =
        misconfigured.process.log() + &funnel.origin.process.log() + &funnel.origin.admin.get("/metrics").await.text();
    assert!(
        logs.contains("wrong secret") && !logs.contains("the-right-secret") && !logs.contains("the-wrong-secret"),
        "{logs}"
    );
}

#[tokio::test]
async fn a_page_is_never_stored_under_the_key_of_another() {
    let funnel = Funnel::of(small::site()).await;
    let without_color = &small::CONFIG[..small::CONFIG.rfind("[[facet]]").unwrap()];
    funnel.site.write("facetgate.toml", format!("[site]\nurl = \"https://example.com\"\n{without_color}"));
    let restarted = funnel.site.serve().await;
    eventually("the old instance knows of the new one", async || {
        funnel.origin.get("/en/catalog?color=blue").await.status == 200
    })
    .await;

    // The Worker has the new rules, in which `color` means nothing, but reaches the old instance.
    let edge = funnel.edge().await;
    edge.get("/en/catalog?color=blue").await.ok();
    get_until_cached(&edge, "/en/catalog").await;
    let page = edge.get("/en/catalog").await.text();
    assert!(page.contains("Item a1") && !page.contains("Item a4"), "{page}");
    drop(restarted);
}

#[tokio::test]
async fn a_redirect_that_only_the_origin_knows_keeps_the_visitors_parameters() {
    let funnel = Funnel::of(small::site()).await;
    let deployed = funnel.options();
    funnel.site.import(&[json!({ "facet": "color", "value": "blue", "slug": "azure" })]).ok();
    eventually("the origin has the new slug", async || funnel.origin.get("/en/catalog/color/blue").await.status == 301)
        .await;
    let reply = deployed.start().await.get("/en/catalog/color/blue?utm_source=mail").await;
    assert_eq!((reply.status, reply.header("location")), (301, "/en/catalog/color/azure?utm_source=mail"));
}
