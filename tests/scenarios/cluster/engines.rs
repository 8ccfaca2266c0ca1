//! The same answers from both engines and both databases.

use std::time::{Duration, Instant};

use facetgate_tests::model::{CONFIG, Model};
use facetgate_tests::servers::OpenSearch;
use facetgate_tests::shop_model::{self, ShopModel};
use facetgate_tests::{Fleet, Origin, Reply, Site, escape, eventually};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{EMBEDDED, all_list, on_server, serving, small_site};
use crate::search;

#[tokio::test(flavor = "multi_thread")]
async fn three_origins_on_postgres_equal_the_model_on_either_engine() {
    let mut model = Model::new(11, 300);
    let site = Site::new(CONFIG).set("cache.page_mb", 0);
    site.write_records("catalog.jsonl", &model.records());
    let fleet = serving(site).await;
    let embedded = fleet.serve_with(&[("search.browse", "embedded")]).await;
    for origin in fleet.origins.iter().cycle().take(6) {
        on_server(origin, async || model.check(origin, 25).await).await;
        model.check(&embedded, 15).await;
        for writer in fleet.origins.iter().cycle().take(9) {
            model.edit(&writer.admin).await;
        }
        embedded.indexed_since(Instant::now()).await;
        fleet.indexed().await;
    }
    assert_eq!(fleet.metric("sync_repairs_total", &[]).await, 0.0, "the pushes alone kept the index right");
}

#[tokio::test]
async fn opensearch_beside_sqlite_equals_the_model() {
    for (seed, items) in [(12, 0), (13, 80)] {
        let mut model = Model::new(seed, items);
        let site = Site::new(CONFIG).set("cache.page_mb", 0).set("search.url", OpenSearch::shared().await.url());
        let site = site.with_records(&model.records());
        let origin = site.serve().await;
        for _ in 0..3 {
            origin.indexed_since(Instant::now()).await;
            on_server(&origin, async || {
                origin.json("/en/catalog").await;
                model.check(&origin, 25).await;
            })
            .await;
            for _ in 0..10 {
                model.edit(&origin.admin).await;
            }
        }
    }
}

#[tokio::test]
async fn opensearch_equals_the_model_of_a_shop_with_and_without_variants() {
    for (seed, has_variants) in [(14, true), (15, false)] {
        let mut model = ShopModel::new(seed, 60, has_variants);
        let site =
            Site::new(shop_model::CONFIG).set("cache.page_mb", 0).set("search.url", OpenSearch::shared().await.url());
        let site = site.with_records(&model.records());
        let origin = site.serve().await;
        for _ in 0..3 {
            origin.indexed_since(Instant::now()).await;
            on_server(&origin, async || _ = model.check(&origin, 40).await).await;
            for _ in 0..8 {
                model.edit(&origin.admin).await;
            }
        }
        assert_eq!(origin.metric("sync_repairs_total", &[]).await, 0.0);
    }
}

#[tokio::test]
async fn opensearch_finds_what_people_mean() {
    let site = Site::new(search::CONFIG).set("cache.page_mb", 0).set("search.url", OpenSearch::shared().await.url());
    let site = site.with_records(&search::records());
    let origin = site.serve().await;
    origin.indexed_since(Instant::now()).await;
    on_server(&origin, async || search::check(&origin).await).await;
    search::check_edits(&origin, &origin.admin).await;
}

/// With no text index of its own, an origin answers 503 when the server is slow.
async fn patiently(origin: &Origin, target: &str) -> Reply {
    let mut reply = None;
    eventually(&format!("{target} is answered"), async || reply.insert(origin.get(target).await).status != 503).await;
    reply.unwrap()
}

/// A title as someone might look for it: whole, in part, mistyped, or beside a word of the description.
fn search_text(item: &Value, language: &str, random: &mut StdRng) -> String {
    let text = |field: &str| item[field][language].as_str().unwrap().chars().collect::<Vec<_>>();
    let mut title = text("title");
    let at = random.random_range(0..title.len() - 1);
    match random.random_range(0..6) {
        0 => title.truncate(at + 1),
        1 => drop(title.drain(..at)),
        2 => title.swap(at, at + 1),
        3 => drop(title.remove(at)),
        4 => title = text("description").into_iter().skip(at).take(12).collect(),
        _ => {}
    }
    title.into_iter().collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn text_searches_give_the_same_pages_on_either_engine() {
    let sample = || {
        let site = Site::sample(150, 28, 3).set("site.page_size", 5);
        let config = std::fs::read_to_string(site.path("facetgate.toml")).unwrap();
        site.write(
            "facetgate.toml",
            config + "\n[search]\nsynonyms = [[\"blueprint\", \"business plan\", \"poster\"]]",
        );
        site
    };
    let fleet = serving(sample().set("search.fallback_items", 0)).await;
    let reference = sample();
    reference.run(&["import", "catalog.jsonl"]).ok();
    let (embedded, mut random) = (reference.serve().await, StdRng::seed_from_u64(4));
    let items: Vec<_> = reference.export().into_iter().filter(|record| record["id"].is_string()).collect();

    let many_words = "ready to edit template with layouts style main color ".repeat(3);
    let odd =
        ["blueprint", "business plan", "free", "\"a\" OR *:* \\", "?!", "a", &many_words, &"ящфыжэюйцу".repeat(3)];
    let mut searches: Vec<_> = odd.into_iter().map(|text| ("de".to_owned(), text.to_owned())).collect();
    for language in items[0]["title"].as_object().unwrap().keys().cycle().take(28 * 6) {
        searches
            .push((language.to_lowercase(), search_text(items.choose(&mut random).unwrap(), language, &mut random)));
    }
    let mut with_hits = 0;
    for ((language, text), origin) in searches.iter().zip(fleet.origins.iter().cycle()) {
        let filter = ["", "", "/tier/free", "/tier/free/color/blue,green,red"].choose(&mut random).unwrap();
        let rest = ["", "", "", "&sort=newest", "&sort=popular", "&page=2"].choose(&mut random).unwrap();
        let target = format!("/api/{language}/catalog{filter}?q={}{rest}", escape(text.trim()));
        let (expected, found) = (embedded.get(&target).await, patiently(origin, &target).await);
        assert_eq!((found.status, found.text()), (expected.status, expected.text()), "{language}: {text}: {target}");
        with_hits += usize::from(found.status == 200 && found.json()["total"] != 0);
    }
    assert!(with_hits > searches.len() / 2, "{with_hits} searches found something");
    assert_eq!(fleet.metric("queries_total", EMBEDDED).await, 0.0);
    assert_eq!(fleet.metric("backend_errors_total", &["backend=\"search\"", "kind=\"error\""]).await, 0.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_catalog_pages_past_the_ten_thousandth_hit() {
    const ITEMS: usize = 20_200;
    const PAGE: usize = 70;
    let mut fleet = Fleet::new(Site::new("page_size = 70").set("search.fallback_items", 10_000)).await;
    let id = |number: &usize| format!("{number:05}");
    let records = (0..ITEMS).map(|number| json!({ "id": id(&number), "title": "Lamp", "boost": number % 7 }));
    fleet.site.import(&records.collect::<Vec<_>>()).ok();
    fleet.origins.push(fleet.serve_with(&[]).await);
    fleet.indexed().await;
    let origin = &fleet.origins[0];

    let by_id = Vec::from_iter(0..ITEMS);
    let mut featured = by_id.clone();
    featured.sort_by_key(|number| std::cmp::Reverse(number % 7));
    for (query, order) in [("q=lamp", &featured), ("q=lamp&sort=newest", &by_id), ("sort=popular", &by_id)] {
        for page in [142, 143, 144, 287, 289] {
            let found = Model::shape(&patiently(origin, &format!("/api/en/catalog?{query}&page={page}")).await.json());
            let expected: Vec<_> = order.iter().skip((page - 1) * PAGE).take(PAGE).map(id).collect();
            assert_eq!((&found["total"], &found["ids"]), (&json!(ITEMS), &json!(expected)), "{query}, page {page}");
        }
        for page in [290, 999_999] {
            assert_eq!(patiently(origin, &format!("/en/catalog?{query}&page={page}")).await.verdict(), "past-end");
        }
    }

    fleet.relay("search").cut();
    assert_eq!(origin.get("/en/catalog?q=lamps").await.status, 503, "only the server can search");
    origin.get("/en/catalog?page=2").await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn pins_and_timed_boosts_order_both_engines_alike() {
    let mut fleet = serving(small_site(&[("cache.page_mb", "0"), ("site.page_size", "6")])).await;
    let soon = jiff::Timestamp::now().checked_add(Duration::from_secs(3)).unwrap().strftime("%FT%TZ").to_string();
    for (id, change) in [
        ("a1", json!({ "boost": -1_000_000 })),
        ("a2", json!({ "boost": 900, "boost_period": { "until": soon } })),
        ("a3", json!({ "boost": 50, "boost_period": { "from": soon }, "pins": [{ "period": { "until": soon } }] })),
        ("a4", json!({ "boost": 1_000_000, "pins": [{ "facets": { "color": "red" } }] })),
        ("a5", json!({ "pins": [{ "position": 2 }] })),
        ("a6", json!({ "pins": [{ "position": 1, "period": { "from": soon } }] })),
    ] {
        fleet.origins[0].admin.patch(&format!("/admin/items/{id}"), change).await.ok();
    }
    fleet.origins[2] = fleet.serve_with(&[("search.browse", "embedded")]).await;
    let orders = [("", "a6 a5 a4 a3 a2 a1"), ("/color/red", "a3 a2 a1"), ("?sort=newest", "a1 a2 a3 a4 a5 a6")];
    for (listing, order) in orders {
        all_list(&fleet, &format!("/en/catalog{listing}"), order).await;
    }

    fleet.indexed().await;
    let origin = &fleet.origins[1];
    on_server(origin, async || {
        for (listing, order) in orders.into_iter().chain([("?q=item", "a4 a3 a2 a5 a6 a1")]) {
            assert_eq!(origin.ids(&format!("/en/catalog{listing}")).await.join(" "), order, "{listing}");
        }
    })
    .await;
}
