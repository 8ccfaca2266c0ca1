//! What a search finds, and in what order. Every engine must pass [`check`] and [`check_edits`].

use facetgate_tests::{Client, Site, escape, eventually};
use serde_json::{Value, json};

pub const CONFIG: &str = r#"
languages = ["en", "de", "zh", "ja", "th"]

[[facet]]
name = "color"

[search]
synonyms = [["sofa", "couch"], ["tv", "television set"], ["手机", "电话"]]
"#;

pub fn records() -> Vec<Value> {
    let titled = |(id, title): (&str, Value)| json!({ "id": id, "title": title });
    let plain = [
        ("shirt", json!({ "en": "Linen shirt", "de": "Leinenhemd" })),
        ("skirt", json!("Linen skirt")),
        ("shorts", json!("Denim shorts")),
        ("dessert", json!({ "en": "Crème Brûlée™ torch", "de": "Großer Küchenbrenner" })),
        ("heart", json!("Green heart")),
        ("heat", json!("Heat pump")),
        ("part-1200", json!("Valve X1200")),
        ("sofa", json!("Corner sofa")),
        ("couch", json!("Corner couch")),
        ("set", json!("Television set")),
        ("syntax", json!("Rock AND roll NOT jazz")),
        ("pouch", json!({ "en": "Pouch", "zh": "小化妆包", "ja": "小さな化粧ポーチ", "th": "กระเป๋าเครื่องสำอาง" })),
        ("honda", json!({ "en": "Honda", "zh": "本田汽车", "ja": "東京都の地図", "th": "รถยนต์" })),
        ("local", json!({ "en": "Local", "zh": "本地田园", "ja": "京の都", "th": "ยางรถ" })),
        ("phone", json!({ "en": "Phone", "zh": "智能电话" })),
    ];
    let others = [
        json!({ "facet": "color", "value": "red", "label": { "en": "Crimson", "de": "Karmesin" } }),
        json!({ "id": "in-title", "title": "Brass compass" }),
        json!({ "id": "in-keywords", "title": "Finder", "keywords": { "en": ["compass"], "de": ["kompass"] } }),
        json!({ "id": "in-description", "title": "Kit", "description": "Comes with a compass.", "boost": 1000 }),
        json!({ "id": "lamp-1", "title": "Desk lamp", "facets": { "color": "red" }, "published": "2026-01-01", "views": 1 }),
        json!({ "id": "lamp-2", "title": "Floor lamp", "facets": { "color": "red" }, "published": "2026-03-01", "boost": -50, "views": 3 }),
        json!({ "id": "lamp-3", "title": "Wall lamp", "facets": { "color": "blue" }, "published": "2026-02-01", "boost": 50 }),
        json!({ "id": "rug", "title": "Rug", "facets": { "color": ["red", "white"] } }),
    ];
    plain.map(titled).into_iter().chain(others).collect()
}

/// What each row shows, its language, the text, and the ids in order.
const CASES: &[(&str, &str, &str, &[&str])] = &[
    ("all words", "en", "linen", &["shirt", "skirt"]),
    ("all words", "en", "shirt linen", &["shirt"]),
    ("all words", "en", "linen shorts", &[]),
    ("all words", "en", "linen xylophone", &[]),
    ("exact before mistyped", "en", "skirt", &["skirt"]),
    ("typos", "en", "spirt", &["shirt", "skirt"]),
    ("typos", "en", "lnien shrit", &["shirt"]),
    ("typos", "en", "televsiion", &["set"]),
    ("typos", "de", "kuchenbrener", &["dessert"]),
    ("a typo that makes another word", "en", "green heat", &["heart"]),
    ("a lost or misplaced space", "en", "heatpump", &["heat"]),
    ("a lost or misplaced space", "en", "hea tpump", &["heat"]),
    ("a digit is no typo", "en", "valve x1300", &[]),
    ("the last word is a prefix", "en", "denim sh", &["shorts"]),
    ("the last word is a prefix", "en", "de shorts", &[]),
    ("stems", "en", "shirts linen", &["shirt"]),
    ("case and accents", "en", "CREME brulee torch", &["dessert"]),
    ("case and accents", "de", "grosser", &["dessert"]),
    ("case and accents", "en", "ｄénim", &["shorts"]),
    ("title, keywords, description", "en", "compass", &["in-title", "in-keywords", "in-description"]),
    ("labels", "en", "crimson rug", &["rug"]),
    ("labels", "de", "karmesin floor", &["lamp-2"]),
    ("the language and its fallback", "de", "leinenhemd", &["shirt"]),
    ("the language and its fallback", "de", "denim", &["shorts"]),
    ("the language and its fallback", "de", "kompass", &["in-keywords"]),
    ("the language and its fallback", "en", "leinenhemd", &[]),
    ("inside a run", "zh", "包", &["pouch"]),
    ("inside a run", "zh", "化妆", &["pouch"]),
    ("inside a run", "ja", "化粧ポーチ", &["pouch"]),
    ("inside a run", "th", "เครื่อง", &["pouch"]),
    ("no scattered characters", "zh", "本田", &["honda"]),
    ("no scattered characters", "zh", "小包", &[]),
    ("no scattered characters", "ja", "京都", &["honda"]),
    ("no scattered characters", "th", "รถยาง", &[]),
    ("synonyms, after the word itself", "en", "sofa", &["sofa", "couch"]),
    ("synonyms, after the word itself", "en", "corner couch", &["couch", "sofa"]),
    ("synonyms", "en", "tv", &["set"]),
    ("synonyms", "zh", "手机", &["phone"]),
    ("no syntax", "en", "rock NOT jazz", &["syntax"]),
    ("no syntax", "en", "linen OR denim", &[]),
    ("no syntax", "en", "linen -shirt", &["shirt"]),
    ("no syntax", "en", "\"(denim^2 [", &[]),
    ("no syntax", "en", "+denim~ /shorts/* \\", &["shorts"]),
    ("no syntax", "en", "title_en:denim", &[]),
    ("no syntax", "en", "*", &[]),
];

/// `site` serves [`records`] under [`CONFIG`].
pub async fn check(site: &Client) {
    let mut wrong = Vec::new();
    for (what, language, text, expected) in CASES {
        let found = site.ids(&format!("/{language}/catalog?q={}", escape(text))).await;
        wrong.extend((found != *expected).then(|| format!("{what}: `{text}` found {found:?}, not {expected:?}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    assert_eq!(site.ids("/en/catalog?q=lamp").await, ["lamp-3", "lamp-1", "lamp-2"]);
    assert_eq!(site.ids("/en/catalog?q=lamp&sort=newest").await, ["lamp-2", "lamp-3", "lamp-1"]);
    assert_eq!(site.ids("/en/catalog?q=lamp&sort=popular").await, ["lamp-2", "lamp-1", "lamp-3"]);
    for text in ["lamp", "lmap"] {
        let red = site.json(&format!("/en/catalog/color/red?q={text}")).await;
        let counts = json!([["red", 2, true], ["blue", 1, false]]);
        assert_eq!(
            facetgate_tests::model::Model::shape(&red),
            json!({ "total": 2, "ids": ["lamp-1", "lamp-2"], "facets": [counts] })
        );
    }
    assert_eq!(site.ids("/en/catalog/color/blue?q=walllamp").await, ["lamp-3"]);
    assert_eq!(site.json("/en/catalog/color/white?q=lamp").await["total"], 0);
    assert_eq!(site.get("/en/catalog?q=lamp&page=2").await.verdict(), "past-end");
    for longest in ["lamp ".repeat(40), "包".repeat(200), "a".repeat(200), "lampe ".repeat(33)] {
        assert_eq!(site.get(&format!("/zh/catalog?q={}", escape(&longest))).await.verdict(), "usable", "{longest}");
    }
}

/// Changes the catalog, so it comes after [`check`].
pub async fn check_edits(site: &Client, admin: &Client) {
    let finds = async |text: &str, expected: &[&str]| {
        let target = format!("/en/catalog?q={text}");
        eventually(&format!("`{text}` finds {expected:?}"), async || site.ids(&target).await == expected).await;
    };
    admin.patch("/admin/items/shorts", json!({ "title": "Corduroy trousers" })).await.ok();
    finds("corduroy", &["shorts"]).await;
    finds("denim", &[]).await;

    admin.delete("/admin/items/skirt").await.ok();
    finds("linen", &["shirt"]).await;
    finds("skirt", &["shirt"]).await;
    admin.put("/admin/items/towel", json!({ "id": "towel", "title": "Bath towel" })).await.ok();
    finds("towel", &["towel"]).await;
    finds("linen", &["shirt"]).await;

    admin.patch("/admin/labels/color/red", json!({ "label": "Vermilion" })).await.ok();
    finds("vermilion+rug", &["rug"]).await;
    finds("crimson", &[]).await;
    admin.put("/admin/labels/color/red", json!({ "label": { "de": "Rot" } })).await.ok();
    finds("red+rug", &["rug"]).await;

    admin.patch("/admin/items/lamp-2", json!({ "boost": 100 })).await.ok();
    finds("lamp", &["lamp-2", "lamp-3", "lamp-1"]).await;
}

#[tokio::test]
async fn the_embedded_search_finds_what_people_mean() {
    let site = Site::new(CONFIG).with_records(&records());
    let origin = site.serve().await;
    check(&origin).await;
    check_edits(&origin, &origin.admin).await;
}

#[tokio::test]
async fn a_word_in_many_titles_follows_edits_after_it_was_searched_for() {
    let lamps = (0..300).map(|number| json!({ "id": number.to_string(), "title": "Lamp" }));
    let origin = Site::new(CONFIG).with_records(&Vec::from_iter(lamps)).serve().await;
    assert_eq!(origin.json("/en/catalog?q=lamp").await["total"], 300);

    origin.admin.delete("/admin/items/0").await.ok();
    origin.admin.patch("/admin/items/1", json!({ "title": "Rug" })).await.ok();
    assert_eq!(origin.json("/en/catalog?q=lamp").await["total"], 298);
    assert_eq!(origin.ids("/en/catalog?q=lamp").await[0], "10");
}
