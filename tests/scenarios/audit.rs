//! `facetgate audit`: what the gate would have done with a log.

use std::process::Command;

use facetgate_tests::Site;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::{guard, small};

fn line(request: &str, referrer: &str, agent: &str) -> String {
    format!("192.0.2.1 - - [02/Jan/2027:08:00:00 +0000] \"{request} HTTP/1.1\" 200 512 \"{referrer}\" \"{agent}\"\n")
}

fn audit(site: &Site, logs: &[&str]) -> Value {
    serde_json::from_str(&site.run(&[&["audit", "--json"], logs].concat()).ok()).unwrap()
}

fn shop_log() -> String {
    [
        line("GET /shop/?filter_kind=travel&filter_color=red", "-", "Crawler").repeat(3),
        line("GET /shop/?filter_color=mauve", "https://forum.example/t/1", "Browser").repeat(2),
        line("GET /shop/?filter_color=red,green,blue", "https://www.example.com/shop/", "Crawler"),
        line("GET /shop/?filter_brand=acme&filter_kind=travel", "https://forum.example/", "Browser"),
        line("POST /shop/?filter_color=mauve", "-", "Crawler"),
        "not a request\n".into(),
    ]
    .concat()
}

#[test]
fn an_audit_judges_by_the_export_whatever_its_age_and_the_mode() {
    let site = guard::site("shadow").set("guard.max_age_hours", 0);
    site.write("access.log", shop_log());
    let report = audit(&site, &["access.log"]);

    assert_eq!(report["verdicts"], json!({ "unknown": 2, "too-deep": 1, "empty": 3, "pass": 2 }));
    assert_eq!((&report["stopped_share"], &report["unreadable"]), (&json!(0.75), &json!(1)));
    assert_eq!(report["user_agents"][0], json!({ "name": "Crawler", "requests": 5, "stopped": 4 }));
    assert_eq!(report["unknown_values"], json!([{ "name": "color: mauve", "requests": 2 }]));
    assert_eq!(report["unconfigured_parameters"], json!([{ "name": "filter_brand", "requests": 1 }]));
    assert_eq!(
        report["samples"],
        json!([{ "url": "/shop/?filter_color=mauve", "verdict": "unknown", "referrer": "https://forum.example/t/1", "requests": 2 }])
    );
    assert!(site.run(&["audit", "access.log"]).ok().starts_with("6 of 8 requests (75.0%)"));
}

#[test]
fn plain_gzipped_and_json_logs_add_up() {
    let site = guard::site("enforce");
    site.write("access.log", shop_log());
    let packed = Command::new("gzip").arg("-c").arg(site.path("access.log")).output().unwrap().stdout;
    site.write("access.log.2", packed.repeat(2));
    site.write_records("access.jsonl", &[json!({ "request_uri": "/shop?filter_color=teal" })]);
    assert_eq!(audit(&site, &["access.log", "access.log.2", "access.jsonl"])["verdicts"]["unknown"], 7);

    site.write("cut.gz", &packed[..packed.len() / 2]);
    site.run(&["audit", "cut.gz"]).fails_with(&["cut.gz", "to its end"]);
    site.run(&["audit", "access.log", "missing.log"]).fails_with(&["missing.log", "check its name"]);
}

#[tokio::test]
async fn on_a_served_site_an_audit_agrees_with_the_origin() {
    let site = Site::sample(1200, 1, 3);
    site.run(&["import", "catalog.jsonl"]).ok();
    let origin = site.serve().await;
    let facets = origin.json("/en/catalog").await["facets"].as_array().unwrap().clone();
    let (mut random, mut log, mut expected) = (StdRng::seed_from_u64(7), String::new(), json!({}));
    for _ in 0..300 {
        let mut target = "/en/catalog".to_owned();
        for facet in &facets {
            let values = facet["values"].as_array().unwrap();
            let count = random.random_range(0..4usize).saturating_sub(1);
            let slugs: Vec<_> =
                (0..count).map(|_| values[random.random_range(0..values.len())]["value"].as_str().unwrap()).collect();
            if count > 0 {
                target += &format!("/{}/{}", facet["name"].as_str().unwrap(), slugs.join(","));
            }
        }
        target += ["", "", "?page=2"][random.random_range(0..3)];
        let counted = &mut expected[origin.get(&target).await.verdict()];
        *counted = json!(counted.as_u64().unwrap_or(0) + 1);
        log += &line(&format!("GET {target}"), "-", "Crawler");
    }
    site.write("access.log", log);
    assert!(expected.as_object().unwrap().len() >= 5, "{expected}");
    assert_eq!(audit(&site, &["access.log"])["verdicts"], expected);
}

#[test]
fn a_served_sites_audit_names_unknown_values_and_other_parameters() {
    let site = small::site();
    let targets = ["/en/catalog/color/mauve", "/en/catalog?color[]=red&page=2&brand=acme", "/robots.txt"];
    site.write("access.log", targets.map(|target| line(&format!("GET {target}"), "-", "-")).concat());
    let report = audit(&site, &["access.log"]);
    assert_eq!(report["verdicts"], json!({ "unknown": 1, "redirect": 1, "service": 1 }));
    assert_eq!(report["unknown_values"], json!([{ "name": "mauve", "requests": 1 }]));
    assert_eq!(report["unconfigured_parameters"], json!([{ "name": "brand", "requests": 1 }]));
}

#[test]
fn a_busy_agent_stands_out_of_more_agents_than_are_kept() {
    let site = guard::site("enforce");
    let agent = |n: usize| if n.is_multiple_of(10) { "Busy".to_owned() } else { format!("Once {n}") };
    site.write("access.log", (0..10_000).map(|n| line("GET /", "-", &agent(n))).collect::<String>());
    let report = audit(&site, &["access.log"]);
    let [counted, shortfall] =
        [&report["user_agents"][0]["requests"], &report["shortfall"]].map(|n| n.as_u64().unwrap());
    assert_eq!((report["user_agents"][0]["name"].as_str(), counted + shortfall), (Some("Busy"), 1000));
    assert!(shortfall > 0);
}

#[test]
fn log_text_stays_text() {
    let site = guard::site("enforce");
    let text = "<script>x</script>\u{1b}[2J\u{9b}\u{7f}\u{202e}{{ 7 * 7 }}";
    let url = format!("/shop?filter_color={text}&{text}=1");
    site.write_records(
        "access.log",
        &[json!({ "url": url, "referer": format!("https://x/{text}"), "user_agent": text })],
    );
    for format in [&[][..], &["--json"], &["--html"]] {
        let printed = site.run(&[&["audit", "access.log"], format].concat()).ok();
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']), "{printed}");
        assert!(printed.contains("\\u001b[2J") && printed.contains("{{ 7 * 7 }}"), "{printed}");
        assert_eq!(printed.contains("<script"), format != ["--html"]);
    }
    assert_eq!(audit(&site, &["access.log"])["user_agents"][0]["name"], text);
}

fn shop_without_catalog(dialect: &str) -> Site {
    Site::new(&format!("[guard]\ndialect = \"{dialect}\"\npaths = [\"/shop\"]"))
}

fn log_of(targets: &[&str]) -> String {
    targets.iter().map(|target| line(&format!("GET {target}"), "-", "Crawler")).collect()
}

#[test]
fn with_no_catalog_an_audit_counts_the_challenges_and_makes_no_database() {
    let site = shop_without_catalog("woocommerce");
    let click = line("GET /shop/?filter_color=red,blue", "https://example.com/shop/", "Browser");
    site.write("access.log", log_of(&["/shop/?filter_color=red", "/?add-to-cart=7", "/shop/?brand=acme"]) + &click);
    let report = audit(&site, &["access.log"]);

    assert_eq!(report["verdicts"], json!({ "challenge": 2, "pass": 2 }));
    assert_eq!((&report["challenged_share"], &report["challenged_from_site"]), (&json!(0.5), &json!(1)));
    assert_eq!(report["unconfigured_parameters"], json!([{ "name": "brand", "requests": 1 }]));
    let output = site.run(&["audit", "access.log"]);
    assert_eq!(output.stderr, "");
    assert!(output.ok().contains("The challenge would have met 2 of them (50.0% of all requests)"));
    assert!(!site.path("facetgate.db").exists());
}

#[test]
fn the_lines_for_robots_txt_cover_deep_urls_and_no_landing_page() {
    let woocommerce = [
        "/shop/?filter_color=off-white&query_type_color=or&filter_size=s&orderby=price",
        "/shop/hats/?filter_fit=slim&filter_size=m",
        "/shop/?query_type_color=or&filter_color=off-white,red,blue",
        "/shop/?filter_color=red&add-to-cart=7",
        "/shop/?filter_color=off-white&query_type_color=or",
    ];
    let drupal = ["/shop?f%5B0%5D=a%3Ax&f%5B1%5D=b%3Ay%2Cz&page=2", "/shop?f%5B0%5D=a%3Ax"];
    // The second URL is open, and the rule for the first would cover it.
    let doubtful = ["/shop?filter_color=red,blue", "/shop?filter_color=red&utm_term=a,b"];
    for (dialect, targets, rules) in [
        ("woocommerce", &woocommerce[..], &["/shop*?*filter_*&filter_", "/*?*add-to-cart=", "/shop*?*filter_*,"][..]),
        ("drupal", &drupal, &["/shop*?*f%5B*&f%5B"]),
        ("woocommerce", &doubtful, &[]),
        ("all", &["/shop?a*=1&b$=2"], &[]),
    ] {
        let site = shop_without_catalog(dialect);
        site.write("access.log", log_of(targets));
        let lines = Vec::from_iter(rules.iter().map(|rule| format!("Disallow: {rule}")));
        assert_eq!(audit(&site, &["access.log"])["robots"], json!(lines));
        let printed = site.run(&["audit", "access.log"]).ok();
        assert!(lines.iter().all(|line| printed.lines().any(|printed| printed == line)), "{printed}");
    }
}

#[test]
fn each_log_has_its_own_format_and_one_without_queries_gets_a_warning() {
    let site = shop_without_catalog("all");
    site.write("iis.log", "#Version: 1.0\r\n#Fields: cs-method cs-uri-stem cs-uri-query\r\nGET /shop a=1&b=2\r\n");
    site.write_records("docker.log", &[json!({ "log": log_of(&["/shop?a=1&b=2"]), "stream": "stdout" })]);
    let report = audit(&site, &["iis.log", "docker.log"]);
    assert_eq!((&report["verdicts"], &report["unreadable"]), (&json!({ "challenge": 2 }), &json!(0)));

    site.write_records("paths.log", &[json!({ "uri": "/shop", "params": "a=1&b=2" })]);
    assert!(site.run(&["audit", "paths.log"]).stderr.contains("no request has a query"));
}
