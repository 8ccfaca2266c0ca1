//! Catalog text and visitors' text stay text.

use facetgate_tests::{Page, Site, escape};
use serde_json::json;

use crate::controls::arrive;
use crate::crawl::sitemap;

const TEXTS: [&str; 6] = [
    "<xss>bold</xss>",
    "\" xss=\"1",
    "' xss='1",
    "</script></title><!--<script><xss>",
    "&amp; ]]> \\\" %2F?#, {{ 7 * 7 }} {count}",
    "a\u{2028}b\u{202E}c",
];

fn assert_nothing_was_injected(page: &Page) {
    for element in &page.elements {
        assert!(element.name != "xss" && !element.has("xss"), "{element:?}");
    }
}

#[tokio::test]
async fn markup_in_any_field_is_shown_as_it_was_written() {
    let name = TEXTS.concat();
    let record = |text: &str| {
        json!({
            "id": text, "title": text, "description": text, "facets": { "tag": text }, "fields": { text: text, "price": text },
            "image": format!("/{text}"), "link": format!("https://example.org/{text}"),
        })
    };
    let config =
        format!("name = {0}\nindex_min_items = 1\n[[facet]]\nname = \"tag\"\nlabel = {0}\nshow = 5", json!(name));
    let site = Site::new(&config).with_records(&TEXTS.map(record));
    let origin = site.serve().await;

    for target in sitemap(&origin).await.keys() {
        let page = Page::of(&origin.get(target).await.ok());
        assert_nothing_was_injected(&page);
        assert!(page.texts("title")[0].contains(&name), "{target}");
        assert_eq!(page.structured_data()["url"], format!("https://example.com{target}"));
    }
    for text in TEXTS {
        let target = format!("/en/catalog/item/{}", escape(text));
        let page = Page::of(&origin.get(&target).await.ok());
        assert_eq!(page.texts("h1"), [text]);
        assert_eq!(page.structured_data()["name"], text);
        assert_eq!(origin.json(&target).await["title"], text);
        origin.post(page.all("main").next().unwrap().get("data-view")).await.ok();

        let listing = Page::of(&arrive(&origin, &page.click(page.controls("tag").next().unwrap())).await.1);
        // A value loses its invisible characters, so that values which look the same are one.
        assert_eq!(listing.texts("h1"), [text.replace('\u{2028}', " ").replace('\u{202E}', "")]);
        assert_eq!(listing.controls("cards").map(|card| card.get("href")).collect::<Vec<_>>(), [target]);
    }
}

#[tokio::test]
async fn markup_in_a_node_a_variant_a_swatch_or_a_landing_page_is_not_run() {
    let text = json!(TEXTS[..4].concat());
    let config = format!(
        "index_min_items = 1\n[[facet]]\nname = 'kind'\nkind = 'tree'\n[[facet]]\nname = 'tag'\na_to_z = true\n\
         [[facet]]\nname = 'price'\nkind = 'range'\nsteps = ['..5']\nunit = {text}\nlabel = {text}\n\
         [[sort]]\nname = 'cheap'\nby = 'price'\n[[field]]\nname = 'note'\nlabel = {text}"
    );
    let url = format!("/{}", TEXTS[..4].concat());
    let variant = |price| json!({ "id": text, "facets": { "tag": text, "price": price }, "image": url, "link": url });
    let site = Site::new(&config).with_records(&[
        json!({
            "id": "a", "facets": { "kind": "Top > Below" }, "image": "/first", "variants": [variant(1), variant(2)],
            "description": text, "description_format": "html", "fields": { "note": 1 },
        }),
        json!({ "facet": "kind", "value": "Top", "label": text }),
        json!({ "facet": "tag", "value": text, "swatch": url }),
        json!({ "listing": { "kind": "Top" }, "title": text, "description": text, "meta_description": text }),
    ]);
    let origin = site.serve().await;

    let targets = Vec::from_iter(sitemap(&origin).await.into_keys().chain(["/en/catalog/price/..5".into()]));
    assert_eq!(targets.len(), 7);
    for target in targets {
        let page = Page::of(&origin.get(&target).await.ok());
        assert_nothing_was_injected(&page);
        assert!(page.texts("body")[0].contains(TEXTS[0]), "{target}");
    }
}

#[tokio::test]
async fn markup_in_a_url_is_shown_as_it_was_written() {
    let site = crate::small::site();
    let origin = site.serve().await;
    for text in TEXTS {
        let escaped = escape(text);
        for (target, input) in [
            (format!("/en/catalog/color/red?q={escaped}"), "q"),
            (format!("/_facetgate/find/en/catalog?find[color]={escaped}"), "find[color]"),
        ] {
            let page = Page::of(&origin.get(&target).await.ok());
            assert_nothing_was_injected(&page);
            assert_eq!(page.find("input", "name", input).unwrap().get("value"), text);
        }
        for missing in
            [format!("/{escaped}"), format!("/en/catalog/color/{escaped}"), format!("/en/catalog?sort={escaped}")]
        {
            let reply = origin.get(&missing).await;
            assert_eq!(reply.status, 404);
            assert_nothing_was_injected(&Page::of(&reply));
        }
    }

    let redirect = origin.get("/en/catalog/?q=a%0D%0ASet-Cookie:+b&x=%0D%0ASet-Cookie:c").await;
    assert_eq!(redirect.header("location"), "/en/catalog?q=a%0D%0ASet-Cookie%3A%20b&x=%0D%0ASet-Cookie:c");
    assert_eq!(redirect.header("set-cookie"), "");
}

#[tokio::test]
async fn a_slug_loses_its_markup() {
    let site = crate::small::site().with_records(&[json!({ "facet": "color", "value": "blue", "slug": "\"'><xss>" })]);
    let origin = site.serve().await;
    for target in ["/en/catalog", "/en/catalog?sort=newest"] {
        let page = Page::of(&origin.get(target).await.ok());
        assert_nothing_was_injected(&page);
        let blue = page.controls("options").find(|option| option.text.starts_with("blue")).unwrap();
        let (reached, reply) = arrive(&origin, &page.click(blue)).await;
        assert_nothing_was_injected(&Page::of(&reply));
        assert_eq!(origin.ids(&reached).await, ["a4"]);
    }
    assert!(sitemap(&origin).await.contains_key("/en/catalog/color/xss"));
}

#[tokio::test]
async fn a_script_url_is_refused() {
    let site = Site::new("");
    let origin = site.serve().await;
    for url in [
        "javascript:alert(1)",
        " JaVaScRiPt:alert(1)",
        "java\tscript:alert(1)",
        "\u{1}javascript:1",
        "vbscript:1",
        "data:text/html,<b>",
    ] {
        for field in ["link", "image"] {
            let reply = origin.admin.put("/admin/items/a", json!({ "id": "a", field: url })).await;
            assert!((400..500).contains(&reply.status) && reply.text().contains(field), "{url:?}: {}", reply.text());
        }
    }
    site.import(&[json!({ "id": "a", "link": "javascript:alert(1)" })]).fails_with(&["records.jsonl", "link"]);
    assert_eq!(origin.admin.get("/admin/items/a").await.status, 404);
}
