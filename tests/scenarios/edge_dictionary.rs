//! Values that have lost their items keep their slugs at the origin, and cost the edge nothing.

use facetgate_tests::{Balancer, EdgeOptions, Site};

use crate::small;

/// The small site, after an import that gave it `count` wrong colours and another that took their items away.
fn site_with_junk(count: usize) -> Site {
    let site = small::site();
    let junk: Vec<_> = (0..count).map(|n| small::item(&format!("j{n}"), "travel", &format!("wrong-{n}"))).collect();
    site.import(&junk).ok();
    site.write_records("good.jsonl", &small::records());
    site.run(&["import", "good.jsonl", "--replace", "--force"]).ok();
    site
}

#[test]
fn the_values_of_a_bad_import_leave_the_dictionary_with_their_items() {
    let (before, after) = (small::site().dictionary().len(), site_with_junk(2000).dictionary().len());
    assert!(after < before + 32, "{before} bytes became {after}");
}

#[tokio::test]
async fn a_page_that_names_an_omitted_value_beside_a_real_one_is_still_served() {
    let site = site_with_junk(20);
    let origin = site.serve().await;
    let balancer = Balancer::before(&origin).await;
    let edge = EdgeOptions::new(site.dictionary(), &balancer.url).start().await;

    for dead in [
        "color/wrong-1",
        "color/wrong-1,wrong-2",
        "color/blue,red,wrong-1",
        "color/red,wrong-1?page=9",
        "category/travel,x",
    ] {
        let target = format!("/en/catalog/{dead}");
        assert_eq!((edge.get(&target).await.status, origin.get(&target).await.status), (404, 404), "{target}");
    }
    assert_eq!(balancer.take_requests().len(), 0);

    crate::edge::get_until_cached(&edge, "/en/catalog/color/red").await;
    assert_eq!(edge.get("/en/catalog/color/red,wrong-1").await.ok().verdict(), "usable");
    assert_eq!(edge.get("/en/catalog/color/red,unheard-of").await.verdict(), "unknown");
    assert_eq!(edge.get("/en/catalog/color/red").await.ok().verdict(), "indexable");
    assert_eq!(origin.get("/en/catalog/color/wrong-1").await.verdict(), "empty");
}
