//! What a URL means on a guarded site, from the configuration to the verdict.

use facetgate_shared::dictionary::{Compiled, Dictionary};
use facetgate_shared::verdict::judge;
use facetgate_tests::{Site, eventually};
use serde_json::json;

/// Asserts each verdict by `explain`, and by the file that the Worker gets.
#[track_caller]
fn expect(site: &Site, cases: &[(&str, &str)]) {
    let file = Compiled::decode(site.dictionary()).unwrap();
    for (verdict, target) in cases {
        let explained = site.run(&["explain", target]).ok();
        assert!(explained.starts_with(&format!("{verdict} - ")), "{target}: {explained}");
        assert_eq!(judge(&file, target).verdict().unwrap().name(), *verdict, "{target}");
    }
}

#[test]
fn an_upstream_alone_guards_the_known_platforms_on_every_path() {
    let site = Site::new("[guard]\nupstream = \"http://127.0.0.1:3000\"");
    let cases = [
        ("pass", "/shop/?filter_color=red&orderby=price"),
        ("challenge", "/de/laden/?filter_color=red,blue"),
        ("challenge", "/catalog?f[format][]=Book&f[language][]=French"),
        ("challenge", "/product/hat/?add-to-cart=7"),
        ("pass", "/callback?code=1&state=2"),
    ];
    expect(&site, &cases);
    assert!(!site.run(&["explain", cases[1].1]).ok().contains("shadow"));
}

#[test]
fn a_guard_that_can_answer_404_or_has_no_upstream_starts_in_shadow_mode() {
    for rest in ["ids = true", "upstream = \"http://127.0.0.1:3000\"\n[[facet]]\nname = \"color\""] {
        let site = Site::new(&format!("[guard]\ndialect = \"query\"\npaths = [\"/shop\"]\n{rest}"));
        let explained = site.run(&["explain", "/shop?color=1,2"]).ok();
        assert!(explained.starts_with("challenge - ") && explained.contains("shadow"), "{explained}");
    }
}

#[test]
fn every_setting_reaches_the_worker_and_changes_the_etag() {
    let site = Site::new(
        r#"[guard]
        dialect = ["woocommerce", "facetwp"]
        paths = ["/shop"]
        open_filters = 2
        filters = ["fit"]
        ignore = ["_session"]
        actions = ["vote"]
        records = ["/shop/*.html"]"#,
    );
    let cases = [
        ("pass", "/shop?filter_color=red&_size=s&_session=1"),
        ("challenge", "/shop?filter_color=red&_size=s&fit=slim"),
        ("pass", "/shop/hat.html?fit=a,b,c"),
        ("challenge", "/shop/hat.html?vote=1"),
    ];
    expect(&site, &cases);
    let etag = |site: &Site| Compiled::decode(site.dictionary()).unwrap().etag();
    assert_ne!(etag(&site), etag(&site.set("guard.open_filters", 3)));
}

/// The site renamed Blue to Navy, which kept the slug `blue`, and then added a new Blue.
fn renamed_shop(complete: bool) -> Site {
    let facets = ["color", "size"].map(|name| format!("[[facet]]\nname = \"{name}\"\ncomplete = {complete}\n"));
    let item = |id, color, size| json!({ "id": id, "facets": { "color": [color], "size": [size] } });
    Site::new(&format!("[guard]\ndialect = \"woocommerce\"\npaths = [\"/shop\"]\n{}", facets.concat()))
        .with_records(&[item("a", "Navy", "S"), item("b", "Blue", "M")])
}

#[test]
fn only_complete_facets_make_a_url_unknown_or_empty() {
    let (navy, translated) = ("/shop?filter_color=blue&filter_size=s", "/shop?filter_color=sinij");
    expect(&renamed_shop(false), &[("challenge", navy), ("pass", translated)]);

    let site = renamed_shop(true);
    site.import(&[
        json!({ "facet": "color", "value": "Blue", "slug": "blue-2" }),
        json!({ "facet": "color", "value": "Navy", "label": { "en": "blue" } }),
    ])
    .ok();
    let cases = [
        ("challenge", navy),
        ("empty", "/shop?filter_color=navy&filter_size=m"),
        ("unknown", translated),
        ("pass", "/shop?filter_size=0"),
    ];
    expect(&site, &cases);
}

#[tokio::test]
async fn a_file_with_no_items_does_not_renew_the_export() {
    let (site, witness) = (renamed_shop(true), renamed_shop(true));
    let imported_at = |site: &Site| Compiled::decode(site.dictionary()).unwrap().imported_at();
    let before = imported_at(&site);
    eventually("an import would get a later time", async || {
        witness.import(&[json!({ "id": "a" })]).ok();
        imported_at(&witness) > before
    })
    .await;
    site.import(&[]).ok();
    site.import(&[json!({ "facet": "color", "value": "Navy", "aliases": ["58"] })]).ok();
    assert_eq!(imported_at(&site), before);
}

#[test]
fn a_mistake_in_what_a_url_means_names_its_key() {
    for (setting, parts) in [
        ("dialect = [\"drupal\", \"wordpress\"]", ["guard.dialect", "`woocommerce`"]),
        ("dialect = [\"drupal\", \"drupal\"]", ["guard.dialect", "twice"]),
        ("filters = [\"color[]\"]", ["guard.filters", "bare name"]),
        ("actions = [\"/cart?add\"]", ["guard.actions", "not a path"]),
        ("records = [\"item/*\"]", ["guard.records", "not a path"]),
    ] {
        let site = Site::new(&format!("[guard]\nupstream = \"http://127.0.0.1:3000\"\n{setting}"));
        site.run(&["explain", "/"]).fails_with(&parts);
    }
}
