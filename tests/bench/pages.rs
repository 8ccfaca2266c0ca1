//! The headline: pages of the reference catalog, each beside its peer in the same run.

use std::time::Duration;

use facetgate_tests::servers::OpenSearch;
use facetgate_tests::{Origin, Site, eventually};

use crate::engines::{Meilisearch, PlainIndex};
use crate::load::Load;
use crate::peers::Peer;
use crate::workload::Workload;
use crate::{NO_PAGE_CACHE, WARM_UP, imported_sample, table};

/// Requests whose answers are compared before the timing.
const CHECKED: usize = 200;
/// A JVM takes this long to reach its pace.
const JVM_WARM_UP: Duration = Duration::from_secs(45);

fn compare(work: &str, ours: f64, peer: &str, theirs: f64) {
    table::row(&[work, &table::rate(ours), peer, &table::rate(theirs), &format!("{:.2}×", ours / theirs)]);
}

fn start(title: &str) -> (Site, Workload) {
    table::start(title, &["work", "Facetgate, a second", "peer", "peer, a second", "ratio"]);
    let site = imported_sample(3000, 28);
    let workload = Workload::of(&site);
    (site, workload)
}

pub async fn uncached() {
    let (site, workload) = start("Uncached pages");
    let states = workload.states();
    let origin = site.serve_on_one_core(NO_PAGE_CACHE).await;
    let listings = Load::get(origin.address(), states.iter().map(|state| workload.target(state, workload.language())))
        .median_rate(200, WARM_UP)
        .await;
    let searches = workload.searches();
    let search_rate = Load::get(origin.address(), &searches).median_rate(200, WARM_UP).await;
    let mut totals = Vec::new();
    for state in &states[..CHECKED] {
        totals.push(origin.json(&workload.target(state, "en")).await["total"].take());
    }
    assert_mostly_found(&searches, async |target| origin.json(target).await["total"] != 0).await;
    drop(origin);

    let meilisearch = Meilisearch::with(&workload).await;
    for (state, total) in states.iter().zip(&totals) {
        assert_eq!(meilisearch.total(&workload, state).await, *total);
    }
    let load = Load::new(
        meilisearch.client.address(),
        states.iter().map(|state| Meilisearch::listing_request(&workload, state)),
    );
    compare("listing, page cache off", listings, "Meilisearch", load.median_rate(200, WARM_UP).await);
    let texts: Vec<_> = workload.mistyped(&workload.languages[..1]).into_iter().map(|(_, text)| text).collect();
    assert_mostly_found(&texts, async |text| meilisearch.finds(&workload, text).await).await;
    let load =
        Load::new(meilisearch.client.address(), texts.iter().map(|text| Meilisearch::search_request(&workload, text)));
    compare("two words with a typo, page cache off", search_rate, "Meilisearch", load.median_rate(200, WARM_UP).await);
    drop(meilisearch);

    let opensearch = OpenSearch::at_full_speed(Some(0)).await;
    let index = PlainIndex::with(opensearch.client(), &workload).await;
    for (state, total) in states.iter().zip(&totals) {
        assert_eq!(index.total(&workload, state).await, *total);
    }
    let load = Load::new(index.0.address(), states.iter().map(|state| PlainIndex::listing_request(&workload, state)));
    load.during(JVM_WARM_UP).await.all(200);
    let asked_once_a_page = load.median_rate(200, WARM_UP).await;
    compare("listing, page cache off", listings, "OpenSearch", asked_once_a_page);

    let origin = site.serve_on_one_core(&[("search.url", &opensearch.url())]).await;
    compare(
        "28-language crawl, OpenSearch on the same core",
        crawl_rate(&origin, &workload).await,
        "OpenSearch asked once a page",
        asked_once_a_page,
    );
}

async fn assert_mostly_found(searches: &[String], finds: impl AsyncFn(&str) -> bool) {
    let mut found = 0;
    for search in &searches[..CHECKED] {
        found += usize::from(finds(search).await);
    }
    assert!(found * 10 >= CHECKED * 9, "only {found} of {CHECKED} searches had hits");
}

/// Each listing is asked for in every language, and no page twice.
async fn crawl_rate(origin: &Origin, workload: &Workload) -> f64 {
    let queries = async |engine: &str| origin.metric("queries_total", &[engine]).await;
    eventually("the index is built", async || {
        origin.get(&workload.target(&workload.state().unwrap(), "en")).await.status == 200
            && queries("elasticsearch").await > 0.0
    })
    .await;
    let states = workload.states();
    let (warm_up, measured) = states[..9000].split_at(4500);
    Load::get(origin.address(), warm_up.iter().map(|state| workload.target(state, workload.language())))
        .once()
        .await
        .all(200);

    let on_snapshot = queries("embedded").await;
    let mut rates = Vec::new();
    for states in measured.chunks(measured.len() / 3).take(3) {
        // A hundred listings in one language, then in the next, as crawlers that each take a language would ask.
        let in_each_language = |states| {
            workload
                .languages
                .iter()
                .flat_map(move |language| <[_]>::iter(states).map(move |state| workload.target(state, language)))
        };
        rates.push(
            Load::get(origin.address(), states.chunks(100).flat_map(in_each_language)).once().await.all(200).rate(),
        );
    }
    assert_eq!(queries("embedded").await, on_snapshot, "the snapshot answered in place of OpenSearch");
    rates.sort_by(f64::total_cmp);
    rates[1]
}

pub async fn cached() {
    let (site, workload) = start("Cached pages and dead URLs");
    let listings = workload.listings();
    let origin = site.serve_on_one_core(&[("cache.page_mb", "2048")]).await;
    let first_visit = Load::get(origin.address(), &listings).once().await.all(200);
    let hits = Load::get(origin.address(), &listings).median_rate(200, WARM_UP).await;

    let varnish = Peer::varnish(origin.address()).await;
    Load::get(varnish.address, &listings).once().await.all(200);
    let fetched = origin.metric("verdicts_total", &[]).await;
    compare("cached page", hits, "Varnish hit", Load::get(varnish.address, &listings).median_rate(200, WARM_UP).await);
    assert_eq!(origin.metric("verdicts_total", &[]).await, fetched, "Varnish missed");
    drop(varnish);

    let page_bytes = first_visit.body_bytes / first_visit.requests();
    let bare_rate = async |bytes| {
        let bare = Peer::bare_axum(bytes).await;
        Load::get(bare.address, &listings).median_rate(200, WARM_UP).await
    };
    let ceiling = bare_rate(page_bytes).await;
    let bare_axum = format!("bare axum, a fixed {}", table::size(page_bytes));
    compare("cached page", hits, &bare_axum, ceiling);

    let mut dead = Vec::new();
    for target in workload.combinations() {
        if origin.get(&target).await.status == 404 {
            dead.push(target);
        }
    }
    let rejections = Load::get(origin.address(), &dead).median_rate(404, WARM_UP).await;
    compare("dead URL at the origin", rejections, &bare_axum, ceiling);
    let notice_bytes = origin.get(&dead[0]).await.bytes.len() as u64;
    compare(
        "dead URL at the origin",
        rejections,
        &format!("bare axum, a fixed {notice_bytes} bytes"),
        bare_rate(notice_bytes).await,
    );

    let dead_rate = async |worker: Peer| Load::get(worker.address, &dead).median_rate(404, WARM_UP).await;
    let ours = dead_rate(Peer::worker(site.dictionary(), &origin.url).await).await;
    compare(
        "dead URL in the Worker",
        ours,
        "JavaScript Worker that only answers 404",
        dead_rate(Peer::bare_worker().await).await,
    );
}
