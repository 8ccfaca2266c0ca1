//! Stored data keeps opening: the files in `tests/formats` were written by the first release of each format.

use facetgate_tests::{Client, EdgeOptions, Site, repository};
use serde_json::Value;

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests/formats").join(name)).unwrap()
}

fn site_with(name: &str, saved_as: &str) -> Site {
    let site = Site::empty();
    site.write("facetgate.toml", stored("facetgate.toml"));
    site.write(saved_as, stored(name));
    site
}

fn records() -> Vec<Value> {
    serde_json::Deserializer::from_slice(&stored("export-1.jsonl")).into_iter().map(Result::unwrap).collect()
}

async fn assert_whole(site: &Client) {
    assert_eq!(site.ids("/en/catalog/color/red").await, ["b/2", "a1"]);
    assert_eq!(site.ids("/en/catalog/kind/c").await, ["a1", "c3"]);
    assert_eq!(site.json("/de/catalog/item/a1").await["views"], 30);
    assert_eq!(site.get("/en/catalog/color/navy-blue").await.header("location"), "/en/catalog/color/navy");
    for (target, verdict) in [
        ("/en/catalog/item/hidden", "unknown"),
        ("/en/catalog/item/gone", "unknown"),
        ("/en/catalog/color/grey", "empty"),
    ] {
        assert_eq!(site.get(target).await.verdict(), verdict, "{target}");
    }
}

#[tokio::test]
async fn database_1_opens_whole_and_takes_changes() {
    let site = site_with("database-1.db", "facetgate.db");
    assert_eq!(site.export(), records());
    let origin = site.serve().await;
    assert_whole(&origin).await;
    origin.admin.put("/admin/items/d4", serde_json::json!({})).await.ok();
}

#[tokio::test]
async fn export_1_imports_whole() {
    let site = site_with("export-1.jsonl", "export.jsonl");
    site.run(&["import", "export.jsonl"]).ok();
    assert_eq!(site.export(), records());
    assert_whole(&site.serve().await.public).await;
}

#[tokio::test]
async fn dictionary_1_opens_in_the_origin_and_in_the_worker() {
    for name in ["dictionary-1.bin", "guard-dictionary-1.bin"] {
        let inspected = site_with(name, "dictionary.bin").run(&["dictionary", "inspect", "dictionary.bin"]).ok();
        assert!(inspected.contains("Items: 3\n") && inspected.contains("Facet color: 4 values"), "{inspected}");
    }
    let site = site_with("database-1.db", "facetgate.db");
    let origin = site.serve().await;
    let edge = EdgeOptions::new(stored("dictionary-1.bin"), &origin.url).start().await;
    assert_whole(&edge).await;
    assert!(!edge.process.log().contains("Forwarding every request"), "{}", edge.process.log());
}
