//! The challenge behind nginx, Caddy and Traefik: from today's examples, and from those of the first release.

use facetgate_tests::servers::{Behind, Front};
use facetgate_tests::{FilterShop, Origin, eventually};

use crate::challenge::{DEEP, assert_a_crawl_ends, browse, earn_pass, site};

fn behind(origin: &Origin, shop: &FilterShop) -> Behind {
    Behind { facetgate: origin.address(), admin: origin.admin.address(), site: shop.address }
}

async fn assert_challenges(front: &Front, shop: &FilterShop) {
    let reply = front.get(DEEP).await;
    assert_eq!((reply.status, reply.verdict()), (403, "challenge"));
    assert_eq!(front.with("cookie", &earn_pass(front, DEEP).await).get(DEEP).await.status, 200);
    assert_eq!(front.post(DEEP).await.status, 200);
    assert_a_crawl_ends(front, shop).await;
    browse(front, &["ticks", "pastes", "presses"]).await;
}

async fn assert_fails_open(front: &Front, mut origin: Origin) {
    origin.process.signal("STOP");
    assert_eq!(front.post("/checkout").await.status, 200);
    let is_open = async || {
        let request = front.request(reqwest::Method::GET, DEEP).timeout(std::time::Duration::from_secs(10));
        request.send().await.is_ok_and(|answer| answer.status() == 200)
    };
    eventually("a guard that hangs is bypassed", is_open).await;
    origin.process.signal("CONT");
    eventually("the guard is back", async || front.get(DEEP).await.status == 403).await;
    origin.process.kill();
    assert_eq!([front.post(DEEP).await.status, front.get(DEEP).await.status], [200, 200]);
}

#[tokio::test]
async fn nginx_challenges_and_fails_open() {
    let (shop, origin) = (FilterShop::start().await, site().serve().await);
    let front = Front::of("deploy/nginx-guard.conf", behind(&origin, &shop)).await;
    assert_challenges(&front, &shop).await;
    assert_fails_open(&front, origin).await;
}

#[tokio::test]
async fn caddy_challenges_and_fails_open() {
    let (shop, origin) = (FilterShop::start().await, site().serve().await);
    let front = Front::of("deploy/caddy-guard.Caddyfile", behind(&origin, &shop)).await;
    assert_challenges(&front, &shop).await;
    assert_fails_open(&front, origin).await;
}

#[tokio::test]
async fn caddys_try_files_does_not_turn_the_guard_off() {
    let (shop, origin) = (FilterShop::start().await, site().serve().await);
    let as_for_php = |file: &str| {
        file.replace("\treverse_proxy", "\troot * {$HOME}\n\ttry_files {path} /Caddyfile?{query}\n\treverse_proxy")
    };
    let front = Front::edited("deploy/caddy-guard.Caddyfile", behind(&origin, &shop), as_for_php).await;
    shop.take_requests();
    assert_eq!(front.with("cookie", &earn_pass(&front, DEEP).await).get(DEEP).await.status, 200);
    assert_eq!(shop.take_requests(), ["GET /Caddyfile?filter_color=a&filter_size=b"]);
}

#[tokio::test]
async fn traefik_challenges_and_fails_open() {
    let shop = FilterShop::start().await;
    let origin = site().set("guard.upstream", shop.url()).serve().await;
    let front = Front::of("deploy/traefik-guard.yaml", behind(&origin, &shop)).await;
    assert_challenges(&front, &shop).await;
    assert_fails_open(&front, origin).await;
}

#[tokio::test]
async fn the_first_releases_caddy_and_traefik_get_the_challenge_unchanged() {
    let (shop, origin) = (FilterShop::start().await, site().set("guard.budget", 0).serve().await);
    for file in ["tests/formats/caddy-guard-1.Caddyfile", "tests/formats/traefik-guard-1.yaml"] {
        browse(&*Front::of(file, behind(&origin, &shop)).await, &["pastes", "presses"]).await;
    }
}

#[tokio::test]
async fn the_first_releases_nginx_cannot_show_the_challenge_and_so_refuses_nobody_new() {
    let (shop, origin) = (FilterShop::start().await, site().serve().await);
    let front = Front::of("tests/formats/nginx-guard-1.conf", behind(&origin, &shop)).await;
    for target in [DEEP, "/shop/?add-to-cart=7", "/shop/?filter_color=a,b,c,d,e,f&filter_size=a,b,c,d,e,f"] {
        let reply = front.get(target).await;
        assert_eq!((reply.status, reply.verdict()), (200, "challenge"), "{target}");
    }
}
