//! No endless URL space reaches the origin unlimited, and no real page is limited.

use facetgate_tests::{Balancer, Behaviour, Client, Edge, EdgeOptions, Origin, Reply, Site};
use futures_util::future::join_all;
use reqwest::Method;

use crate::small;

const LIMIT: u32 = 5;
const FLOOD: usize = 40;

async fn limited(site: &Site) -> (Origin, Balancer, Edge) {
    let origin = site.serve().await;
    let balancer = Balancer::before(&origin).await;
    let edge = EdgeOptions { limit: Some(LIMIT), ..EdgeOptions::new(site.dictionary(), &balancer.url) }.start().await;
    (origin, balancer, edge)
}

/// Asks for each of `spaces` with many numbers in place of `{}`, as a new client each time.
async fn assert_limited(edge: &Client, balancer: &Balancer, spaces: &[(Method, &str)]) {
    for (number, (method, space)) in spaces.iter().enumerate() {
        let client = edge.with("cf-connecting-ip", &format!("203.0.113.{number}"));
        for n in 10..10 + FLOOD {
            Reply::to(client.request(method.clone(), &space.replace("{}", &n.to_string()))).await.unwrap();
        }
        // The limiter may begin a new window during the flood.
        let reached = balancer.take_requests().len();
        assert!(reached <= 2 * (LIMIT as usize + 1), "{reached} of {method} {space} reached the origin");
    }
}

#[tokio::test]
async fn the_rate_limit_is_for_each_client_and_never_for_indexable_pages() {
    let (_origin, _balancer, edge) = limited(&small::site()).await;
    let [crawler, poster, person] =
        ["203.0.113.1", "203.0.113.2", "203.0.113.3"].map(|address| edge.with("cf-connecting-ip", address));

    // Eleven, since a new window may begin among them.
    let searches = join_all((0..11).map(|_| crawler.get("/en/catalog?q=item"))).await;
    let limited = searches.iter().find(|reply| reply.status == 429).unwrap();
    assert_eq!((limited.header("retry-after"), limited.header("cache-control")), ("60", "no-store"));
    assert!(
        join_all((0..11).map(|_| poster.post("/api/count/views/a1"))).await.iter().any(|reply| reply.status == 429)
    );

    for _ in 0..11 {
        crawler.get("/en/catalog/item/a2").await.ok();
    }
    person.get("/en/catalog?q=item").await.ok();
    assert_eq!(person.post("/api/count/views/a1").await.status, 204);
}

#[tokio::test]
async fn endless_url_spaces_are_judged_or_limited() {
    let (_origin, balancer, edge) = limited(&small::site()).await;
    let spaces = [
        (Method::GET, "/sitemap-{}.xml"),
        (Method::GET, "/sitemap-0{}.xml"),
        (Method::GET, "/_facetgate/assets/1/{}.css"),
        (Method::GET, "/_facetgate/assets/{}/style.css"),
        (Method::GET, "/_facetgate/assets/cover/0000{}-1.svg"),
        (Method::GET, "/_facetgate/find/en/catalog?x={}"),
        (Method::GET, "/api/count/views/{}"),
        (Method::POST, "/api/count/views/{}"),
        (Method::POST, "/en/catalog/color/red?x={}"),
        (Method::POST, "/robots.txt?x={}"),
        (Method::DELETE, "/en/catalog/?x={}"),
    ];
    assert_limited(&edge, &balancer, &spaces).await;

    let refused = edge.post("/en/catalog").await;
    assert_eq!((refused.status, refused.header("allow")), (405, "GET, HEAD"));
    assert_eq!(balancer.take_requests().len(), 0);
}

#[tokio::test]
async fn a_client_over_its_limits_still_gets_what_a_crawler_needs() {
    let (origin, _balancer, edge) = limited(&small::site()).await;
    let page = origin.get("/en/catalog").await.text();
    let style = page.split('"').find(|part| part.ends_with("style.css")).unwrap();
    join_all((0..FLOOD).map(|_| edge.get("/en/catalog?q=item"))).await;
    crate::edge::get_until_cached(&edge, style).await;
    join_all((0..FLOOD).map(async |n| edge.get(&format!("/sitemap-{n}9.xml")).await)).await;

    for target in ["/robots.txt", "/sitemap.xml", "/sitemap-1.xml", "/en/catalog", "/de/catalog/item/a3", style] {
        assert_eq!(edge.get(target).await.status, 200, "{target}");
    }
}

#[tokio::test]
async fn what_is_forwarded_for_want_of_a_confirmation_is_limited() {
    let (_origin, balancer, edge) = limited(&small::site()).await;
    balancer.behave("/_facetgate/dictionary", Behaviour::Answer(503));
    let spaces = [
        (Method::GET, "/en/catalog/item/x{}"),
        (Method::GET, "/en/catalog/color/shade-{}?sort=newest"),
        (Method::GET, "/en/catalog/?x={}"),
        (Method::GET, "/?x={}"),
        (Method::POST, "/en/catalog?x={}"),
    ];
    assert_limited(&edge, &balancer, &spaces).await;
    edge.with("cf-connecting-ip", "203.0.113.0").get("/en/catalog/item/a1").await.ok();
}

#[tokio::test]
async fn where_only_the_origin_can_judge_dead_urls_count_against_the_limit_and_real_pages_do_not() {
    let site = small::site().set("edge.dictionary_kb", 1);
    let (_origin, balancer, trimmed) = limited(&site).await;
    let blind = EdgeOptions { dictionary: None, limit: Some(LIMIT), ..EdgeOptions::new(Vec::new(), &balancer.url) };
    balancer.behave("/_facetgate/dictionary", Behaviour::Answer(503));

    for edge in [trimmed, blind.start().await] {
        for root in ["/en", "/de", "/api/en", "/api/de"] {
            for item in 1..=6 {
                edge.get(&format!("{root}/catalog/item/a{item}")).await.ok();
            }
        }
        balancer.take_requests();
        let spaces = ["/en/catalog/item/x{}", "/en/catalog/color/red?page={}", "/en/catalog/item/x{}/"];
        assert_limited(&edge, &balancer, &spaces.map(|space| (Method::GET, space))).await;
    }
}
