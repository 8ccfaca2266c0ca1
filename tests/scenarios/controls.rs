//! Where links, buttons and boxes lead.

use std::collections::{BTreeMap, BTreeSet};

use facetgate_tests::model::{CONFIG, Model};
use facetgate_tests::{Client, Page, Reply, Site};
use rand::seq::IndexedRandom;
use serde_json::json;

const CAPS: [(&str, usize); 3] = [("kind", 1), ("color", 3), ("tag", 2)];
const MAX_FILTERS: usize = 4;

/// All that a listing's URL says: the values of `language`, of each facet and of each parameter.
type State = BTreeMap<String, BTreeSet<String>>;

fn state(target: &str) -> State {
    let url = url::Url::parse(&format!("http://site{target}")).unwrap();
    let segments: Vec<_> = url.path_segments().unwrap().collect();
    let facets = segments[2..].chunks(2).map(|pair| (pair[0].into(), pair[1].split(',').map(String::from).collect()));
    let parameters = url.query_pairs().map(|(name, value)| (name.into(), [value.into()].into()));
    facets.chain(parameters).chain([("language".into(), [segments[0].into()].into())]).collect()
}

/// The names whose values differ.
fn changes<'a>(from: &'a State, to: &'a State) -> Vec<&'a str> {
    let names: BTreeSet<_> = from.keys().chain(to.keys()).map(String::as_str).collect();
    names.into_iter().filter(|name| from.get(*name) != to.get(*name)).collect()
}

/// Follows one redirect at most, and asserts a 200.
pub async fn arrive(site: &Client, target: &str) -> (String, Reply) {
    let (mut target, mut reply) = (target.to_owned(), site.get(target).await);
    if matches!(reply.status, 301 | 302) {
        target = reply.header("location").to_owned();
        reply = site.get(&target).await;
    }
    assert_eq!(reply.status, 200, "{target}");
    (target, reply)
}

async fn check_every_control(site: &Client, target: &str, page: &Page) {
    let facets = &CAPS.map(|(name, _)| name);
    let roles: [(&str, &[&str]); 7] = [
        ("options", facets),
        ("chip", &["kind", "color", "tag", "q"]),
        ("sort", &["sort"]),
        ("menu", &["language"]),
        ("pager", &["page"]),
        ("search", &[]),
        ("clear", &["kind", "color", "tag", "q", "sort"]),
    ];
    for (class, may_change) in roles {
        for control in page.controls(class).filter(|control| !control.has("disabled")) {
            let (reached, reply) = arrive(site, &page.click(control)).await;
            let (mut from, to, click) = (state(target), state(&reached), format!("{target} → {reached}"));
            assert!(
                control.name != "a" || (reply.verdict(), control.get("href")) == ("indexable", &reached),
                "{click}"
            );
            if class != "pager" {
                from.remove("page");
            }
            let changed = changes(&from, &to);
            assert!(changed.iter().all(|name| may_change.contains(name)), "{click}");
            let stays = class == "search"
                || control.has("aria-current")
                || (class, control.get("aria-pressed")) == ("sort", "true");
            assert!(class == "clear" || changed.len() == usize::from(!stays), "{click}");
            // A facet with several values gains or loses one, unless it is cleared.
            for (old, new) in ["color", "tag"].iter().filter_map(|facet| from.get(*facet).zip(to.get(*facet))) {
                assert!(old.symmetric_difference(new).count() <= 1, "{click}");
            }
        }
    }
}

#[tokio::test]
async fn a_click_changes_one_thing_and_never_meets_a_404() {
    let mut model = Model::new(7, 60);
    let site = Site::new(CONFIG).with_records(&model.records());
    let origin = site.serve().await;
    let (mut checked, mut disabled_seen) = (0, 0);
    while checked < 80 {
        let mut target = model.any_listing().target(["en", "de"].choose(&mut model.random).unwrap());
        if let Some(text) =
            [None, None, Some("item"), Some("b%20%26"), Some("nowhere")].choose(&mut model.random).unwrap()
        {
            target += &format!("{}q={text}", if target.contains('?') { '&' } else { '?' });
        }
        let reply = origin.get(&target).await;
        if reply.status != 200 {
            continue;
        }
        let page = Page::of(&reply);
        check_every_control(&origin, &target, &page).await;
        checked += 1;

        let (chosen, listing) = (state(&target), origin.json(&target).await);
        let chosen = CAPS.map(|(facet, _)| chosen.get(facet).map_or(0, BTreeSet::len));
        let mut options = page.controls("options");
        for (facet, (_, cap)) in CAPS.into_iter().enumerate() {
            let replaces = cap == 1 && chosen[facet] == 1;
            let full = !replaces && (chosen[facet] == cap || chosen.iter().sum::<usize>() == MAX_FILTERS);
            for value in listing["facets"][facet]["values"].as_array().unwrap() {
                let option = options.next().unwrap();
                assert!(option.text.starts_with(value["label"].as_str().unwrap()), "{target}: {option:?}");
                assert!(option.text.ends_with(&format!(" {}", value["count"])), "{target}: {option:?}");
                assert_eq!(option.has("disabled"), full && value["selected"] == false, "{target}: {option:?}");
                disabled_seen += usize::from(option.has("disabled"));
            }
        }
    }
    assert!(disabled_seen > 0);
}

#[tokio::test]
async fn removing_the_only_value_with_items_clears_its_facet() {
    let site = crate::small::site().set("site.max_filters", 3);
    let origin = site.serve().await;
    let page = Page::of(&origin.get("/en/catalog/category/travel/color/green,red").await.ok());

    let green = page.controls("chip").find(|chip| chip.text.ends_with("green")).unwrap();
    assert_eq!(arrive(&origin, &page.click(green)).await.0, "/en/catalog/category/travel");
}

#[tokio::test]
async fn the_finder_reaches_a_value_that_show_hides() {
    let artists = ["Turner", "Turner", "Turner", "Blake", "Blake", "Pablo Picasso", "Francis Picabia", "Joan Miró"];
    let record = |(id, artist)| json!({ "id": id, "title": "Work", "facets": { "artist": artist, "room": id % 2 } });
    let records: Vec<_> = artists.iter().enumerate().map(record).collect();
    let site = Site::new("[[facet]]\nname = \"artist\"\nshow = 2\n[[facet]]\nname = \"room\"").with_records(&records);
    let origin = site.serve().await;
    let find = async |listing: &str, text: &str| {
        let page = Page::of(&origin.get(listing).await.ok());
        assert!(page.find("input", "name", "find[room]").is_none());
        arrive(&origin, &page.submit(page.find("input", "name", "find[artist]").unwrap(), text)).await
    };

    for (text, expected) in [
        ("picasso", &["Pablo Picasso"][..]),
        ("PICA", &["Francis Picabia", "Pablo Picasso"]),
        ("picaso", &["Pablo Picasso"]),
        ("miro", &["Joan Miró"]),
        ("rembrandt", &[]),
    ] {
        let (_, reply) = find("/en/catalog", text).await;
        assert_eq!(reply.header("x-robots-tag"), "noindex");
        assert_eq!(Page::of(&reply).texts("bdi"), [expected, &["0", "1"]].concat(), "{text}");
    }

    let listing = "/en/catalog/room/1?q=work&sort=newest";
    let page = Page::of(&find(listing, "pica").await.1);
    assert!(!page.texts("bdi").contains(&"Francis Picabia"), "he is in the other room");
    let picasso = page.click(page.controls("options").next().unwrap());
    assert_eq!(arrive(&origin, &picasso).await.0, "/en/catalog/artist/pablo-picasso/room/1?q=work&sort=newest");
    assert_eq!(find(listing, " ").await.0, listing);
}
