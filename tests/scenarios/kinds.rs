//! Trees, ranges, variants, sorts and listing records: their URLs, and their answers against the naive model.

use facetgate_tests::shop_model::{CONFIG, ShopModel};
use facetgate_tests::{Client, EdgeOptions, Site, eventually};
use serde_json::{Value, json};

const SHOP: &str = "[[facet]]\nname = 'category'\nkind = 'tree'\n[[facet]]\nname = 'price'\nkind = 'range'\n\
    [[facet]]\nname = 'color'\n[[facet]]\nname = 'added'\nkind = 'range'\ndates = true\n";

fn item(id: &str, category: &str, price: &str, color: &str) -> Value {
    json!({ "id": id, "facets": { "category": category, "price": price, "color": color, "added": "2026-03-01T10:00:00Z" } })
}

fn records() -> Vec<Value> {
    vec![
        item("a", "Men > Shirts", "19.90", "Red"),
        item("b", "Men>Color", "50", "Blue"),
        item("c", "Women > Shirts", "5", "Red"),
    ]
}

async fn assert_redirects(site: &Client, pairs: &[(&str, &str)]) {
    for (from, to) in pairs {
        let reply = site.get(&format!("/en/catalog{from}")).await;
        assert_eq!((reply.status, reply.header("location")), (301, &*format!("/en/catalog{to}")), "{from}");
    }
}

#[tokio::test]
async fn a_shop_equals_the_model_through_random_edits() {
    for (seed, items, has_variants, questions) in
        [(1, 6, true, 60), (2, 60, true, 60), (3, 1500, true, 20), (4, 80, false, 40)]
    {
        let mut model = ShopModel::new(seed, items, has_variants);
        let site = Site::new(CONFIG).with_records(&model.records());
        let origin = site.serve().await;
        for _ in 0..5 {
            model.check(&origin, questions).await;
            for _ in 0..6 {
                model.edit(&origin.admin).await;
            }
        }
        assert_eq!(origin.get("/_facetgate/dictionary").await.bytes, site.dictionary(), "seed {seed}");

        let export = site.run(&["export"]).ok();
        let copy = Site::new(CONFIG);
        copy.write("export.jsonl", &export);
        copy.run(&["restore", "export.jsonl"]).ok();
        assert_eq!(copy.run(&["export"]).ok(), export);
        model.check(&copy.serve().await.public, questions).await;
    }
}

#[tokio::test]
async fn the_worker_agrees_and_turns_away_what_no_one_variant_has() {
    let mut model = ShopModel::new(5, 14, true);
    let site = Site::new(CONFIG).with_records(&model.records());
    let origin = site.serve().await;
    let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;
    assert!(model.check(&edge, 400).await > 10);
    assert_eq!(origin.metric("verdicts_total", &["verdict=\"empty\""]).await, 0.0);
}

#[tokio::test]
async fn the_worker_forwards_what_a_dictionary_without_the_variants_cannot_tell() {
    let mut model = ShopModel::new(6, 150, true);
    let site = Site::new(CONFIG).with_records(&model.records()).set("edge.dictionary_kb", 6);
    let origin = site.serve().await;
    let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;
    let inspected = site.run(&["dictionary", "inspect", "dictionary.bin"]).ok();
    assert!(inspected.contains("Variants: left out") && !inspected.contains("Bitmaps: left out"), "{inspected}");
    model.check(&edge, 150).await;
}

#[tokio::test]
async fn ranges_and_nodes_have_one_url_each_at_the_origin_and_at_the_edge() {
    let site = Site::new(SHOP).with_records(&records());
    let origin = site.serve().await;
    let edge = EdgeOptions::new(site.dictionary(), &origin.url).start().await;
    for site in [&origin.public, &edge.client] {
        assert_redirects(
            site,
            &[
                ("/price/020..49.50", "/price/20..49.5"),
                ("/price/2e1..", "/price/20.."),
                ("/price/5", "/price/5..5"),
                ("?price.min=20&price.max=50&sort=newest", "/price/20..50?sort=newest"),
                ("/price/1..2?price.min=&price.max=19,9", "/price/..19.9"),
                ("/price/1..2/color/red?price.min=&price.max=", "/color/red"),
                ("/color/red/price/1../category/Men", "/category/men/price/1../color/red"),
                ("/category/women?category=men%2Fshirts", "/category/men/shirts"),
                ("/category/men%2Fshirts", "/category/men/shirts"),
                ("?added.min=2026-3-1", "/added/2026-03-01.."),
            ],
        )
        .await;
        for (target, verdict) in [
            ("/category/men/color-2/color/blue", "usable"),
            ("/category/shirts", "unknown"),
            ("/category/men/shirts,women/shirts", "too-deep"),
            ("/price/900..", "usable"),
            ("/price/900..?page=2", "past-end"),
            ("/category/women/price/1../color/blue", "empty"),
            ("/price/50..20", "malformed"),
            ("/price/cheap", "malformed"),
            ("?price.min=1,000", "malformed"),
            ("/price/1../price/2..", "malformed"),
            ("/added/2026-02-30..", "malformed"),
        ] {
            assert_eq!(site.get(&format!("/en/catalog{target}")).await.verdict(), verdict, "{target}");
        }
        assert_eq!(site.ids("/en/catalog/price/19.9..50/added/..2026-03-01").await, ["a", "b"]);
        assert_eq!(site.ids("/en/catalog/price/19.900000000000001..").await, ["b"]);
    }
}

#[tokio::test]
async fn a_new_price_leaves_the_dictionary_as_it_is_and_a_text_is_no_price() {
    let site = Site::new(SHOP).with_records(&records());
    let origin = site.serve().await;
    let etag = async || origin.get("/en/catalog").await.header("facetgate-dictionary").to_owned();
    let before = etag().await;
    let variants = json!({ "variants": [{ "facets": { "price": 7 } }, { "facets": { "price": 8 } }] });
    origin.admin.patch("/admin/items/c", variants).await.ok();
    assert_eq!(origin.ids("/en/catalog/price/8..9").await, ["c"]);
    assert_eq!(etag().await, before);

    let refused = origin.admin.patch("/admin/items/a", json!({ "facets": { "price": "ask us" } })).await;
    assert!(refused.status >= 400 && refused.text().contains("`ask us` is not a number"), "{}", refused.text());
}

#[tokio::test]
async fn renaming_a_node_redirects_all_that_lies_below_it() {
    let site = Site::new(SHOP).with_records(&records());
    let label = [json!({ "facet": "category", "value": "Men", "slug": "gents" })];
    site.import(&label).ok();
    assert!(site.import(&label).ok().contains("Values: 0 new or changed"));
    let origin = site.serve().await;
    assert_redirects(&origin, &[("/category/men/shirts/color/red", "/category/gents/shirts/color/red")]).await;

    origin.admin.patch("/admin/labels/category/gents%2Fshirts", json!({ "slug": "tops" })).await.ok();
    assert_redirects(&origin, &[("/category/men/shirts", "/category/gents/tops")]).await;
}

#[tokio::test]
async fn a_facet_changes_its_kind_with_no_new_import_and_keeps_its_urls() {
    let lists =
        "[[facet]]\nname = 'category'\n[[facet]]\nname = 'price'\n[[facet]]\nname = 'color'\n[[facet]]\nname = 'added'";
    let site = Site::new(lists).with_records(&records());
    let configure =
        |facets: &str| site.write("facetgate.toml", format!("[site]\nurl = 'https://example.com'\n{facets}"));
    configure(SHOP);
    let origin = site.serve().await;
    assert_eq!(origin.ids("/en/catalog/category/men/price/..20").await, ["a"]);
    assert_redirects(&origin, &[("/category/men-shirts", "/category/men/shirts"), ("/price/50", "/price/50..50")])
        .await;

    // A command that runs with the former configuration does not take the tree from the site that is up.
    configure(lists);
    site.import(&[item("d", "Men > Hats", "12", "Red")]).ok();
    let men = async || origin.get("/api/en/catalog/category/men/price/..20").await;
    eventually("the hat is under Men", async || {
        let reply = men().await;
        assert_ne!(reply.status, 404);
        reply.status == 200 && reply.json()["total"] == 2
    })
    .await;
    assert_eq!(origin.ids("/en/catalog/category/men/shirts").await, ["a"]);
}

#[tokio::test]
async fn values_that_look_the_same_are_one() {
    let colors = ["Navy blue", "navy\u{a0} blue", "Navy\u{200b} blue", "Ｎａｖｙ ｂｌｕｅ"];
    let items = colors.iter().zip(1..).map(|(color, id)| json!({ "id": id, "facets": { "color": color } }));
    let origin = Site::new(SHOP).with_records(&Vec::from_iter(items)).serve().await;
    let values = origin.json("/en/catalog").await["facets"][2]["values"].take();
    assert_eq!(json!([values[0]["label"], values[0]["count"], values[1]]), json!(["Navy blue", 4, null]));
}

#[tokio::test]
async fn a_listing_record_makes_its_listing_indexable_until_it_is_emptied() {
    let listing = json!({ "color": ["Red", "blue"], "category": "men" });
    let site = Site::new(SHOP).with_records(&records());
    site.import(&[json!({ "listing": { "colour": "Red" }, "title": "Reds" })]).fails_with(&["no facet `colour`"]);
    assert!(site.import(&[json!({ "listing": { "color": "Rad" }, "title": "Reds" })]).ok().contains("color: Rad"));
    site.import(&[json!({ "listing": listing, "title": "Bold colours for men" })]).ok();

    let (origin, path) = (site.serve().await, "/catalog/category/men/color/blue,red");
    assert_eq!(origin.get(&format!("/en{path}")).await.verdict(), "indexable");
    assert!(origin.get("/sitemap-1.xml").await.text().contains(path));
    assert!(origin.get("/robots.txt").await.text().contains(&format!("Allow: /*{path}$")));

    site.import(&[json!({ "listing": listing })]).ok();
    eventually("it is a plain listing", async || origin.get(&format!("/en{path}")).await.verdict() == "usable").await;
}
