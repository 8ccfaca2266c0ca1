//! Every interface that users call, on catalogs of any size.

use std::time::Instant;

use facetgate_tests::{Origin, Site, TOKEN, escape, eventually};
use serde_json::json;

use crate::commands::Cost;
use crate::load::{Load, request};
use crate::workload::Workload;
use crate::{NO_PAGE_CACHE, table};

/// A column of the table: what was measured, and the result.
#[derive(Default)]
struct Figures(Vec<(&'static str, String)>);

impl Figures {
    async fn rate(&mut self, name: &'static str, load: Load, status: u16) {
        self.0.push((
            name,
            if load.requests.is_empty() { "–".into() } else { table::rate(load.median_rate(status).await) },
        ));
    }

    fn command(&mut self, name: &'static str, site: &Site, arguments: &[&str]) {
        self.0.push((name, Cost::of(site, arguments).to_string()));
    }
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

/// Generated catalogs of these numbers of items and languages, then [`crate::own_catalogs`].
pub async fn run(sizes: &[(usize, usize)], own: Vec<(String, Site, String)>) {
    let mut columns = Vec::new();
    for &(items, languages) in sizes {
        let figures = measure(&Site::sample(items, languages, rand::random()), "catalog.jsonl").await;
        columns.push((format!("{} items, {languages} languages", table::whole(items as u64)), figures));
    }
    for (name, site, path) in own {
        columns.push((name, measure(&site, &path).await));
    }
    print(&columns);
}

async fn measure(site: &Site, file: &str) -> Figures {
    let mut figures = Figures::default();
    figures.command("`init --from`", site, &["--config", "proposed.toml", "init", "--from", file]);
    figures.command("`import`", site, &["import", file]);
    figures.command("`import` again, unchanged", site, &["import", file]);
    figures.command("`export`", site, &["export"]);
    figures.command("`dictionary build`", site, &["dictionary", "build", "--out", "dictionary.bin"]);
    figures.command("`explain`", site, &["explain", "/"]);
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
