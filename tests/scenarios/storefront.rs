//! A visitor in Chromium, through the Worker.

use facetgate_tests::{EdgeOptions, Site, eventually, run_node};
use serde_json::json;

use crate::small;

#[tokio::test]
async fn a_visitor_browses_with_and_without_javascript() {
    let mut records = small::records();
    records[0]["link"] = json!("/de/catalog");
    let config = small::CONFIG.replace("max_values = 2", "max_values = 2\nshow = 3");
    let site = Site::new(&config).set("counters.flush_seconds", 1).with_records(&records);
    let origin = site.serve().await;
    let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;

    run_node("storefront.mjs", &[&edge.url]).await;

    // Of the two visits to the item, only the one with JavaScript counts.
    eventually("the view and the use are counted", async || {
        let item = origin.json("/en/catalog/item/a1").await;
        item["views"] == 1 && item["uses"] == 1
    })
    .await;
}
