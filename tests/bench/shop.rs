//! The sample shop: what a tree, a range, variants and sorts cost.

use facetgate_tests::{Site, escape};
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::commands::Cost;
use crate::load::Load;
use crate::workload::{DISTINCT, Workload};
use crate::{NO_PAGE_CACHE, table};

/// The listing of a random item's section or category, and with `of_variant` of one of its variants' colour and size.
fn listing(workload: &Workload, of_variant: bool, range: bool, sort: &str) -> String {
    let random = &mut rand::rng();
    let item = workload.items.choose(random).unwrap();
    let path = &item.slugs[workload.facets.iter().position(|facet| facet == "category").unwrap()][0];
    let node = if rand::random() { path } else { path.split('/').next().unwrap() };
    let mut target = format!("/{}/catalog/category/{node}", workload.language());
    let variant = &item.record["variants"].as_array().unwrap().choose(random).unwrap()["facets"];
    let slug = |texts: &Value| escape(&texts[0].as_str().unwrap().to_lowercase().replace(' ', "-"));
    if of_variant {
        target += &format!("/color/{}/size/{}", slug(&variant["color"]), slug(&variant["size"]));
    }
    if range {
        target += &format!("/price/{}..{}", rand::random_range(0..30), rand::random_range(30..90));
    }
    if sort.is_empty() { target } else { format!("{target}?sort={sort}") }
}

pub async fn run() {
    let mut columns = Vec::new();
    for (items, languages) in [(3000, 28), (100_000, 3)] {
        let site = Site::sample_shop(items, languages, rand::random());
        let mut figures = vec![("`import`", Cost::of(&site, &["import", "catalog.jsonl"]).to_string())];
        figures.push(("dictionary size", table::size(site.dictionary().len() as u64)));
        let (workload, origin) = (Workload::of(&site), site.serve_on_one_core(NO_PAGE_CACHE).await);
        for (work, of_variant, range, sort) in [
            ("a node of the tree, a second", false, false, ""),
            ("the same by title", false, false, "title"),
            ("a node and a price range, cheapest first", false, true, "cheapest"),
            ("a node, a colour, a size and a price range, cheapest first", true, true, "cheapest"),
        ] {
            let targets = (0..DISTINCT).map(|_| listing(&workload, of_variant, range, sort));
            figures.push((work, table::rate(Load::get(origin.address(), targets).median_rate(200).await)));
        }
        let pages = Load::get(origin.address(), workload.item_pages());
        figures.push(("item pages a second", table::rate(pages.median_rate(200).await)));
        columns.push(figures);
    }
    table::start("A shop", &["", "3,000 items, 28 languages", "100,000 items, 3 languages"]);
    columns[0].iter().zip(&columns[1]).for_each(|((work, small), (_, large))| table::row(&[work, small, large]));
}
