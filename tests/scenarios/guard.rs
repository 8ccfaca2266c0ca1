//! The gate in front of somebody else's site, with an export: as a Worker, as a proxy and behind nginx.

use std::net::SocketAddr;

use facetgate_tests::servers::{Behind, Front};
use facetgate_tests::{Client, EdgeOptions, Relay, Reply, Shop, Site, eventually};
use reqwest::Method;
use serde_json::json;

use crate::{challenge, small};

const CONFIG: &str = r#"
max_filters = 3

[guard]
dialect = "woocommerce"
paths = ["/shop"]
open_filters = 3

[[facet]]
name = "category"
param = "kind"
complete = true

[[facet]]
name = "color"
max_values = 2
complete = true
"#;

const EMPTY: &str = "/shop/?filter_kind=travel&filter_color=red";
const UNKNOWN: &str = "/shop/?filter_color=mauve";
const TOO_DEEP: &str = "/shop/?filter_color=red,green,blue";

pub fn site(mode: &str) -> Site {
    Site::new(CONFIG).set("guard.mode", mode).with_records(&small::records())
}

fn dead() -> [(String, &'static str, u16); 4] {
    let long = format!("/shop/?s={}", "x".repeat(8200));
    [
        (EMPTY.into(), "empty", 404),
        (UNKNOWN.into(), "unknown", 404),
        (TOO_DEEP.into(), "too-deep", 404),
        (long, "too-long", 414),
    ]
}

fn worker(dictionary: Vec<u8>, shop: &Shop) -> EdgeOptions {
    EdgeOptions { dictionary: Some(dictionary), ..EdgeOptions::default() }.with("SITE_URL", &shop.url())
}

async fn assert_turns_dead_urls_away(gate: &Client, shop: &Shop) {
    for (target, verdict, status) in dead() {
        let reply = gate.get(&target).await;
        assert_eq!((reply.status, reply.verdict(), reply.header("cache-control")), (status, verdict, "no-store"));
        assert!(reply.text().contains("<form method=\"post\""), "{target}");
    }
    assert_eq!(shop.take_arrivals().len(), 0);
}

async fn assert_lets_people_through(gate: &Client, shop: &Shop) {
    let holder = gate.with("cookie", &challenge::earn_pass(gate, TOO_DEEP).await);
    for person in [holder, gate.with("sec-fetch-site", "same-origin")] {
        for (target, verdict, status) in dead() {
            let reply = person.get(&target).await;
            assert_eq!((reply.status, reply.verdict()), (if status == 414 { 414 } else { 200 }, verdict));
        }
        assert_eq!(shop.take_arrivals().len(), 3);
    }
}

/// Asserts that the request arrives as it was sent, and that the answer is the shop's own. Returns the verdict.
async fn passed(gate: &Client, shop: &Shop, method: Method, target: &str) -> String {
    let body: Vec<u8> = if method.is_safe() { Vec::new() } else { (0..=255).cycle().take(300_000).collect() };
    let send = async |client: &Client| {
        let client = client.with("cookie", "cart=a%20b; x=1").with("accept-encoding", "gzip");
        Reply::to(client.request(method.clone(), target).body(body.clone())).await.unwrap()
    };
    let (reply, direct) = (send(gate).await, send(&Client::new(shop.url())).await);

    let [arrival, _] = shop.take_arrivals().try_into().unwrap_or_else(|_| panic!("{method} {target}: {reply:?}"));
    assert_eq!(arrival.line, format!("{method} {target}"));
    assert!(arrival.body == body, "{method} {target}");
    assert_eq!((arrival.header("cookie"), arrival.header("facetgate-secret")), (Some("cart=a%20b; x=1"), None));
    assert_eq!((reply.status, &reply.bytes), (direct.status, &direct.bytes), "{method} {target}");
    for name in ["set-cookie", "cache-control", "location", "content-encoding"] {
        assert_eq!(reply.headers.get_all(name), direct.headers.get_all(name), "{name} of {method} {target}");
    }
    reply.verdict().to_owned()
}

async fn assert_passes_all_else(gate: &Client, shop: &Shop) {
    let live = "/shop/?filter_color=Rot%2Cblue&query_type_color=or&filter_brand=17&utm=%zz&&s=a+b";
    let others = ["/", "/robots.txt", "/blog?filter_color=mauve", "/moved", "/private", "/same", "/packed"];
    for target in [live, live].into_iter().chain(others) {
        assert_eq!(passed(gate, shop, Method::GET, target).await, "pass");
    }
    for (method, target) in [(Method::HEAD, live), (Method::POST, EMPTY), (Method::PUT, "/api/count/views/a1")] {
        assert_eq!(passed(gate, shop, method, target).await, "pass");
    }
}

async fn assert_only_reports(gate: &Client, shop: &Shop) {
    for (target, verdict, _) in dead() {
        assert_eq!(passed(gate, shop, Method::GET, &target).await, verdict);
    }
}

async fn assert_enforces_only_the_caps(gate: &Client, shop: &Shop) {
    assert_eq!(gate.get(TOO_DEEP).await.status, 404);
    for target in [EMPTY, UNKNOWN] {
        assert_eq!(passed(gate, shop, Method::GET, target).await, "pass");
    }
}

#[tokio::test]
async fn a_worker_with_only_its_asset_guards_the_site_at_its_own_address() {
    let shop = Shop::start().await;
    let dictionary = Some(site("enforce").dictionary());
    let options = EdgeOptions { dictionary, outbound: Some(shop.address), limit: Some(1), ..EdgeOptions::default() };
    let edge = options.with("ORIGIN_SECRET", "ours").start().await;
    assert_turns_dead_urls_away(&edge, &shop).await;
    assert_lets_people_through(&edge, &shop).await;
    assert_passes_all_else(&edge, &shop).await;
}

#[tokio::test]
async fn the_proxy_guards_the_site_and_in_shadow_mode_only_reports() {
    let shop = Shop::start().await;
    let site = site("enforce").set("guard.upstream", shop.url()).set("edge.secret", "ours");
    let proxy = site.serve().await;
    assert_turns_dead_urls_away(&proxy, &shop).await;
    assert_lets_people_through(&proxy, &shop).await;
    assert_passes_all_else(&proxy.with("facetgate-secret", "ours"), &shop).await;

    let shadow = site.serve_with(&[("guard.mode", "shadow")]).await;
    assert_only_reports(&shadow, &shop).await;
    assert!(!shadow.process.log().contains("filter_"));
}

#[tokio::test]
async fn in_shadow_mode_the_worker_only_reports() {
    let shop = Shop::start().await;
    let edge = worker(site("shadow").dictionary(), &shop).start().await;
    assert_only_reports(&edge, &shop).await;
    assert!(!edge.process.log().contains("filter_"));
}

#[tokio::test]
async fn a_worker_does_without_an_origin_that_hangs_or_is_gone() {
    let (shop, site) = (Shop::start().await, site("enforce"));
    let origin = Relay::to(shop.address).await;
    origin.hang();
    let edge = worker(site.dictionary(), &shop).with("ORIGIN_URL", &origin.url()).start().await;
    assert_passes_all_else(&edge, &shop).await;
    origin.cut();
    assert_turns_dead_urls_away(&edge, &shop).await;
}

#[tokio::test]
async fn with_an_old_export_the_worker_enforces_only_the_caps() {
    let shop = Shop::start().await;
    let edge = worker(site("enforce").set("guard.max_age_hours", 0).dictionary(), &shop).start().await;
    assert_enforces_only_the_caps(&edge, &shop).await;
}

#[tokio::test]
async fn a_running_origin_overrules_the_asset() {
    let (shop, site) = (Shop::start().await, site("enforce").set("edge.secret", "ours"));
    let asset = site.dictionary();
    site.import(&[small::item("a7", "travel", "mauve")]).ok();
    let origin = site.serve().await;
    let edge = worker(asset, &shop).with("ORIGIN_URL", &origin.url).with("ORIGIN_SECRET", "ours").start().await;
    assert_eq!(passed(&edge, &shop, Method::GET, UNKNOWN).await, "pass");
    assert_eq!(edge.get(EMPTY).await.status, 404);
    assert_passes_all_else(&edge, &shop).await;
}

#[tokio::test]
async fn an_import_that_changes_nothing_still_renews_a_guards_dictionary() {
    let (guarded, served) = (site("enforce"), small::site());
    let (origin, unchanged) = (guarded.serve().await, served.dictionary());
    let etag = async || origin.get("/_facetgate/dictionary").await.header("facetgate-dictionary").to_owned();
    let before = etag().await;
    eventually("the dictionary has a later import", async || {
        guarded.import(&small::records()).ok();
        etag().await != before
    })
    .await;
    served.import(&small::records()).ok();
    assert_eq!(served.dictionary(), unchanged);
}

#[tokio::test]
async fn a_worker_that_cannot_use_its_dictionary_passes() {
    let (shop, site) = (Shop::start().await, site("enforce"));
    let (origin, gone) = (site.serve().await, Relay::to(shop.address).await);
    gone.cut();
    for options in [
        worker(b"junk".into(), &shop),
        worker(b"junk".into(), &shop).with("ORIGIN_URL", &origin.url),
        worker(b"junk".into(), &shop).with("ORIGIN_URL", &gone.url()).with("GUARD", "true"),
        worker(site.dictionary()[..100].into(), &shop).with("ORIGIN_URL", &gone.url()),
    ] {
        let edge = options.start().await;
        assert_eq!(passed(&edge, &shop, Method::POST, "/checkout").await, "pass");
        assert_eq!(passed(&edge, &shop, Method::GET, "/shop/").await, "pass");
    }
}

#[tokio::test]
async fn a_served_site_passes_another_applications_paths_for_every_method() {
    let (shop, site) = (Shop::start().await, small::site().set("site.pass", "/checkout").set("edge.secret", "ours"));
    let origin = site.serve().await;
    for dictionary in [site.dictionary(), b"junk".into()] {
        let edge =
            worker(dictionary, &shop).with("ORIGIN_URL", &origin.url).with("ORIGIN_SECRET", "ours").start().await;
        for method in
            [Method::POST, Method::GET, Method::HEAD, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS]
        {
            assert_eq!(passed(&edge, &shop, method, "/checkout/pay?step=2").await, "pass");
        }
        assert_eq!(edge.get("/checkouts").await.status, 404);
        assert_eq!(edge.get("/en/catalog").await.verdict(), "indexable");
    }
}

#[tokio::test]
async fn a_path_passes_however_the_url_or_the_configuration_spells_it() {
    let shop = Shop::start().await;
    for configured in ["/über", "/%c3%bcber/", "/u\u{308}ber"] {
        let site = small::site().set("site.pass", configured);
        let origin = site.serve().await;
        let edge = worker(site.dictionary(), &shop).with("ORIGIN_URL", &origin.url).start().await;
        for target in ["/%C3%BCber", "/%c3%bc%62er/uns", "/u%CC%88ber"] {
            assert_eq!(origin.get(target).await.verdict(), "pass", "{configured} {target}");
            assert_eq!(passed(&edge, &shop, Method::GET, target).await, "pass");
        }
        assert_eq!(edge.get("/%C3%BCberall").await.status, 404);
    }
}

async fn nginx(origin: SocketAddr, shop: &Shop) -> Front {
    let front =
        Front::of("deploy/nginx-guard.conf", Behind { facetgate: origin, admin: origin, site: shop.address }).await;
    shop.take_arrivals();
    front
}

#[tokio::test]
async fn nginx_guards_the_site_as_the_origin_says() {
    let (shop, site) = (Shop::start().await, site("enforce"));
    let origin = site.serve().await;
    let gate = nginx(origin.address(), &shop).await;
    assert_turns_dead_urls_away(&gate, &shop).await;
    assert_lets_people_through(&gate, &shop).await;
    assert_passes_all_else(&gate, &shop).await;

    let old = site.serve_with(&[("guard.max_age_hours", "0")]).await;
    let gate = nginx(old.address(), &shop).await;
    assert_enforces_only_the_caps(&gate, &shop).await;

    let shadow = site.serve_with(&[("guard.mode", "shadow")]).await;
    let gate = nginx(shadow.address(), &shop).await;
    assert_only_reports(&gate, &shop).await;
    assert_eq!(shadow.metric("verdicts_total", &["verdict=\"empty\""]).await, 1.0);
}

#[tokio::test]
async fn nginx_lets_everything_through_without_a_verdict() {
    let shop = Shop::start().await;
    // A guard with a secret that nginx lacks, then origins that answer 403 and 404 since they are no guards.
    for site in [site("enforce").set("edge.secret", "ours"), small::site().set("edge.secret", "ours"), small::site()] {
        let origin = site.serve().await;
        let gate = nginx(origin.address(), &shop).await;
        passed(&gate, &shop, Method::GET, EMPTY).await;
    }
    let origin = Relay::to(shop.address).await;
    let gate = nginx(origin.address, &shop).await;
    for fail in [Relay::hang, Relay::cut] {
        fail(&origin);
        passed(&gate, &shop, Method::GET, EMPTY).await;
        passed(&gate, &shop, Method::POST, "/checkout").await;
    }
}

#[tokio::test]
async fn forward_auth_answers_with_the_page_that_the_visitor_gets() {
    let site = site("enforce");
    let origin = site.serve().await;
    let check = async |method: &str, target: &str| {
        origin.with("x-forwarded-method", method).with("x-forwarded-uri", target).get("/_facetgate/forward-auth").await
    };
    for (target, verdict, status) in dead() {
        let reply = check("GET", &target).await;
        assert_eq!((reply.status, reply.verdict()), (status, verdict));
        assert!(reply.text().contains("<form method=\"post\""));
        assert_eq!(check("POST", &target).await.status, 204);
    }
    assert_eq!(check("GET", "/shop/?filter_color=red").await.status, 204);
    assert_eq!(origin.metric("verdicts_total", &["verdict=\"empty\""]).await, 1.0);
}

#[test]
fn the_commands_know_a_guard() {
    let site = site("shadow");
    assert!(site.run(&["explain", EMPTY]).ok().starts_with("empty "));
    assert!(site.run(&["explain", "/en/catalog"]).ok().starts_with("pass "));
    assert!(site.import(&[json!({ "id": "a7" })]).ok().contains("Guarding in shadow mode with 7 items"));
    assert!(site.run(&["worker-vars", "--deploy"]).ok().starts_with("GUARD=true\nPASS_KEY="));
    assert!(site.run(&["worker-vars"]).ok().contains("SITE_URL=https://example.com\n"));
    assert!(site.set("guard.max_age_hours", 0).run(&["explain", EMPTY]).ok().starts_with("pass "));
}

#[test]
fn a_mistake_in_the_guards_settings_names_its_key() {
    for (from, to, key) in [
        ("dialect = \"woocommerce\"", "", "guard.dialect"),
        ("woocommerce", "magento", "`query`"),
        ("[\"/shop\"]", "[]", "guard.paths"),
        ("\"/shop\"", "\"/shop/*\"", "guard.paths"),
        ("\"kind\"", "\"filter_color\"", "facet.param"),
        ("\"kind\"", "\"f[kind][]\"", "facet.param"),
    ] {
        Site::new(&CONFIG.replace(from, to)).run(&["explain", "/"]).fails_with(&[key]);
    }
}
