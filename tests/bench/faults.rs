//! Three origins on the three servers, through outages, expiry and floods. They all share the machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use facetgate_tests::servers::OpenSearch;
use facetgate_tests::{BACKENDS, Fleet, Outcomes, Relay, Site, Traffic, eventually};
use futures_util::future::join_all;
use rand::seq::SliceRandom;
use tokio::time::sleep;

use crate::load::{Load, Outcome};
use crate::table::{self, rate, size, time, whole};
use crate::workload::Workload;

const ITEMS: usize = 3000;
const MILLION: usize = 1_000_000;
const PAUSE: Duration = Duration::from_millis(20);
/// Short, so that cards expire within the run.
const TTL: Duration = Duration::from_secs(5);
const NO_PAGES: (&str, &str) = ("cache.page_mb", "0");

pub async fn run() {
    let search = OpenSearch::at_full_speed(None).await;
    let mut fleet = Fleet::on(Site::sample(ITEMS, 28, rand::random()), &search).await.serving("catalog.jsonl").await;
    let workload = Workload::of(&fleet.site);
    outages(&fleet, &workload).await;

    table::start("Floods and hot keys", &["case", "requests", "failed", "outcome"]);
    dead_urls(&fleet).await;
    fleet.start(&[NO_PAGES]).await;
    search_flood(&fleet, &workload).await;
    fleet.start(&[NO_PAGES, ("cache.ttl_seconds", &TTL.as_secs().to_string())]).await;
    expiry(&fleet, &workload).await;
    fleet.start(&[("search.browse", "embedded")]).await;
    real_urls(&fleet, &workload).await;
}

fn failed(outcomes: &Outcomes) -> usize {
    outcomes.0.len() - outcomes.count(200)
}

async fn outages(fleet: &Fleet, workload: &Workload) {
    let listings = workload.listings();
    let (warm_up, listings) = listings.split_at(listings.len() / 2);
    let mut pages = [listings, &workload.item_pages()].concat();
    pages.shuffle(&mut rand::rng());
    let (pages, seen) = (Arc::new(pages), Arc::new(AtomicUsize::new(0)));
    let visitors = || {
        let (pages, seen) = (pages.clone(), seen.clone());
        Traffic::start(fleet.clients(), 6, PAUSE, move |_| {
            pages[seen.fetch_add(1, Ordering::Relaxed) % pages.len()].clone()
        })
    };
    let visit = async || {
        let traffic = visitors();
        traffic.more(400).await;
        traffic.stop().await
    };
    let usual = |outcomes: &Outcomes| format!("{} / {}", time(outcomes.latency(0.5)), time(outcomes.latency(0.99)));

    Load { connections: 4, ..Load::get(fleet.origins[0].address(), warm_up) }.during(Duration::from_secs(15)).await;
    let columns = ["fault", "requests", "failed", "slowest", "median / 99%, breaker open", "recovery"];
    table::start("Outages, on pages that nobody asked for before", &columns);
    let normal = visit().await;
    let [requests, failures] = [normal.0.len(), failed(&normal)].map(|count| whole(count as u64));
    table::row(&["none", &requests, &failures, &time(normal.latency(1.0)), &usual(&normal), ""]);

    for (name, fault) in [("cut", Relay::cut as fn(&Relay)), ("hanging", Relay::hang)] {
        for down in BACKENDS.chunks(1).chain([&BACKENDS[..]]) {
            let traffic = visitors();
            traffic.more(20).await;
            down.iter().for_each(|backend| fault(fleet.relay(backend)));
            for backend in down {
                eventually("every breaker opens", async || fleet.open_breakers(backend).await == 3).await;
            }
            let (mut all, open) = (traffic.stop().await, visit().await);

            let (mended_at, traffic) = (Instant::now(), visitors());
            down.iter().for_each(|backend| fleet.relay(backend).mend());
            eventually("every breaker closes", async || fleet.metric("breaker_open", &[]).await == 0.0).await;
            fleet.indexed().await;
            let recovery = mended_at.elapsed();
            all.0.extend(traffic.stop().await.0.iter().chain(&open.0).cloned());
            let [requests, failures] = [all.0.len(), failed(&all)].map(|count| whole(count as u64));
            let fault = format!("{} {name}", down.join(", "));
            table::row(&[&fault, &requests, &failures, &time(all.latency(1.0)), &usual(&open), &time(recovery)]);
        }
    }
}

fn report(case: &str, outcomes: &[Outcome], status: u16, outcome: &str) {
    let requests: u64 = outcomes.iter().map(|outcome| outcome.requests()).sum();
    let right: u64 = outcomes.iter().map(|outcome| outcome.count(status)).sum();
    table::row(&[case, &whole(requests), &whole(requests - right), outcome]);
}

async fn dead_urls(fleet: &Fleet) {
    let origin = &fleet.origins[0];
    let dead = |n: usize| format!("/en/catalog/{}/none{n}", ["item", "color"][n % 2]);
    let calls = async || [fleet.calls("database").await, fleet.valkey.calls("pttl").await, fleet.calls("search").await];
    let (before, memory) = (calls().await, origin.process.memory("VmRSS"));
    let outcome = Load::get(origin.address(), (0..MILLION).map(dead)).once().await;
    let queries = calls().await.iter().sum::<u64>() - before.iter().sum::<u64>();
    let (pace, after) = (rate(outcome.rate()), size(origin.process.memory("VmRSS")));
    let said = format!("{queries} backend queries; memory {} before, {after} after; {pace} a second", size(memory));
    report("URLs for things that do not exist", &[outcome], 404, &said);
}

async fn search_flood(fleet: &Fleet, workload: &Workload) {
    const LENGTH: Duration = Duration::from_secs(10);
    let address = fleet.origins[0].address();
    let searches = Load::get(address, workload.searches());
    searches.during(LENGTH / 2).await;
    let capacity = searches.during(LENGTH / 2).await.rate();

    let flood = Load { connections: 6000, pace: Some(5 * capacity as u32), ..searches };
    let listings = workload.languages.iter().flat_map(|language| {
        let of_tier = move |slug| format!("/{language}/catalog/{}/{slug}", workload.facets[0]);
        workload.slugs[0].iter().map(of_tier)
    });
    let pages = listings.cycle().zip(workload.item_pages()).flat_map(<[String; 2]>::from);
    let indexable = Load { connections: 500, pace: Some(400), ..Load::get(address, pages) };
    let (flood, indexable) = tokio::join!(flood.during(LENGTH), indexable.during(LENGTH));
    let said = format!(
        "99% within {}; capacity {} searches a second, {} sent, {}% of them shed",
        time(indexable.latency(0.99)),
        rate(capacity),
        rate(flood.requests() as f64 / LENGTH.as_secs_f64()),
        100 * flood.count(503) / flood.requests()
    );
    report("indexable pages in a flood of searches", &[indexable], 200, &said);
}

async fn expiry(fleet: &Fleet, workload: &Workload) {
    let everywhere = async |targets: &[String], connections, length, most| {
        let run = async |address| Load { connections, ..Load::get(address, targets) }.run(length, most).await;
        join_all(fleet.origins.iter().map(|origin| run(origin.address()))).await
    };
    let items: Vec<_> = workload.ids().map(|id| format!("/en/catalog/item/{id}")).collect();
    sleep(TTL).await;

    let outcomes = everywhere(&items[..1], 334, TTL / 2, usize::MAX).await;
    let waited = fleet.metric("cache_lookups_total", &["cache=\"card\"", "level=\"local\"", "outcome=\"miss\""]).await;
    let reads = fleet.calls("database").await;
    let said = format!("database reads: {reads}; requests that waited for one: {waited}");
    report("a hot card expires under 1,002 connections", &outcomes, 200, &said);

    let before = fleet.valkey.calls("pttl").await;
    let outcomes = everywhere(&items[..1], 16, TTL * 3, usize::MAX).await;
    let each = (fleet.valkey.calls("pttl").await - before) as f64 / 9.0;
    report("a hot item, for three lifetimes", &outcomes, 200, &format!("{each:.1} Redis reads an origin a lifetime"));

    let before = fleet.calls("database").await;
    let outcomes = everywhere(&items, 64, TTL, items.len()).await;
    // Connections stay open once made, so this is the most that were ever in use.
    let others = "SELECT COUNT(*) - 1 FROM pg_stat_activity WHERE datname = current_database()";
    let (reads, connections) = (whole(fleet.calls("database").await - before), fleet.database.sql(others).await);
    let said = format!("{reads} database reads over {connections} connections");
    report("every card has expired", &outcomes, 200, &said);
}

async fn real_urls(fleet: &Fleet, workload: &Workload) {
    let (origin, states) = (&fleet.origins[0], workload.states());
    let listings = ["", "/api"].into_iter().flat_map(|prefix| {
        let pairs = workload.languages.iter().flat_map(|language| states.iter().map(move |state| (state, language)));
        pairs.map(move |(state, language)| format!("{prefix}{}", workload.target(state, language)))
    });
    let load = Load::get(origin.address(), listings.take(MILLION));
    let languages = workload.languages.clone();
    let hot = move |n: usize| format!("/{}/catalog", languages[n % languages.len()]);
    Traffic::burst(vec![origin.public.clone()], 1, 280, hot.clone()).await.assert_all(200);

    let (memory, hot) = (origin.process.memory("VmRSS"), Traffic::start(vec![origin.public.clone()], 1, PAUSE, hot));
    let outcome = load.once().await;
    let hot = hot.stop().await.0;
    let said = format!(
        "caches hold {} of {} allowed; memory {} before, {} at most; {} of {} requests for hot pages were hits",
        size(origin.metric("cache_bytes", &[]).await as u64),
        size((128 + 256) << 20),
        size(memory),
        size(origin.process.memory("VmHWM")),
        whole(hot.iter().filter(|outcome| outcome.cached).count() as u64),
        whole(hot.len() as u64)
    );
    report("distinct real URLs, embedded engine", &[outcome], 200, &said);
}
