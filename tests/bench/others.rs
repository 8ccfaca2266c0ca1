//! What does not depend on a catalog's size, or needs more than the origin.

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use facetgate_tests::repository;
use facetgate_tests::servers::OpenSearch;

use crate::commands::Cost;
use crate::load::Load;
use crate::peers::Peer;
use crate::workload::Workload;
use crate::{imported_sample, table};

const LOG_LINES: usize = 1_000_000;
/// Their dictionary all but fills the default budget.
const ITEMS_AT_THE_BUDGET: usize = 375_000;

pub async fn run() {
    table::start("The reference catalog, and the Worker", &["what", "measured"]);
    let site = imported_sample(3000, 28);
    let workload = Workload::of(&site);
    let listings = workload.listings();

    let origin = site.serve_on_one_core(&[]).await;
    let mut latencies = Vec::new();
    for unseen in listings.chunks(listings.len() / 4).take(4) {
        let paced = Load { pace: Some(1000), ..Load::get(origin.address(), unseen) }.once().await.all(200);
        latencies.push([0.99, 0.5].map(|quantile| paced.latency(quantile)));
    }
    latencies[1..].sort();
    for (when, [p99, median]) in [("", latencies[2]), (", just after a start", latencies[0])] {
        table::row(&[
            &format!("never-seen listings at 1,000 a second{when}: median, p99"),
            &format!("{}, {}", table::time(median), table::time(p99)),
        ]);
    }
    let worker = Peer::worker(site.dictionary(), &origin.url).await;
    table::row(&[
        "listings a second through the Worker, on the origin's core",
        &table::rate(Load::get(worker.address, &listings).median_rate(200).await),
    ]);
    drop(worker);

    let gzip = Command::new("gzip")
        .args(["-c", "index.js", "index_bg.wasm"])
        .current_dir(repository().join("edge-worker/build"))
        .output()
        .unwrap();
    table::row(&["the Worker, gzipped", &table::size(gzip.stdout.len() as u64)]);
    let (large, small) = (imported_sample(ITEMS_AT_THE_BUDGET, 1).dictionary(), site.dictionary());
    let extra = extra_cold_time(&large, &small).await;
    let sizes = [large, small].map(|file| table::size(file.len() as u64));
    table::row(&[
        &format!("a cold Worker loads a dictionary of {}, beyond one of {}", sizes[0], sizes[1]),
        &table::time(extra),
    ]);

    let mut log = std::io::BufWriter::new(File::create(site.path("access.log")).unwrap());
    for (line, target) in workload.combinations().iter().chain(&listings).cycle().take(LOG_LINES).enumerate() {
        writeln!(log, r#"203.0.113.{} - - [02/Jan/2027:10:00:00 +0000] "GET {target} HTTP/1.1" 200 512 "-" "Mozilla/5.0 (compatible; Crawler/{})""#, line % 250, line % 1000).unwrap();
    }
    drop(log);
    table::row(&[
        "`audit`, log lines a second",
        &table::rate(LOG_LINES as f64 / Cost::of(&site, &["audit", "access.log"]).time.as_secs_f64()),
    ]);

    let opensearch = OpenSearch::at_full_speed(Some(0)).await;
    for (items, languages) in [(3000, 28), (10_000, 3), (100_000, 3)] {
        let site = imported_sample(items, languages).set("search.url", opensearch.url());
        table::row(&[
            &format!("`reindex`, {} items in {languages} languages", table::whole(items as u64)),
            &table::time(Cost::of(&site, &["reindex"]).time),
        ]);
    }
}

/// The median of how much longer a new Worker takes over its first request with `large` than with `small`.
async fn extra_cold_time(large: &[u8], small: &[u8]) -> Duration {
    // It loads the dictionary, and finds that it has no origin to forward to.
    let first_request = async |dictionary: &[u8]| {
        let worker = Peer::worker_with_asset_in_memory(dictionary.to_vec()).await;
        Load::get(worker.address, ["/en/catalog?sort=newest"]).once().await.all(503).latency(1.0)
    };
    let mut times = Vec::new();
    for _ in 0..21 {
        times.push(first_request(large).await.saturating_sub(first_request(small).await));
    }
    times.sort();
    times[times.len() / 2]
}
