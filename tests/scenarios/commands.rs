//! The command line and the configuration.

use facetgate_tests::{Origin, Site};
use serde_json::json;

use crate::small;

#[test]
fn a_bad_configuration_names_the_place_and_the_remedy_and_creates_nothing() {
    for (config, parts) in [
        ("pagesize = 3", &["facetgate.toml:3", "unknown field `pagesize`", "`page_size`"][..]),
        ("page_size = \"many\"", &["facetgate.toml:3", "`page_size`"]),
        ("page_size = 0", &["facetgate.toml", "`site.page_size`", "1 to 1000"]),
        ("languages = []", &["`site.languages`", "at least one"]),
        ("languages = [\"pt-BR\", \"pt_br\"]", &["`site.languages`", "twice"]),
        ("base = \"a/b\"", &["`site.base`", "cannot stand in a URL"]),
        ("[[facet]]\nname = \"sort\"", &["`facet.name`", "choose another"]),
        ("[[facet]]\nname = \"size\"\n[[facet]]\nname = \"Size\"", &["two facets are named `size`"]),
        ("[[facet]]\nlabel = \"Size\"", &["`facet.name`"]),
        ("[server]\nlisten = \"8080\"", &["facetgate.toml:4", "`listen`"]),
        ("[store]\nurl = \"mysql://db\"", &["`store.url`", "postgres://"]),
        ("[redis]\nurl = \"localhost\"", &["`redis.url`", "redis://"]),
        ("[search]\nbrowse = \"solr\"", &["facetgate.toml:4", "`embedded`"]),
    ] {
        let site = Site::new(config);
        site.run(&["export"]).fails_with(parts);
        assert!(!site.path("facetgate.db").exists(), "{config}");
    }
    Site::empty().run(&["serve"]).fails_with(&["facetgate.toml does not exist", "facetgate init"]);
    Site::new("").set("cache.pagemb", 1).run(&["export"]).fails_with(&["variable", "pagemb"]);
    Site::new("").set("site.url", "example.com").run(&["export"]).fails_with(&["`site.url`", "https://"]);
}

#[test]
fn a_mistake_beside_a_secret_does_not_print_it() {
    let output = Site::new("[edge]\nsecret = \"hunter2\" oops").run(&["export"]);
    assert!(!output.stderr.contains("hunter2"), "{}", output.stderr);
    output.fails_with(&["facetgate.toml:4"]);
}

#[tokio::test]
async fn variables_override_the_file_and_keep_their_text() {
    let site = small::site()
        .set("site.languages", "pt-BR, en")
        .set("site.page_size", 5)
        .set("site.name", "007")
        .set("admin.token", "0123");
    let origin = site.serve().await;
    assert_eq!(origin.get("/").await.header("location"), "/pt-br/catalog");
    assert_eq!(origin.ids("/pt-br/catalog").await.len(), 5);
    assert!(origin.get("/en/catalog").await.text().contains("– 007</title>"));
    facetgate_tests::Client::new(&origin.admin.url)
        .with("authorization", "Bearer 0123")
        .get("/admin/items/a1")
        .await
        .ok();
}

#[test]
fn paths_are_relative_to_the_configuration_file() {
    let site = Site::empty();
    site.write(
        "the site #1/site.toml",
        "[site]\nurl = \"https://example.com\"\n[store]\nurl = \"sqlite://my data.db\"",
    );
    site.write_records("items.jsonl", &[json!({ "id": "a" })]);
    site.run(&["import", "items.jsonl", "--config", "the site #1/site.toml"]).ok();
    assert!(site.path("the site #1/my data.db").exists());
}

#[test]
fn a_bad_record_names_its_line_and_key_and_changes_nothing() {
    let site = small::site();
    let before = site.export();
    for (record, parts) in [
        (json!({ "title": "No id" }), &["id"][..]),
        (json!({ "id": ".." }), &["`id`", "cannot stand in a URL"]),
        (json!({ "id": "x".repeat(257) }), &["`id`", "256 bytes"]),
        (json!({ "id": "x", "facets": { "colour": "red" } }), &["`colour`", "category, color"]),
        (json!({ "id": "x", "facets": { "color": (0..1001).collect::<Vec<_>>() } }), &["`facets`", "1000"]),
        (json!({ "id": "x", "published": "soon" }), &["`published`", "2026-01-31"]),
        (json!({ "id": "x", "views": -1 }), &["`views`", "from 0"]),
        (json!({ "id": "x", "link": " java\nscript:alert(1)" }), &["`link`", "https:"]),
        (json!({ "id": "fine" }), &["`fine`", "line 1"]),
    ] {
        site.import(&[json!({ "id": "fine" }), record]).fails_with(&[&["records.jsonl, line 2"], parts].concat());
    }
    site.import(&[json!({ "facet": "color", "value": "blue", "slug": "red" })])
        .fails_with(&["both have the slug `red`"]);
    assert_eq!(site.export(), before);
}

#[test]
fn replace_removes_what_the_files_lack_but_most_of_a_catalog_only_by_force() {
    let site = small::site();
    let items = || site.export().iter().filter(|record| record.get("id").is_some()).count();
    site.write_records("two.jsonl", &small::records()[..2]);
    site.write_records("three.jsonl", &small::records()[..3]);

    site.run(&["import", "two.jsonl", "--replace"]).fails_with(&["4 of 6", "--force"]);
    assert!(site.run(&["import", "three.jsonl", "--replace", "--dry-run"]).ok().contains("3 removed"));
    assert_eq!(items(), 6);
    site.run(&["import", "three.jsonl", "--replace"]).ok();
    assert_eq!(items(), 3);
    site.write_records("other.jsonl", &[json!({ "id": "z" })]);
    site.run(&["import", "other.jsonl", "--replace", "--force"]).ok();
    assert_eq!(items(), 1);
}

#[test]
fn inspect_counts_the_indexable_pages_and_names_damage() {
    let site = small::site();
    let mut file = site.dictionary();
    // Six items; three pages of them all; business and red have two pages, and four other values one.
    assert!(site.run(&["dictionary", "inspect", "dictionary.bin"]).ok().contains("Indexable pages: 34 "));
    file[40] ^= 1;
    site.write("dictionary.bin", file);
    site.run(&["dictionary", "inspect", "dictionary.bin"]).fails_with(&[
        "dictionary.bin",
        "checksum",
        "build it again",
    ]);
}

#[test]
fn deploying_creates_the_secret_once() {
    let site = Site::new("# kept\n[edge]\norigin_url = \"https://origin.example.com/\"\n");
    let variables = site.run(&["worker-vars", "--deploy"]).ok();
    assert!(variables.starts_with("ORIGIN_URL=https://origin.example.com\nORIGIN_SECRET='"), "{variables}");
    assert_eq!(site.run(&["worker-vars", "--deploy"]).ok(), variables);
    assert!(std::fs::read_to_string(site.path("facetgate.toml")).unwrap().contains("# kept"));
}

#[tokio::test]
async fn the_demo_needs_no_files_and_leaves_none() {
    let site = Site::empty().set("site.languages", "en,ja");
    let origin = Origin::start(&mut site.command(&["demo"])).await;
    let listing = origin.json("/ja/catalog").await;
    assert_eq!(listing["total"], 3000);
    assert_eq!(
        origin.get(listing["items"][0]["image"].as_str().unwrap()).await.ok().header("content-type"),
        "image/svg+xml; charset=utf-8"
    );
    origin.stop().await;
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 0);
}
