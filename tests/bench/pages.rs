//! The headline: pages of the reference catalog, each beside its peer in the same run.

use std::time::Instant;

use facetgate_tests::servers::OpenSearch;
use facetgate_tests::{Origin, Site};

use crate::engines::{Meilisearch, PlainIndex};
use crate::load::Load;
use crate::peers::Peer;
use crate::workload::Workload;
use crate::{NO_PAGE_CACHE, imported_sample, own_catalogs, table};

/// Requests whose answers are compared before the timing.
const CHECKED: usize = 200;

fn compare(work: &str, ours: f64, peer: &str, theirs: f64) {
    table::row(&[work, &table::rate(ours), peer, &table::rate(theirs), &format!("{:.2}×", ours / theirs)]);
}

fn start(title: &str) {
    table::start(title, &["work", "Facetgate, a second", "peer", "peer, a second", "ratio"]);
}

pub async fn uncached() {
    start("Uncached pages");
    let (site, opensearch) = (imported_sample(3000, 28), OpenSearch::at_full_speed(Some(0)).await);
    let (workload, asked_once_a_page) = beside_the_engines(&site, &opensearch).await;
    let url = opensearch.url();
    let origin = site.serve_on_one_core(&[("search.url", &url)]).await;
    // The JVM compiles each shape of query by itself, so ours needs the warm-up that the peer's had.
    let uncaching = site.serve_on_one_core(&[("search.url", &url), NO_PAGE_CACHE[0]]).await;
    uncaching.indexed_since(Instant::now()).await;
    let mut through_origin = Load { connections: 8, ..Load::get(uncaching.address(), workload.listings()) };
    through_origin.until_warm().await;
    drop(uncaching);
    let crawl = crawl_rate(&origin, &workload).await;
    compare("28-language crawl, OpenSearch on the same core", crawl, "OpenSearch asked once a page", asked_once_a_page);
    drop(origin);

    for (name, site, path) in own_catalogs() {
        start(&format!("Uncached pages of {name}"));
        site.run(&["import", &path]).ok();
        beside_the_engines(&site, &opensearch).await;
    }
}

/// Returns the workload, and OpenSearch's rate.
async fn beside_the_engines(site: &Site, opensearch: &OpenSearch) -> (Workload, f64) {
    let workload = Workload::of(site);
    let (states, searches) = (workload.states(), workload.searches());
    let texts: Vec<_> = workload.mistyped(&workload.languages[..1]).into_iter().map(|(_, text)| text).collect();
    let index = PlainIndex::with(opensearch.client(), &workload).await;
    let mut in_opensearch =
        Load::new(index.0.address(), states.iter().map(|state| PlainIndex::listing_request(&workload, state)));
    in_opensearch.until_warm().await;

    let (origin, meilisearch) = (site.serve_on_one_core(NO_PAGE_CACHE).await, Meilisearch::with(&workload).await);
    for state in &states[..CHECKED] {
        let total = origin.json(&workload.target(state, workload.language())).await["total"].take();
        assert_eq!(meilisearch.total(&workload, state).await, total);
        assert_eq!(index.total(&workload, state).await, total);
    }
    assert_mostly_found(&searches, async |target| origin.json(target).await["total"] != 0).await;
    assert_mostly_found(&texts, async |text| meilisearch.finds(&workload, text).await).await;

    let address = meilisearch.client.address();
    let in_meilisearch = |in_order| {
        Load::new(address, states.iter().map(|state| Meilisearch::listing_request(&workload, state, in_order)))
    };
    let loads = [
        Load::get(origin.address(), states.iter().map(|state| workload.target(state, workload.language()))),
        in_meilisearch(true),
        in_meilisearch(false),
        in_opensearch,
        Load::get(origin.address(), &searches),
        Load::new(address, texts.iter().map(|text| Meilisearch::search_request(&workload, text))),
    ];
    let [listings, ordered, unordered, asked_once_a_page, our_searches, their_searches] =
        Load::median_rates(loads.map(|load| (load, 200))).await;
    compare("listing, page cache off", listings, "Meilisearch", ordered);
    compare("listing, page cache off", listings, "Meilisearch, hits in no order", unordered);
    compare("listing, page cache off", listings, "OpenSearch", asked_once_a_page);
    compare("two words with a typo, page cache off", our_searches, "Meilisearch", their_searches);
    (workload, asked_once_a_page)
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
    let (states, on_snapshot) = (workload.states(), queries("embedded").await);
    let mut rates = Vec::new();
    for states in states.chunks(1500).take(3) {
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
    start("Cached pages and dead URLs");
    let site = imported_sample(3000, 28);
    let (workload, origin) = (Workload::of(&site), site.serve_on_one_core(&[("cache.page_mb", "2048")]).await);
    let (listings, mut dead) = (workload.listings(), Vec::new());
    for target in workload.combinations() {
        if origin.get(&target).await.status == 404 {
            dead.push(target);
        }
    }
    let first_visit = Load::get(origin.address(), &listings).once().await.all(200);
    let sizes = [first_visit.body_bytes / first_visit.requests(), origin.get(&dead[0]).await.bytes.len() as u64];

    let (bare_page, bare_notice) = (Peer::bare_axum(sizes[0]).await, Peer::bare_axum(sizes[1]).await);
    let [hits, page_ceiling, rejections, notice_ceiling] = Load::median_rates([
        (Load::get(origin.address(), &listings), 200),
        (Load::get(bare_page.address, &listings), 200),
        (Load::get(origin.address(), &dead), 404),
        (Load::get(bare_notice.address, &dead), 200),
    ])
    .await;

    let varnish = Peer::varnish(origin.address()).await;
    Load::get(varnish.address, &listings).once().await.all(200);
    let fetched = origin.metric("verdicts_total", &[]).await;
    compare("cached page", hits, "Varnish hit", Load::get(varnish.address, &listings).median_rate(200).await);
    assert_eq!(origin.metric("verdicts_total", &[]).await, fetched, "Varnish missed");
    drop(varnish);
    let bare_axum = format!("bare axum, a fixed {}", table::size(sizes[0]));
    compare("cached page", hits, &bare_axum, page_ceiling);
    compare("dead URL at the origin", rejections, &bare_axum, page_ceiling);
    compare("dead URL at the origin", rejections, &format!("bare axum, a fixed {} bytes", sizes[1]), notice_ceiling);

    let workers = [Peer::worker(site.dictionary(), &origin.url).await, Peer::bare_worker().await];
    let [ours, theirs] =
        Load::median_rates(workers.each_ref().map(|worker| (Load::get(worker.address, &dead), 404))).await;
    compare("dead URL in the Worker", ours, "JavaScript Worker that only answers 404", theirs);
}
