//! Every interface that users call, on catalogs of any size.

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use facetgate_tests::servers::OpenSearch;
use facetgate_tests::{Origin, Site, TOKEN, escape, eventually, repository};
use serde_json::json;

use crate::load::{Load, request};
use crate::peers::Peer;
use crate::workload::Workload;
use crate::{NO_PAGE_CACHE, WARM_UP, imported_sample, table};

const LOG_LINES: usize = 1_000_000;

/// A column of the table: what was measured, and the result.
#[derive(Default)]
struct Figures(Vec<(&'static str, String)>);

impl Figures {
    async fn rate(&mut self, name: &'static str, load: Load, status: u16) {
        self.0.push((
            name,
            if load.requests.is_empty() { "–".into() } else { table::rate(load.median_rate(status, WARM_UP).await) },
        ));
    }

    fn command(&mut self, name: &'static str, site: &Site, arguments: &[&str]) {
        self.0.push((name, table::time(time(site, arguments))));
    }
}

fn time(site: &Site, arguments: &[&str]) -> Duration {
    let started = Instant::now();
    assert!(site.command(arguments).stdout(File::create(site.path("output")).unwrap()).status().unwrap().success());
    started.elapsed()
}

fn print(columns: &[(String, Figures)]) {
    let heads: Vec<&str> = columns.iter().map(|(head, _)| head.as_str()).collect();
    table::start("Interfaces", &[&[""], &heads[..]].concat());
    for (row, (name, _)) in columns[0].1.0.iter().enumerate() {
        table::row(
            &std::iter::once(*name)
                .chain(columns.iter().map(|(_, figures)| figures.0[row].1.as_str()))
                .collect::<Vec<_>>(),
        );
    }
}

/// Generated catalogs, and the data files that `BENCH_CATALOGS` lists with colons between them.
pub async fn run(sizes: &[(usize, usize)]) {
    let mut columns = Vec::new();
    for &(items, languages) in sizes {
        let figures = measure(&Site::sample(items, languages, rand::random()), "catalog.jsonl").await;
        columns.push((format!("{} items, {languages} languages", table::whole(items as u64)), figures));
    }
    for file in std::env::var_os("BENCH_CATALOGS").iter().flat_map(std::env::split_paths).filter(|_| sizes.len() == 1) {
        let (site, path) = (Site::empty(), std::path::absolute(&file).unwrap().display().to_string());
        site.run(&["init", "--from", &path]).ok();
        columns.push((file.file_name().unwrap().display().to_string(), measure(&site, &path).await));
    }
    print(&columns);
}

async fn measure(site: &Site, file: &str) -> Figures {
    let mut figures = Figures::default();
    figures.command("`import`", site, &["import", file]);
    figures.command("`import` again, unchanged", site, &["import", file]);
    figures.command("`export`", site, &["export"]);
    figures.command("`dictionary build`", site, &["dictionary", "build", "--out", "dictionary.bin"]);
    figures.0.push(("dictionary size", table::size(std::fs::metadata(site.path("dictionary.bin")).unwrap().len())));
    let workload = Workload::of(site);

    let started = Instant::now();
    let origin = site.serve_on_one_core(NO_PAGE_CACHE).await;
    figures.0.push(("start to ready", table::time(started.elapsed())));
    pages(&mut figures, &origin, &workload).await;
    writes(&mut figures, &origin, &workload).await;
    figures.0.push(("peak memory through all of this", table::size(origin.process.memory("VmHWM"))));
    figures
}

async fn pages(figures: &mut Figures, origin: &Origin, workload: &Workload) {
    let (address, listings) = (origin.address(), workload.listings());
    let packed = |coding| {
        Load::new(
            address,
            listings.iter().map(|target| request("GET", target, &format!("accept-encoding: {coding}\r\n"), "")),
        )
    };
    // Few connections, since a queue of slow searches would be shed.
    let few = |load| Load { connections: 4, ..load };
    figures.rate("listings a second, HTML", Load::get(address, &listings), 200).await;
    figures.0.push(("memory after those, page cache off", table::size(origin.process.memory("VmRSS"))));
    figures.rate("listings a second, gzip", packed("gzip"), 200).await;
    figures.rate("listings a second, zstd", packed("zstd"), 200).await;
    figures
        .rate("listings a second, JSON", Load::get(address, listings.iter().map(|target| format!("/api{target}"))), 200)
        .await;
    figures.rate("item pages a second", Load::get(address, workload.item_pages()), 200).await;
    figures.rate("searches with a typo a second", few(Load::get(address, workload.searches())), 200).await;

    let (facet, slugs) = workload.facets.iter().zip(&workload.slugs).max_by_key(|(_, slugs)| slugs.len()).unwrap();
    let find = |slug: &String| {
        format!(
            "/_facetgate/find/{}/catalog?find%5B{facet}%5D={}",
            workload.language(),
            escape(&slug[..slug.floor_char_boundary(4)])
        )
    };
    figures.rate("value finder pages a second", few(Load::get(address, slugs.iter().map(find))), 200).await;
    for (name, target) in [("sitemap index, first request", "/sitemap.xml"), ("one sitemap part", "/sitemap-1.xml")] {
        figures.0.push((name, table::time(Load::get(address, [target]).once().await.all(200).latency(1.0))));
    }
}

async fn writes(figures: &mut Figures, origin: &Origin, workload: &Workload) {
    let counts = workload.ids().map(|id| request("POST", &format!("/api/count/views/{id}"), "", ""));
    figures.rate("counts a second", Load::new(origin.address(), counts), 204).await;
    let edit = |(id, boost): (String, i32)| {
        request(
            "PATCH",
            &format!("/admin/items/{id}"),
            &format!("authorization: Bearer {TOKEN}\r\n"),
            &json!({ "boost": boost }).to_string(),
        )
    };
    let edits = (1..=10).flat_map(|boost| workload.ids().map(move |id| (id, boost))).map(edit);
    figures.rate("admin edits a second", Load::new(origin.admin.address(), edits), 200).await;

    let (started, facet) = (Instant::now(), &workload.facets[0]);
    origin
        .admin
        .put("/admin/items/brand-new", json!({ "title": "Xylophone", "facets": { facet: "brand-new" } }))
        .await
        .ok();
    let listing = format!("/{}/catalog/{facet}/brand-new?q=xylophone", workload.languages[0]);
    eventually("the new item shows", async || origin.get(&listing).await.text().contains("item/brand-new")).await;
    figures.0.push(("from a PUT of a new item and value until search finds it", table::time(started.elapsed())));
}

/// What does not depend on a catalog's size, or needs more than the origin.
pub async fn others() {
    table::start("The reference catalog, and the Worker", &["what", "measured"]);
    let site = imported_sample(3000, 28);
    let workload = Workload::of(&site);
    let listings = workload.listings();

    let origin = site.serve_on_one_core(&[]).await;
    let paced = Load { pace: Some(1000), ..Load::get(origin.address(), &listings) }
        .during(Duration::from_secs(20))
        .await
        .all(200);
    table::row(&[
        "never-seen listings at 1,000 a second, from a cold start: median, p99",
        &format!("{}, {}", table::time(paced.latency(0.5)), table::time(paced.latency(0.99))),
    ]);
    let worker = Peer::worker(site.dictionary(), &origin.url).await;
    table::row(&[
        "listings a second through the Worker, on the origin's core",
        &table::rate(Load::get(worker.address, &listings).median_rate(200, WARM_UP).await),
    ]);
    drop(worker);

    let gzip = Command::new("gzip")
        .args(["-c", "index.js", "index_bg.wasm"])
        .current_dir(repository().join("edge-worker/build"))
        .output()
        .unwrap();
    table::row(&["the Worker, gzipped", &table::size(gzip.stdout.len() as u64)]);
    let large = imported_sample(280_000, 1).dictionary();
    let extra = cold_request(&large).await.saturating_sub(cold_request(&site.dictionary()).await);
    table::row(&[
        &format!(
            "added to a cold Worker's first request by a dictionary of {}, its read included",
            table::size(large.len() as u64)
        ),
        &table::time(extra),
    ]);

    let mut log = std::io::BufWriter::new(File::create(site.path("access.log")).unwrap());
    for (line, target) in workload.combinations().iter().chain(&listings).cycle().take(LOG_LINES).enumerate() {
        writeln!(log, r#"203.0.113.{} - - [02/Jan/2027:10:00:00 +0000] "GET {target} HTTP/1.1" 200 512 "-" "Mozilla/5.0 (compatible; Crawler/{})""#, line % 250, line % 1000).unwrap();
    }
    drop(log);
    table::row(&[
        "`audit`, log lines a second",
        &table::rate(LOG_LINES as f64 / time(&site, &["audit", "access.log"]).as_secs_f64()),
    ]);

    let opensearch = OpenSearch::at_full_speed(Some(0)).await;
    for (items, languages) in [(3000, 28), (10_000, 3), (100_000, 3)] {
        let site = imported_sample(items, languages).set("search.url", opensearch.url());
        table::row(&[
            &format!("`reindex`, {} items in {languages} languages", table::whole(items as u64)),
            &table::time(time(&site, &["reindex"])),
        ]);
    }
}

/// The median time for a new Worker to load `dictionary` and find that it has no origin to forward to.
async fn cold_request(dictionary: &[u8]) -> Duration {
    let mut times = Vec::new();
    for _ in 0..9 {
        let worker = Peer::worker(dictionary.to_vec(), "").await;
        times.push(Load::get(worker.address, ["/en/catalog?sort=newest"]).once().await.all(503).latency(1.0));
    }
    times.sort();
    times[times.len() / 2]
}
