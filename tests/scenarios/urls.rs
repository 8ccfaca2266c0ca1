//! Verdicts, which edge and origin must agree on.

use facetgate_tests::{Client, EdgeOptions, Reply};
use reqwest::Method;

use crate::small;

/// Each case's target, verdict and location.
fn cases() -> Vec<(String, &'static str, &'static str)> {
    let mut cases = vec![
        (format!("/en/catalog?x={}", "x".repeat(8192)), "too-long", ""),
        (format!("/xx/catalog?page=0&q={}", "%C3%A9".repeat(201)), "too-long", ""),
    ];
    cases.push((format!("/en/catalog?q={}", "%C3%A9".repeat(200)), "usable", ""));
    let mut verdict = "";
    for line in include_str!("urls.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            verdict = line.trim_matches(['[', ']']);
        } else {
            let (target, location) = line.split_once(" -> ").unwrap_or((line, ""));
            cases.push((target.to_owned(), verdict, location));
        }
    }
    cases
}

async fn check_every_case(site: &Client) {
    for (target, verdict, location) in cases() {
        let status = match verdict {
            "indexable" | "usable" => 200,
            "redirect" => 301,
            "too-long" => 414,
            _ => 404,
        };
        for method in [Method::GET, Method::HEAD] {
            let reply = Reply::to(site.request(method.clone(), &target)).await.unwrap();
            assert_eq!(
                (reply.status, reply.verdict(), reply.header("location")),
                (status, verdict, location),
                "{method} {target}"
            );
            assert_eq!(reply.header("cache-control") == "no-store", status != 200, "{target}");
            assert_eq!(reply.header("x-robots-tag") == "noindex", verdict == "usable", "{target}");
            assert!(!reply.text().contains("poison"), "{target}");
        }
        if !location.is_empty() {
            assert_eq!(site.get(location).await.status, 200, "{target} takes more than one hop");
        }
    }
    let home = site.get("/?utm_source=mail").await;
    assert_eq!((home.status, home.header("location")), (302, "/en/catalog?utm_source=mail"));
}

#[tokio::test]
async fn the_origin_gives_every_url_its_verdict() {
    let site = small::site();
    check_every_case(&site.serve().await.public).await;
}

#[tokio::test]
async fn the_worker_gives_every_url_the_same_verdict() {
    let site = small::site();
    let origin = site.serve().await;
    check_every_case(&EdgeOptions::new(site.dictionary(), &origin.url).start().await.client).await;
}

#[test]
fn explain_starts_with_the_same_verdict() {
    let site = small::site();
    for (target, verdict, _) in cases().into_iter().step_by(3) {
        let explanation = site.run(&["explain", &format!("https://example.com{target}")]).ok();
        assert_eq!(explanation.split_whitespace().next(), Some(verdict), "{target}");
    }
}

#[tokio::test]
async fn a_404_is_in_the_urls_language_and_offers_the_nearest_listing_with_results() {
    let site = small::site();
    let origin = site.serve().await;
    let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;

    for site in [&origin.public, &edge.client] {
        let page = site.get("/de/catalog/category/travel/color/red").await.text();
        assert!(
            page.contains(r#"<html lang="de""#) && page.contains(r#"href="/de/catalog/category/travel""#),
            "{page}"
        );

        let deeper = site.get("/de/catalog/category/business/color/red?page=9").await.text();
        assert!(
            deeper.contains(r#"<form action="/de/catalog/category/business/color/red">"#)
                && !deeper.contains(r#"href="/de/catalog/"#),
            "{deeper}"
        );

        let problem = site.get("/api/en/catalog/color/purple,red").await.json();
        assert_eq!(
            (&problem["verdict"], &problem["nearest"]),
            (&"unknown".into(), &"/api/en/catalog/color/red".into())
        );
    }
}
