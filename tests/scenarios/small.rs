//! A site of six items, small enough to know by heart.

use facetgate_tests::Site;
use serde_json::{Value, json};

pub const CONFIG: &str = r#"
languages = ["en", "de"]
page_size = 2
max_filters = 2
index_min_items = 1

[[facet]]
name = "category"
max_values = 1

[[facet]]
name = "color"
label = { de = "Farbe" }
max_values = 2
"#;

pub fn item(id: &str, category: &str, color: &str) -> Value {
    json!({ "id": id, "title": { "en": format!("Item {id}"), "de": format!("Ding {id}") }, "facets": { "category": category, "color": color } })
}

pub fn records() -> Vec<Value> {
    vec![
        item("a1", "business", "red"),
        item("a2", "business", "red"),
        item("a3", "business", "red"),
        item("a4", "business", "blue"),
        item("a5", "travel", "green"),
        item("a6", "travel", "красный"),
        json!({ "facet": "color", "value": "red", "label": { "en": "Red", "de": "Rot" }, "aliases": ["scarlet"] }),
    ]
}

pub fn site() -> Site {
    Site::new(CONFIG).with_records(&records())
}
