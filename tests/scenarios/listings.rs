//! Verdicts, totals, order and counts, against the naive model.

use facetgate_tests::model::{CONFIG, Model};
use facetgate_tests::{EdgeOptions, Site};
use serde_json::{Value, json};

#[tokio::test]
async fn listings_equal_the_model_through_random_edits() {
    for (seed, items, skew) in [(1, 0, 0.0), (2, 5, 0.0), (3, 40, 0.0), (4, 300, 0.0), (5, 1500, 0.0), (6, 300, 0.8)] {
        follow_the_model(seed, items, skew, 8).await;
    }
}

/// Past 20,000 items, queries run on other threads and their hits are cached.
#[tokio::test]
async fn so_do_the_listings_of_a_large_catalog() {
    follow_the_model(7, 26_000, 0.3, 3).await;
}

async fn follow_the_model(seed: u64, items: usize, skew: f64, rounds: usize) {
    let mut model = Model::skewed(seed, items, skew);
    let site = Site::new(CONFIG).with_records(&model.records());
    let origin = site.serve().await;
    for _ in 0..rounds {
        model.check(&origin, 30).await;
        for _ in 0..5 {
            model.edit(&origin.admin).await;
        }
    }

    let fresh = site.serve().await;
    model.check(&fresh, 30).await;
    let (edited, loaded) = (origin.get("/en/catalog").await, fresh.get("/en/catalog").await);
    assert_eq!(edited.header("facetgate-dictionary"), loaded.header("facetgate-dictionary"), "seed {seed}");
    assert_eq!(origin.get("/_facetgate/dictionary").await.bytes, site.dictionary(), "seed {seed}");
}

#[tokio::test]
async fn a_large_facet_lists_its_most_frequent_values_and_breaks_ties_by_slug() {
    let item = |id: &str, kind: &str, tag: &str| json!({ "id": id, "facets": { "kind": kind, "tag": tag } });
    // The first slugs are the last to be used.
    let tags = (0..400).rev().map(|n| item(&n.to_string(), ["book", "film"][n % 2], &format!("t{n:03}")));
    let site = Site::new("[[facet]]\nname = 'kind'\n[[facet]]\nname = 'tag'\nshow = 2");
    let origin = site.with_records(&Vec::from_iter(tags)).serve().await;
    let tags = async |kinds: &str| {
        let facets = origin.json(&format!("/en/catalog/kind/{kinds}")).await["facets"].take();
        assert_eq!([&facets[0]["more"], &facets[1]["more"]], [false, true]);
        Value::from_iter(facets[1]["values"].as_array().unwrap().iter().map(|tag| json!([tag["value"], tag["count"]])))
    };
    assert_eq!(tags("book").await, json!([["t000", 1], ["t002", 1]]));

    origin.admin.put("/admin/items/x", item("x", "film", "new")).await.ok();
    assert_eq!(tags("book").await, json!([["t000", 1], ["t002", 1]]));
    assert_eq!(tags("book,film").await, json!([["new", 1], ["t000", 1]]));

    origin.admin.put("/admin/items/x", item("x", "book", "t200")).await.ok();
    assert_eq!(tags("book").await, json!([["t200", 2], ["t000", 1]]));
}

#[tokio::test]
async fn the_worker_agrees_with_the_model_whatever_its_dictionary_leaves_out() {
    let mut model = Model::new(6, 600);
    let mut site = Site::new(CONFIG).with_records(&model.records());
    for (budget, left_out) in [(4096, 0), (6, 1), (2, 2)] {
        site = site.set("edge.dictionary_kb", budget);
        let origin = site.serve().await;
        let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;
        let inspected = site.run(&["dictionary", "inspect", "dictionary.bin"]).ok();
        assert_eq!(inspected.matches("left out").count(), left_out, "{inspected}");
        model.check(&edge, 100).await;
    }
}
