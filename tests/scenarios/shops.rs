//! From a shop's export to a site, and the imports that follow.

use facetgate_tests::Site;
use serde_json::{Value, json};

const EXPORT: &str = "\
ID,Type,SKU,Name,Published,In stock?,Sale price,Regular price,Categories,Parent,Attribute 1 name,Attribute 1 value(s)
1,variable,coat,Coat,1,1,,,Men > Coats,,Size,\"M, L\"
2,variation,coat-m,Coat - M,1,0,60,80,,coat,Size,M
3,variation,coat-l,Coat - L,1,1,,90,,coat,Size,L
4,simple,1,Cap,1,1,,15,Men > Hats,,Size,M
5,variable,vest,Vest,1,1,,,Women > Coats,,Size,\"M, L\"
6,variation,vest-m,Vest - M,1,1,,40,,vest,Size,M
7,variation,vest-l,Vest - L,1,1,,40,,vest,Size,L
8,simple,belt,Belt,-1,1,,20,Men,,,
";

fn shop_of(file: &str, options: &[&str]) -> Site {
    let site = Site::empty();
    site.write("export", file);
    site.run(&[&["init", "--from", "export"], options].concat()).ok();
    site.run(&["import", "export"]).ok();
    site
}

/// The price of the item, or of each variant, with the former one where there is one.
fn prices(site: &Site, id: &str) -> Vec<String> {
    let item = site.exported(id);
    let price = |offer: &Value| {
        let former = offer["former_price"].as_str().map(|former| format!(" was {former}"));
        format!("{}{}", offer["facets"]["price"][0].as_str().unwrap(), former.unwrap_or_default())
    };
    item["variants"].as_array().map_or(std::slice::from_ref(&item), Vec::as_slice).iter().map(price).collect()
}

#[tokio::test]
async fn an_export_becomes_a_shop_in_three_commands() {
    let site = shop_of(EXPORT, &["--currency", "EUR", "--shop-url", "https://shop.example"]);
    let origin = site.serve().await;
    assert_eq!(origin.ids("/en/catalog?sort=cheapest").await, ["4", "5", "1"]);
    assert_eq!(origin.ids("/en/catalog/category/men/coats").await, ["1"]);
    assert_eq!(origin.ids("/en/catalog/price/50..70").await, ["1"]);
    assert_eq!(origin.ids("/en/catalog/availability/in-stock/size/m").await, ["4", "5"]);
    assert_eq!(site.exported("4")["link"], "https://shop.example/?p=4");
    assert!(std::fs::read_to_string(site.path("facetgate.toml")).unwrap().contains("\ncurrency = \"EUR\""));
}

#[test]
fn the_next_export_changes_what_the_shop_changed() {
    let site = shop_of(EXPORT, &[]);
    assert!(site.import_file(EXPORT, &["--replace"]).ok().contains("0 changed, 0 removed, 3 unchanged"));

    let lines = EXPORT.lines().filter(|line| !line.contains("coat-l"));
    let next = Vec::from_iter(lines)
        .join("\n")
        .replace("0,60,80", "0,,80")
        .replace("Cap,1", "Cap,0")
        .replace("Belt,-1", "Belt,1");
    assert!(site.import_file(&next, &[]).ok().contains("1 added, 1 changed, 1 removed"));
    assert_eq!([prices(&site, "1"), prices(&site, "8")], [["80"], ["20"]]);

    let exported = site.export();
    let copy = site.set("store.url", "sqlite://copy.db").with_records(&exported);
    assert_eq!(copy.export(), exported);
}

#[test]
fn a_price_list_reaches_variants_by_their_sku_and_publishes_nothing() {
    let site = shop_of(EXPORT, &[]);
    let report = site.import_file("id,price\ncoat-l,95\n4,17\n5,44\n8,21\nscarf,9\n", &[]).ok();
    assert!(report.contains("0 added, 3 changed") && report.contains("has that id or SKU: scarf"), "{report}");
    assert_eq!(prices(&site, "1"), ["60 was 80", "95"]);
    assert_eq!((prices(&site, "4"), prices(&site, "5")), (vec!["17".into()], vec!["44".to_owned(); 2]));
    assert_eq!(site.exported("1")["variants"][1]["facets"]["size"], json!(["L"]));
    assert!(site.exported("8").is_null() && site.exported("5")["facets"]["price"].is_null());

    site.import_file("id,price\n1,50\n", &[]).fails_with(&["line 2", "variants of `1` differ", "coat-m, coat-l"]);
}

#[test]
fn a_list_in_the_shops_own_terms_keeps_sales_and_tells_a_sku_from_an_id() {
    let site = shop_of(EXPORT, &[]);
    site.import_file("SKU,Regular price,In stock?\ncoat-m,85,1\n1,16,0\n", &[]).ok();
    assert_eq!([prices(&site, "1"), prices(&site, "4")].concat(), ["60 was 85", "90", "16"]);
    assert_eq!(site.exported("4")["facets"]["availability"], json!(["Out of stock"]));

    site.import_file("SKU,Regular price,Sale price\ncoat-m,85,\ncoat-l,90,75\n", &[]).ok();
    assert_eq!(prices(&site, "1"), ["85", "75 was 90"]);
    site.import_file("SKU,Published\nvest,0\n", &[]).fails_with(&["`Published`", "full export"]);
}

#[test]
fn an_export_that_lacks_rows_or_columns_keeps_the_variants() {
    let site = shop_of(EXPORT, &[]);
    let before = site.export();
    let rows = |kind: &str| {
        Vec::from_iter(EXPORT.lines().filter(|row| row.contains(kind) || row.starts_with("ID"))).join("\n")
    };
    site.import_file(&rows("variable"), &[]).ok();
    site.import_file(&rows("variation"), &[]).ok();
    let narrow = "ID,Type,SKU,Name,Regular price,Parent\n5,variable,vest,Vest,,\n\
                  6,variation,vest-m,M,40,vest\n7,variation,vest-l,L,40,vest\n";
    site.import_file(narrow, &[]).ok();
    assert_eq!(site.export(), before);
}

#[test]
fn variants_from_records_take_a_price_list_too() {
    let variant = |id, price| json!({"id": id, "facets": {"size": id, "price": price}});
    let site =
        shop_of(&json!({"id": "a", "title": "Mug", "variants": [variant("s", 5), variant("l", 7)]}).to_string(), &[]);
    site.import_file("id;price\nl;7,50\n", &[]).ok();
    assert_eq!(prices(&site, "a"), ["5", "7.5"]);
    assert!(site.exported("l").is_null());
}
