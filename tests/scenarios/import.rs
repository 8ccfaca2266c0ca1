//! From a file to a site: `init`, `import` and `export`.

use std::io::Write;
use std::process::Stdio;

use facetgate_tests::Site;
use serde_json::{Value, json};

const PRODUCTS: &str = "\u{feff}Spring range;;;\r\n\r\nSKU;Name;Colour;Price\r\n\
    007;Mug;Red|Blue;9,50\r\n008;Jug;Blue;14,00\r\n009;Bowl;Green;7,25\r\n";

fn items(site: &Site) -> Vec<Value> {
    let mut items = site.export();
    items.retain(|record| record.get("id").is_some());
    for item in &mut items {
        item.as_object_mut().unwrap().retain(|key, _| !["boost", "views", "uses"].contains(&key.as_str()));
    }
    items
}

fn proposed_from(file: &str) -> Site {
    let site = Site::empty();
    site.write("products.csv", file);
    site.run(&["init", "--from", "products.csv"]).ok();
    site.run(&["import", "products.csv"]).ok();
    site
}

#[tokio::test]
async fn a_spreadsheet_becomes_a_site_in_three_commands() {
    let site = proposed_from(PRODUCTS);
    let origin = site.serve().await;
    assert_eq!(origin.ids("/en/catalog/colour/blue").await, ["007", "008"]);
    assert_eq!(origin.json("/en/catalog/item/007").await["title"], "Mug");
}

#[test]
fn init_writes_a_configuration_that_works_and_never_overwrites_one() {
    let site = Site::empty();
    site.run(&["init"]).ok();
    site.import(&[json!({"id": "a"})]).ok();
    site.write("facetgate.toml", "mine");
    site.run(&["init"]).fails_with(&["facetgate.toml exists"]);
    assert_eq!(std::fs::read_to_string(site.path("facetgate.toml")).unwrap(), "mine");
}

#[test]
fn init_takes_the_encoding_that_it_asks_for() {
    let site = Site::empty();
    site.write("old.csv", b"id,title\na,Caf\xe9\n");
    site.run(&["init", "--from", "old.csv"]).fails_with(&["old.csv, line 2", "--encoding"]);
    site.run(&["init", "--from", "old.csv", "--encoding", "windows-1252"]).ok();
    site.run(&["import", "old.csv"]).ok();
    assert_eq!(items(&site), [json!({"id": "a", "title": "Café"})]);
}

#[test]
fn an_export_restores_the_catalog_under_a_tables_mapping() {
    let site = proposed_from(PRODUCTS);
    let exported = site.export();
    let copy = site.set("store.url", "sqlite://copy.db").with_records(&exported);
    assert_eq!(copy.export(), exported);
}

#[test]
fn a_bad_row_a_dry_run_and_an_empty_file_all_change_nothing() {
    let site = proposed_from(PRODUCTS);
    let before = site.export();
    site.write("more.csv", "SKU,Name,Colour\n007,Beaker,Red\n010,Plate,White\n");
    site.write("bad.csv", "SKU,Name,Colour\n011,Dish,Red\n011,Tray,Red\n");
    site.write("empty.csv", "");

    site.run(&["import", "more.csv", "bad.csv"]).fails_with(&["bad.csv, line 3", "repeated", "import.columns.id"]);
    assert!(site.run(&["import", "more.csv", "--dry-run"]).ok().contains("1 added, 1 changed, 0 removed"));
    site.run(&["import", "empty.csv", "--replace"]).fails_with(&["3 of 3", "--force"]);
    assert_eq!(site.export(), before);
}

#[test]
fn a_pipe_is_read_like_a_file_even_when_its_last_date_settles_the_first() {
    let site = Site::new("");
    let mut import = site.command(&["import", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    import.stdin.take().unwrap().write_all(b"id\tpublished\na\t03/04/2026\nb\t25/04/2026\n").unwrap();
    assert!(import.wait().unwrap().success());
    assert_eq!(items(&site)[0]["published"], "2026-04-03");
}

#[test]
fn a_table_with_no_unique_column_gets_ids_that_the_next_import_finds_again() {
    let file = "title,artist,room\nStudy,Ames,1\nStudy,Bell,1\nStudy,Bell,2\nHarbour,Ames,2\nHarbour,Cole,1\n";
    let site = proposed_from(file);
    let ids = Vec::from_iter(items(&site).into_iter().map(|item| item["id"].clone()));
    assert_eq!(ids, ["study-ames", "study-bell", "study-bell--2", "harbour-ames", "harbour-cole"]);
    assert!(site.import_file(file, &["--replace"]).ok().contains("5 unchanged"));
}

#[test]
fn one_run_names_the_first_ten_faults() {
    let site = proposed_from(PRODUCTS);
    let file = "SKU,Name,Price,image\n1,Mug,soon,\n2,Jug,5,\n3,#REF!,5,\n4,Pot,5,ftp://example.com/pot\n5,Cup\n";
    site.import_file(file, &[]).fails_with(&["4 faults", "cell C2", "cell B4", "cell D5", "line 6"]);
    site.import_file(&format!("SKU,Price\n{}", "1,soon\n".repeat(50)), &[]).fails_with(&["first 10 faults", "B11"]);
}

/// The items that the manual's recipe for a guard makes of `file`.
fn by_recipe(shop: &str, file: &str) -> Value {
    let (_, section) = include_str!("../../docs/shops.md").split_once(&format!("### A guard for {shop}")).unwrap();
    let site = Site::new(section.split("```").nth(1).unwrap().strip_prefix("toml").unwrap());
    site.write("products.csv", file);
    site.run(&["import", "products.csv"]).ok();
    items(&site).into()
}

#[test]
fn woocommerce_variations_join_their_parents_and_drafts_stay_out() {
    let expected = json!([
        {"id": "30", "title": "Smock", "image": "https://example.com/smock.jpg", "fields": {"SKU": "smock"},
         "facets": {"categories": ["Clothing", "Tops", "Sale"], "color": ["Slate", "Red, dark", "Ochre"], "size": ["S", "M"]}},
        {"id": "40", "title": "Clogs", "facets": {"categories": ["Shoes"], "size": ["38,5", "39"]}},
        {"id": "50", "title": "Apron", "fields": {"SKU": "apron", "Sale price": "15", "Regular price": "18"},
         "facets": {"categories": ["Clothing"], "color": ["Slate"]}},
    ]);
    assert_eq!(by_recipe("WooCommerce", include_str!("shops/woocommerce.csv")), expected);
}

#[test]
fn magento_children_and_store_views_join_their_products() {
    let expected = json!([
        {"id": "smock", "title": "Smock",
         "facets": {"categories": ["Store", "Clothing", "Tops", "Sale"], "color": ["Slate", "Ochre"], "size": ["S", "M"]}},
        {"id": "apron", "title": "Apron", "fields": {"price": "18", "special_price": "15"},
         "facets": {"categories": ["Store", "Clothing"], "color": ["Slate", "Red, dark"]}},
        {"id": "kit", "title": "Kit", "facets": {"categories": ["Store", "Sale", "Clothing"], "color": ["Slate", "Red, dark"]}},
        {"id": "box", "title": "Box",
         "facets": {"categories": ["Store", "Sale", "Clothing"], "color": ["Slate", "Ochre", "Green"], "size": ["S"]}},
    ]);
    assert_eq!(by_recipe("Magento", include_str!("shops/magento.csv")), expected);
}
