//! Backends that are cut, that hang, or that have no room left.

use std::process::Command;
use std::time::{Duration, Instant};

use facetgate_tests::{BACKENDS, Fleet, Origin, Relay, Site, eventually, within};
use futures_util::future::join_all;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::json;

use super::{ON_SERVER, all_list, serving, small_site};
use crate::small;

const SLOWEST: Duration = Duration::from_millis(1500);
const RECOVERY: Duration = Duration::from_secs(15);
const ITEMS: usize = 120;

/// Every item and every listing of one value in a language, and a search for each value, well mixed.
async fn pages(reference: &Origin, language: &str) -> Vec<String> {
    let mut pages = Vec::from_iter((1..=ITEMS).map(|number| format!("/item/t{number}")));
    for facet in reference.json("/en/catalog").await["facets"].as_array().unwrap() {
        for slug in facet["values"].as_array().unwrap().iter().map(|value| value["value"].as_str().unwrap()) {
            pages.push(format!("/{}/{slug}", facet["name"].as_str().unwrap()));
            pages.push(format!("?q={slug}"));
        }
    }
    pages.shuffle(&mut StdRng::seed_from_u64(1));
    pages.iter().map(|page| format!("/api/{language}/catalog{page}")).collect()
}

/// Asks each origin for a page that nobody has asked for.
async fn visit(fleet: &Fleet, reference: &Origin, unseen: &mut Vec<String>) {
    let visits = fleet.origins.iter().zip(unseen.drain(..3)).map(async |(origin, target)| {
        let started = Instant::now();
        let reply = origin.get(&target).await;
        assert!(started.elapsed() < SLOWEST, "{target} took {:?}", started.elapsed());
        assert_eq!(reply.ok().text(), reference.get(&target).await.text(), "{target}");
    });
    join_all(visits).await;
}

async fn outlive(fault: fn(&Relay)) {
    let sample = || Site::sample(ITEMS, 3, 5).set("counters.flush_seconds", 1);
    let (fleet, alone) = (serving(sample()).await, sample());
    alone.run(&["import", "catalog.jsonl"]).ok();
    let reference = alone.serve().await;
    let mut unseen = [pages(&reference, "en").await, pages(&reference, "de").await].concat();

    for (round, down) in BACKENDS.chunks(1).chain([&BACKENDS[..]]).enumerate() {
        down.iter().for_each(|backend| fault(fleet.relay(backend)));
        for _ in 0..10 {
            visit(&fleet, &reference, &mut unseen).await;
        }
        for backend in down {
            eventually("every breaker opens", async || fleet.open_breakers(backend).await == 3).await;
        }
        // A call is counted when it ends, and those that began before the breaker opened may still be waiting.
        eventually("no call is waiting", async || fleet.metric("backend_waiting", &[]).await == 0.0).await;
        let calls = async || join_all(down.iter().map(|backend| fleet.calls(backend))).await;
        let before = calls().await;
        if down == BACKENDS {
            unseen = pages(&reference, "fr").await;
            eventually("404 gives way to 503", async || {
                fleet.origins[0].get("/en/catalog/item/new").await.status == 503
            })
            .await;
        }
        for _ in 0..if down == BACKENDS { unseen.len() / 3 } else { 10 } {
            visit(&fleet, &reference, &mut unseen).await;
        }
        assert_eq!(calls().await, before, "no request waits for {down:?} any more");

        down.iter().for_each(|backend| fleet.relay(backend).mend());
        let mended_at = Instant::now();
        within(RECOVERY, "every breaker closes", async || fleet.metric("breaker_open", &[]).await == 0.0).await;
        // It changes no page, so that the reference stays one.
        let hidden = json!({ "withdrawn": true });
        fleet.origins[0].admin.put(&format!("/admin/items/hidden{round}"), hidden).await.ok();
        fleet.indexed().await;
        assert!(mended_at.elapsed() < RECOVERY, "{down:?} took {:?} to recover", mended_at.elapsed());
        let asked = fleet.metric("queries_total", ON_SERVER).await;
        fleet.origins[1].get("/en/catalog").await.ok();
        assert_eq!(fleet.metric("queries_total", ON_SERVER).await, asked + 1.0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_outlive_backends_that_are_cut() {
    outlive(Relay::cut).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_outlive_backends_that_hang() {
    outlive(Relay::hang).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn origins_start_while_redis_and_the_search_server_are_down() {
    let mut fleet = Fleet::new(small_site(&[])).await;
    fleet.site.run(&["import", "catalog.jsonl"]).ok();
    for (id, fault) in [("b1", Relay::cut as fn(&Relay)), ("b2", Relay::hang)] {
        ["redis", "search"].iter().for_each(|backend| fault(fleet.relay(backend)));
        fleet.start(&[]).await;
        let origin = &fleet.origins[0];
        origin.admin.get("/readyz").await.ok();
        origin.admin.put(&format!("/admin/items/{id}"), small::item(id, "travel", "red")).await.ok();
        origin.post("/api/count/views/a1").await.ok();
        all_list(&fleet, &format!("/en/catalog?q={id}"), id).await;

        ["redis", "search"].iter().for_each(|backend| fleet.relay(backend).mend());
        fleet.indexed().await;
        eventually("Redis takes counts", async || {
            origin.post("/api/count/views/a1").await;
            origin.metric("counts_total", &["place=\"redis\""]).await > 0.0
        })
        .await;
    }
}

#[tokio::test]
async fn a_full_disk_refuses_writes_and_loses_nothing_that_was_acknowledged() {
    let site = small::site();
    // A limit on the size of files needs no privilege. Past it a write fails, as on a full disk.
    let serve = site.command(&["serve"]);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -S -f 2000; exec \"$0\" serve"]).arg(serve.get_program());
    limited.current_dir(site.path("")).envs(serve.get_envs().map(|(name, value)| (name, value.unwrap())));
    let mut origin = Origin::start(&mut limited).await;

    let large = json!({ "description": "word ".repeat(8000) });
    let mut stored = 0;
    let refusal = loop {
        let reply = origin.admin.put(&format!("/admin/items/large{stored}"), large.clone()).await;
        if reply.status != 201 {
            break reply;
        }
        stored += 1;
        assert!(stored < 500, "the limit does not hold");
    };
    assert!(stored > 0 && refusal.status == 503 && refusal.text().contains("disk"), "{}", refusal.text());
    let mut views = 0;
    while origin.post("/api/count/views/a1").await.status == 204 {
        views += 1;
        assert!(views < 500, "the limit does not hold");
    }
    assert_eq!(origin.json("/en/catalog").await["total"], 6 + stored);

    let lift = Command::new("prlimit").args(["--fsize=unlimited:", "--pid", &origin.process.id().to_string()]).status();
    assert!(lift.unwrap().success());
    origin.admin.put("/admin/items/after", large).await.ok();
    origin.process.kill();
    let origin = site.serve().await;
    assert_eq!(origin.json("/en/catalog").await["total"], 7 + stored);
    assert_eq!(origin.json("/en/catalog/item/a1").await["views"], views);
}
