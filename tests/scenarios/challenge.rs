//! A guard with no export, as a reverse proxy and as a Worker: crawlers, floods, people and passes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use facetgate_tests::servers::free_address;
use facetgate_tests::{Client, Edge, EdgeOptions, FilterShop, Origin, Reply, Site, run_node};
use futures_util::StreamExt;

use crate::small;

const CONFIG: &str = "[guard]\ndialect = 'woocommerce'\npaths = ['/shop']\nmode = 'enforce'";
pub const DEEP: &str = "/shop/?filter_color=a&filter_size=b";

pub fn site() -> Site {
    Site::new(CONFIG).set("server.trusted_proxies", "127.0.0.1")
}

async fn proxy(site: &Site, shop: &FilterShop) -> Origin {
    site.serve_with(&[("guard.upstream", &shop.url())]).await
}

/// With the variables that a deployment gives it, and no origin.
fn deployed(site: &Site, shop: &FilterShop) -> EdgeOptions {
    let variables = site.run(&["worker-vars", "--deploy"]).ok();
    let key = variables.lines().find_map(|line| line.strip_prefix("PASS_KEY=")).unwrap();
    let options = EdgeOptions { dictionary: Some(site.dictionary()), ..EdgeOptions::default() };
    options.with("GUARD", "true").with("PASS_KEY", key).with("SITE_URL", &shop.url())
}

async fn both(site: &Site, shop: &FilterShop) -> (Origin, Edge) {
    (proxy(site, shop).await, deployed(site, shop).start().await)
}

fn attributes<'a>(html: &'a str, name: &str) -> impl Iterator<Item = String> + use<'a> {
    let values: Vec<_> = html.split(&format!(" {name}=\"")).skip(1).collect();
    values.into_iter().map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"))
}

/// Posts the page's form as it is.
pub async fn submit(gate: &Client, page: &Reply) -> Reply {
    let html = page.text();
    assert_eq!((html.matches("<form method=\"post\"").count(), html.matches("href").count()), (1, 0), "{html}");
    assert_eq!(page.header("cache-control"), "no-store");
    gate.post(&attributes(&html, "action").next().unwrap()).await
}

/// Meets the challenge at `target`, and gives the cookie that its form earns.
pub async fn earn_pass(gate: &Client, target: &str) -> String {
    let granted = submit(gate, &gate.get(target).await).await;
    assert_eq!((granted.status, granted.header("location").trim_start_matches(&gate.url)), (303, target));
    granted.header("set-cookie").split(';').next().unwrap().to_owned()
}

pub async fn browse(gate: &Client, stories: &[&str]) {
    run_node("challenge.mjs", &[&[&*gate.url], stories].concat()).await;
}

pub async fn assert_a_crawl_ends(gate: &Client, shop: &FilterShop) {
    shop.take_requests();
    let (mut seen, mut queue) = (BTreeSet::new(), vec!["/shop/".to_owned()]);
    while let Some(target) = queue.pop() {
        let page = gate.with("referer", &format!("{}/shop/", gate.url)).get(&target).await.text();
        queue.extend(attributes(&page, "href").filter(|link| seen.insert(link.clone())));
        assert!(seen.len() < 400, "the crawl goes on");
    }
    let reached = shop.take_requests();
    assert_eq!(reached.len(), 1 + 6 * 3, "{reached:?}");
    assert!(reached.iter().all(|line| line.matches("filter_").count() < 2 && !line.contains("add-to-cart")));
}

#[tokio::test]
async fn a_crawler_runs_out_of_links_and_only_landing_pages_reach_the_shop() {
    let shop = FilterShop::start().await;
    let (proxy, edge) = both(&site(), &shop).await;
    assert_a_crawl_ends(&proxy, &shop).await;
    assert_a_crawl_ends(&edge, &shop).await;
}

#[tokio::test]
async fn a_person_ticks_six_filters_unchallenged_and_a_pasted_link_opens() {
    let shop = FilterShop::start().await;
    let (proxy, edge) = both(&site(), &shop).await;
    for gate in [&proxy.public, &edge.client] {
        browse(gate, &["ticks", "pastes", "presses"]).await;
    }
    assert!(shop.take_requests().iter().all(|line| line.starts_with("GET") && !line.contains("facetgate")));
}

#[tokio::test]
async fn on_plain_http_a_person_fares_the_same() {
    let (shop, listen) = (FilterShop::start().await, free_address());
    let url = format!("http://shop.test:{}", listen.port());
    let _proxy = proxy(&site().set("site.url", &url).set("server.listen", listen), &shop).await;
    browse(&Client::new(url), &["ticks", "pastes"]).await;
}

#[tokio::test]
async fn a_browser_without_cookies_gets_through_and_none_loops_for_ever() {
    let shop = FilterShop::start().await;
    let proxy = proxy(&site().set("guard.budget", 0), &shop).await;
    browse(&proxy, &["loses-cookies", "gets-no-pass"]).await;
}

/// Forged clicks from changing addresses: a thousand a second if the machine can, for two minutes at most.
async fn flood(gate: &Client) {
    let started = tokio::time::Instant::now();
    let forge = async |number: u32| {
        tokio::time::sleep_until(started + Duration::from_millis(number.into())).await;
        let address = std::net::Ipv4Addr::from(0x0a00_0000 + number).to_string();
        let forger = gate.with("x-forwarded-for", &address).with("cf-connecting-ip", &address);
        let reply = forger.with("sec-fetch-site", "same-origin").get(&format!("{DEEP}&flood={number}")).await;
        assert!([200, 403].contains(&reply.status), "{reply:?}");
    };
    futures_util::stream::iter(0..120_000).for_each_concurrent(16, forge).await;
}

#[tokio::test]
async fn in_a_flood_of_forged_clicks_the_shop_gets_the_budget_and_a_person_notices_nothing() {
    let shop = FilterShop::start().await;
    let (proxy, edge) = both(&site(), &shop).await;
    for gate in [&proxy.public, &edge.client] {
        let started = Instant::now();
        tokio::select! {
            () = flood(gate) => panic!("the flood ended before the person did"),
            () = browse(gate, &["ticks", "pastes", "presses"]) => {}
        }
        let forged = shop.take_requests().iter().filter(|line| line.contains("flood=")).count() as f64;
        assert!(forged > 0.0 && forged <= 5.0 * (started.elapsed().as_secs_f64() + 1.0), "{forged}");
    }
    assert!(proxy.metric("screenings_total", &["over-budget"]).await > 0.0);
}

#[tokio::test]
async fn when_a_crawler_has_used_up_the_plain_forms_a_browser_works_for_its_pass() {
    let shop = FilterShop::start().await;
    let (proxy, edge) = both(&site(), &shop).await;
    for gate in [&proxy.public, &edge.client] {
        let page = gate.get(DEEP).await;
        facetgate_tests::eventually("a form is refused", async || submit(gate, &page).await.status == 429).await;
        browse(gate, &["pastes"]).await;
    }
    assert_eq!(proxy.metric("passes_total", &["work"]).await, 1.0);
}

#[tokio::test]
async fn a_pass_holds_on_every_instance_and_after_a_restart_but_not_on_another_site() {
    let (shop, ours) = (FilterShop::start().await, site());
    let (first, edge) = both(&ours, &shop).await;
    let passes = [earn_pass(&first, DEEP).await, earn_pass(&edge, DEEP).await];
    first.stop().await;
    let ((second, new_edge), other) = (both(&ours, &shop).await, proxy(&site(), &shop).await);
    for pass in passes {
        for (gate, status) in [(&second.public, 200), (&new_edge.client, 200), (&other.public, 403)] {
            let reply = gate.with("cookie", &pass).get(DEEP).await;
            assert_eq!((reply.status, reply.verdict()), (status, "challenge"));
        }
    }
}

#[tokio::test]
async fn instances_with_databases_of_their_own_share_passes_through_a_long_secret_only() {
    let shop = FilterShop::start().await;
    for (key, secret, status) in [("challenge.secret", "x".repeat(32), 200), ("edge.secret", "short".into(), 403)] {
        let (one, two) = (proxy(&site().set(key, &secret), &shop).await, proxy(&site().set(key, &secret), &shop).await);
        assert_eq!(two.with("cookie", &earn_pass(&one, DEEP).await).get(DEEP).await.status, status);
    }
}

#[tokio::test]
async fn listed_addresses_and_signed_in_users_need_no_pass() {
    let shop = FilterShop::start().await;
    let site =
        site().set("guard.budget", 0).set("challenge.allow", "192.0.2.0/24").set("challenge.signed_in", "user_*");
    let (proxy, edge) = both(&site, &shop).await;
    for (gate, address) in [(&proxy.public, "x-forwarded-for"), (&edge.client, "cf-connecting-ip")] {
        assert_eq!(gate.with(address, "192.0.2.9").get(DEEP).await.status, 200);
        assert_eq!(gate.with("cookie", "user_7=x").get(DEEP).await.status, 200);
        assert_eq!(gate.with(address, "192.0.3.9").with("cookie", "a=user_7").get(DEEP).await.status, 403);
    }
    let settings = [("guard.upstream", &*shop.url()), ("server.trusted_proxies", "10.0.0.1")];
    assert_eq!(site.serve_with(&settings).await.with("x-forwarded-for", "192.0.2.9").get(DEEP).await.status, 403);
}

#[tokio::test]
async fn the_data_centres_limiter_holds_where_an_isolate_would_admit() {
    let shop = FilterShop::start().await;
    let options = deployed(&site().set("guard.budget", 1).set("challenge.pass_rate", 1), &shop);
    let edge = EdgeOptions { budget_limit: Some(1), ..options }.start().await;
    let holder = edge.with("cookie", &earn_pass(&edge, DEEP).await);
    // The isolate allows this pass thirty at once, and the limiter three in each of its periods.
    let replies = futures_util::future::join_all((0..30).map(|_| holder.get(DEEP))).await;
    let admitted = replies.iter().filter(|reply| reply.status == 200).count();
    assert!((1..30).contains(&admitted), "{admitted}");
}

#[tokio::test]
async fn a_worker_that_throws_passes_the_request_on() {
    let shop = FilterShop::start().await;
    let (dictionary, outbound) = (Some(site().dictionary()), Some(shop.address));
    let edge = EdgeOptions { dictionary, outbound, is_faulty: true, ..EdgeOptions::default() }.start().await;
    // The first request is answered through a promise, and the later ones at once.
    for _ in 0..2 {
        assert_eq!(edge.with("fault", "yes").get(DEEP).await.status, 200);
        assert_eq!(edge.get(DEEP).await.status, 403);
    }
}

#[test]
fn a_guards_worker_is_routed_on_its_paths_only() {
    let routes = |site: Site| site.run(&["worker-vars", "--routes"]).ok();
    let paths = "/shop/,/shop/sale,/bücher";
    assert_eq!(routes(site().set("guard.paths", paths)), "example.com/b%C3%BCcher*\nexample.com/shop*\n");
    assert_eq!(routes(site().set("guard.paths", "/,/shop")), "example.com/*\n");
    assert_eq!(routes(small::site()), "");
}

#[tokio::test]
async fn a_served_site_can_keep_its_usable_pages_for_people() {
    const SEARCH: &str = "/en/catalog?q=poster";
    let site = small::site().set("challenge.usable", true).set("edge.secret", "ours");
    let origin = site.serve().await;
    for dictionary in [site.dictionary(), b"junk".into()] {
        let edge = EdgeOptions::new(dictionary, &origin.url).with("ORIGIN_SECRET", "ours").start().await;
        // The second time, the origin has the page in its cache.
        for target in [SEARCH, SEARCH, "/en/catalog/color/blue,red", "/en/catalog?sort=newest"] {
            let reply = edge.get(target).await;
            assert_eq!((reply.status, reply.verdict()), (403, "challenge"), "{target}");
            assert_eq!(edge.with("cookie", &earn_pass(&edge, target).await).get(target).await.verdict(), "usable");
            assert_eq!(edge.with("sec-fetch-site", "same-origin").get(target).await.verdict(), "usable");
        }
        for (target, status) in [("/en/catalog", 200), ("/api/en/catalog?q=poster", 200), ("/en/catalog/color/x", 404)]
        {
            assert_eq!(edge.get(target).await.status, status);
        }
    }
}

#[test]
fn a_mistake_in_the_challenges_settings_names_its_key() {
    for (key, value) in [
        ("challenge.secret", "short"),
        ("challenge.pass_rate", "0"),
        ("challenge.pass_hours", "nan"),
        ("challenge.budget", "3"),
        ("challenge.signed_in", "*"),
        ("challenge.allow", "office"),
        ("guard.timeout_seconds", "0"),
    ] {
        site().set(key, value).run(&["explain", "/"]).fails_with(&[key]);
    }
}
