//! What a shop's visitors see: prices, trees, ranges, variants, titles and item pages.

use std::collections::BTreeSet;

use facetgate_tests::{Client, Page, Site, run_node};
use serde_json::{Value, json};

use crate::controls::arrive;
use crate::crawl::{crawl, sitemap};

const CONFIG: &str = r#"
name = "Shop"
languages = ["en", "de"]
index_min_items = 2

[[facet]]
name = "category"
kind = "tree"

[[facet]]
name = "color"
swatches = true

[[facet]]
name = "size"
order = "natural"
folded = true

[[facet]]
name = "price"
kind = "range"
currency = "EUR"
steps = ["..25", "25..50", "50.."]

[[facet]]
name = "availability"
order = ["Out of stock", "In stock"]

[[sort]]
name = "cheapest"
by = "price"

[[field]]
name = "care"
label = { de = "Pflege" }
"#;

const RED: &str = "/_facetgate/assets/cover/cc0000-1.svg";
const BLUE: &str = "/_facetgate/assets/cover/0000cc-2.svg";

pub fn shop() -> Site {
    let simple = |id, category, color, size, price: f64| json!({ "id": id, "title": id, "facets": { "category": category, "color": color, "size": size, "price": price } });
    Site::new(CONFIG).with_records(&[
        json!({
            "id": "oxford", "title": "Oxford", "image": RED, "link": "https://shop.example/oxford",
            "description": "<p onclick=\"x()\">Soft <b>cotton</b></p><script>x()</script><a href=\"/cart\">Cart</a>",
            "description_format": "html", "fields": { "care": "30 °C" }, "facets": { "category": "Men > Shirts" },
            "variants": [
                { "id": "r", "facets": { "color": "Red", "size": "M", "price": 19.9, "availability": "In stock" } },
                { "id": "b", "facets": { "color": "Blue", "size": "XL", "price": 24.9, "availability": "Out of stock" },
                  "former_price": 30, "image": BLUE },
            ],
        }),
        simple("polo", "Men > Shirts", "Red", "XS", 35.0),
        simple("boot", "Men > Shoes", "Blue", "10", 1289.5),
        simple("blouse", "Women > Shirts", "Red", "M", 48.0),
        simple("sandal", "Women > Shoes", "Moss", "9.5", 20.0),
        json!({ "facet": "color", "value": "Moss", "swatch": "#8a9a5b" }),
        json!({
            "listing": { "category": "Women", "color": "Red" }, "title": { "en": "Red <for> her" },
            "description": { "en": "Bold.\n\nAnd bright." },
        }),
    ])
}

async fn page(site: &Client, listing: &str) -> Page {
    Page::of(&site.get(&format!("/en/catalog{listing}")).await.ok())
}

fn texts<'a>(page: &'a Page, class: &'a str) -> Vec<&'a str> {
    page.controls(class).map(|control| control.text.as_str()).collect()
}

fn values(listing: &Value, facet: usize) -> Vec<&str> {
    let values = listing["facets"][facet]["values"].as_array().unwrap();
    values.iter().map(|value| value["value"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_card_shows_the_variant_that_matches() {
    let site = shop();
    let origin = site.serve().await;
    for (listing, image, shown) in [
        ("/category/men", RED, "From €19.90"),
        ("/color/blue", BLUE, "€24.90 Was €30.00"),
        ("/price/20..25", BLUE, "€24.90 Was €30.00"),
        ("/size/m", RED, "€19.90"),
    ] {
        let page = page(&origin, listing).await;
        assert!(page.texts("b").contains(&shown), "{listing}: {:?}", page.texts("b"));
        assert_eq!(page.all("img").map(|image| image.get("src")).collect::<Vec<_>>(), [image], "{listing}");
    }
    assert!(page(&origin, "/color/blue").await.texts("small").contains(&"Shirts · Blue +1 · XL +1"));
    assert!(origin.get("/de/catalog").await.text().contains("1.289,50\u{a0}€"));
}

#[tokio::test]
async fn json_has_ranges_trees_orders_and_variants() {
    let site = shop();
    let origin = site.serve().await;
    let listing = origin.json("/en/catalog/category/women/shirts").await;
    assert_eq!(values(&listing, 0), ["men", "women", "women/shirts"]);
    assert_eq!(listing["facets"][1]["label"], "color");

    let listing = origin.json("/en/catalog/price/..25").await;
    let price = &listing["facets"][3];
    assert_eq!((&price["min"], &price["max"], &price["values"]), (&json!(19.9), &json!(1289.5), &Value::Null));
    assert_eq!(price["steps"][0], json!({ "value": "..25", "count": 2, "selected": true }));
    assert_eq!(price["histogram"][0], json!({ "from": 0, "until": 100, "count": 4 }));

    let listing = origin.json("/en/catalog").await;
    assert_eq!(values(&listing, 2), ["9-5", "10", "xs", "m", "xl"]);
    assert_eq!(values(&listing, 4), ["out-of-stock", "in-stock"]);

    let item = origin.json("/de/catalog/item/oxford").await;
    assert_eq!((&item["price"], &item["numbers"]), (&json!(19.9), &json!({ "price": [19.9, 24.9] })));
    assert_eq!((&item["images"], &item["description"]), (&json!([RED, BLUE]), &json!("Soft cotton\nCart")));
    assert_eq!(item["variants"][1]["former_price"], 30);
    assert_eq!(item["variants"][1]["facets"]["availability"][0]["label"], "Ausverkauft");
}

#[tokio::test]
async fn no_control_leads_to_a_404_and_links_lead_to_indexable_pages() {
    let site = shop();
    let origin = site.serve().await;
    for listing in [
        "",
        "/category/men/shirts",
        "/category/women/shoes/price/..25",
        "/category/women/color/red",
        "/category/men/shoes/color/blue,moss/price/..1",
        "/color/red/size/m/price/25..50?sort=cheapest",
        "/category/men/price/20..?q=polo",
    ] {
        let page = page(&origin, listing).await;
        let controls = page.all("a").chain(page.all("button").filter(|button| !button.has("popovertarget")));
        for control in controls.filter(|control| !control.has("disabled")) {
            let (reached, reply) = arrive(&origin, &page.click(control)).await;
            assert!(control.name != "a" || reply.verdict() == "indexable", "{listing} → {reached}");
        }
    }
    let linked = crawl(&origin).await;
    assert!(linked["/en/catalog/color/red"].find("a", "href", "/en/catalog/category/women/color/red").is_some());
    assert!(linked.keys().eq(sitemap(&origin).await.keys()));
}

#[tokio::test]
async fn a_range_with_no_hits_can_be_changed_or_removed() {
    let site = shop();
    let origin = site.serve().await;
    let empty = page(&origin, "/category/men/price/..5").await;
    assert!(empty.texts("h2").contains(&"Nothing matches these filters"));

    let high = empty.find("input", "name", "price.max").unwrap();
    assert_eq!((high.get("value"), high.get("placeholder")), ("5", "1289.50"));
    assert_eq!(arrive(&origin, &empty.submit(high, "40")).await.0, "/en/catalog/category/men/price/..40");
    let chip = empty.controls("chip").find(|chip| chip.text.ends_with("Up to €5")).unwrap();
    assert_eq!(chip.get("href"), "/en/catalog/category/men");
}

#[tokio::test]
async fn a_range_of_dates_has_date_inputs_and_a_year_is_not_grouped() {
    let config = "[[facet]]\nname = 'year'\nkind = 'range'\n[[facet]]\nname = 'bought'\nkind = 'range'\ndates = true";
    let work = |id, year, bought| json!({ "id": id, "facets": { "year": year, "bought": bought } });
    let site = Site::new(config).with_records(&[work("a", 1850, "2020-01-31"), work("b", 1901, "2021-06-01")]);
    let origin = site.serve().await;

    let all = page(&origin, "").await;
    let low = all.find("input", "name", "bought.min").unwrap();
    assert_eq!((low.get("type"), all.texts("small")), ("date", vec!["1850", "1901"]));
    let (reached, _) = arrive(&origin, &all.submit(low, "2021-01-01")).await;
    assert_eq!(origin.ids(&reached).await, ["b"]);
    assert_eq!(origin.json(&reached).await["facets"][1]["min"], "2020-01-31");
    assert_eq!(origin.json("/en/catalog/year/..1000").await["facets"][1].get("min"), Some(&Value::Null));
}

#[tokio::test]
async fn the_sidebar_nests_folds_and_offers_only_sorts_that_the_data_supports() {
    let site = shop();
    let origin = site.serve().await;
    let men = page(&origin, "/category/men").await;
    let nodes = men.controls("tree").map(|node| (node.get("data-depth"), node.text.as_str()));
    let expected = [("0", "Men selected 3"), ("1", "Shirts 2"), ("1", "Shoes 1"), ("0", "Women 2")];
    assert_eq!(nodes.collect::<Vec<_>>(), expected);
    assert_eq!(texts(&men, "sort"), ["Featured", "Most viewed", "Price: low to high"]);

    let is_open =
        |page: &Page| page.all("details").any(|facet| facet.text.trim().starts_with("Size") && facet.has("open"));
    assert!(!is_open(&men) && is_open(&page(&origin, "/size/m").await));
    let all = page(&origin, "").await;
    assert_eq!(all.all("svg").filter(|svg| svg.get("class") == "swatch").count(), 3);
    assert!(all.find("circle", "fill", "#8a9a5b").is_some());
}

#[tokio::test]
async fn titles_read_well_and_a_landing_page_has_its_own_texts() {
    let site = shop();
    let origin = site.serve().await;
    for (listing, heading, title) in [
        ("/category/men/shirts/color/red", "Red Shirts", "Red Shirts (Men) – Shop"),
        ("/color/red/size/m/price/20..49.5", "Red · Size: M · Price: €20.00 – €49.50", ""),
        ("/category/women/color/red", "Red <for> her", "Red <for> her – Shop"),
    ] {
        let page = page(&origin, listing).await;
        assert_eq!(page.texts("h1"), [heading]);
        assert!(page.texts("title")[0].starts_with(title), "{:?}", page.texts("title"));
    }
    let landing = page(&origin, "/category/women/color/red").await;
    assert!(landing.texts("p").ends_with(&["Bold.", "And bright."]));
    assert_eq!(landing.find("meta", "name", "description").unwrap().get("content"), "Bold. And bright.");
    let german = Page::of(&origin.get("/de/catalog/category/women/color/red").await.ok());
    assert_eq!(german.texts("h1"), ["Women · Red"]);

    let shirts = page(&origin, "/category/men/shirts").await;
    assert_eq!(texts(&shirts, "breadcrumbs"), ["All items", "Men"]);
    assert_eq!(shirts.structured_data()["breadcrumb"]["itemListElement"][2]["name"], "Shirts");
}

#[tokio::test]
async fn a_site_changes_the_patterns_of_its_titles() {
    let config = "title = '{site} | {heading}'\n[[facet]]\nname = 'artist'\ntitle = 'Works by {value}'";
    let site = Site::new(config).with_records(&[json!({ "id": "a", "facets": { "artist": "{site}" } })]);
    let origin = site.serve().await;
    assert_eq!(page(&origin, "/artist/site").await.texts("title"), ["Catalog | Works by {site}"]);
    Site::new("title = 'Shop'").run(&["serve"]).fails_with(&["site.title", "{heading}"]);
}

#[tokio::test]
async fn an_item_page_has_its_variants_a_safe_description_and_an_offer() {
    let site = shop();
    let origin = site.serve().await;
    let item = Page::of(&origin.get("/de/catalog/item/oxford").await.ok());
    assert_eq!(item.texts("th"), ["Farbe", "Größe", "Verfügbarkeit", "Preis"]);
    assert_eq!(item.texts("td")[4..], ["Blue", "XL", "Ausverkauft", "24,90\u{a0}€ Vorher 30,00\u{a0}€"]);
    assert_eq!(texts(&item, "breadcrumbs"), ["Alle Artikel", "Men", "Shirts"]);
    assert_eq!(item.find("a", "href", "https://shop.example/oxford").unwrap().text, "Jetzt kaufen");
    assert!(item.texts("dt").contains(&"Pflege"));

    assert_eq!(item.texts("b"), ["cotton"]);
    assert!(!item.elements.iter().any(|element| element.has("onclick") || element.text.contains("x()")));
    assert!(item.find("a", "href", "/cart").is_none());
    assert_eq!(origin.ids("/en/catalog?q=cotton").await, ["oxford"]);
    assert!(origin.ids("/en/catalog?q=onclick").await.is_empty());

    assert_eq!(item.find("meta", "property", "og:image").unwrap().get("content"), format!("https://example.com{RED}"));
    let product = &item.structured_data()["mainEntity"];
    let offers = json!({
        "@type": "AggregateOffer", "lowPrice": "19.9", "highPrice": "24.9", "offerCount": 2, "priceCurrency": "EUR",
        "availability": "https://schema.org/InStock", "url": "https://example.com/de/catalog/item/oxford",
    });
    assert_eq!((&product["@type"], &product["offers"]), (&json!("Product"), &offers));
    assert_eq!(page(&origin, "/item/polo").await.structured_data()["mainEntity"]["offers"]["price"], "35");
}

#[tokio::test]
async fn the_a_to_z_pages_list_every_value_once_and_link_the_indexable_ones() {
    let artists =
        (0..500).map(|number| format!("Baker {number:03}")).chain(["Zorn", "Éluard", "Éluard"].map(String::from));
    let records: Vec<_> =
        artists.enumerate().map(|(id, artist)| json!({ "id": id, "facets": { "artist": artist } })).collect();
    let site = Site::new("index_min_items = 2\n[[facet]]\nname = 'artist'\na_to_z = true").with_records(&records);
    let origin = site.serve().await;
    assert!(page(&origin, "").await.find("a", "href", "/en/catalog/artist").is_some());
    assert!(sitemap(&origin).await.contains_key("/en/catalog/artist"));

    let (first, second) = (page(&origin, "/artist").await, page(&origin, "/artist?page=2").await);
    assert_eq!(BTreeSet::from_iter(first.texts("bdi")).len(), 500);
    assert_eq!((second.texts("h2"), second.texts("bdi")), (vec!["E", "Z"], vec!["Éluard", "Zorn"]));
    assert_eq!(second.texts("title"), ["Artist: A to Z – Page 2 – Catalog"]);

    let (target, anchor) = first.controls("letters").last().unwrap().get("href").split_once('#').unwrap();
    assert_eq!((target, &*second.find("h2", "id", anchor).unwrap().text), ("/en/catalog/artist?page=2", "Z"));
    assert!(second.all("a").any(|link| link.text == "Éluard 2"));
    let zorn = second.all("button").find(|button| button.text == "Zorn 1").unwrap();
    assert_eq!(arrive(&origin, &second.click(zorn)).await.1.verdict(), "usable");
}

#[tokio::test]
async fn a_shopper_filters_by_price_and_looks_through_a_gallery() {
    let site = shop();
    run_node("shopfront.mjs", &[&site.serve().await.url]).await;
}
