//! `facetgate sample` and `facetgate demo`

mod catalog;
mod shop;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use catalog::{LANGUAGES, Sample};
use shop::Shop;

use crate::catalog::read::{Located, Place};
use crate::catalog::{ImportOptions, Staged, write_line};
use crate::config::Config;
use crate::index::follow::TextSearch;

const ITEMS: usize = 3000;
const SEED: u64 = 1;
const SITE_URL: &str = "http://127.0.0.1:8080";

#[derive(clap::Args)]
pub struct Options {
    /// Gets facetgate.toml and catalog.jsonl
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    #[arg(long, default_value_t = ITEMS)]
    items: usize,
    #[arg(long, default_value_t = LANGUAGES as u8, value_parser = clap::value_parser!(u8).range(1..=LANGUAGES as i64))]
    languages: u8,
    #[arg(long, default_value_t = SEED)]
    seed: u64,
    /// Only five lists, with no prices, tree or variants: the shape that the benchmarks use
    #[arg(long)]
    reference: bool,
}

pub fn write(Options { out, items, languages, seed, reference }: &Options) -> Result<()> {
    let sample = Sample::new((*languages).into(), (!reference).then(Shop::new));
    std::fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let create = |name| {
        File::create_new(out.join(name))
            .with_context(|| format!("cannot create {}; name an empty folder", out.join(name).display()))
    };
    create(Config::FILE)?.write_all(sample.config(SITE_URL).as_bytes())?;
    let mut catalog = BufWriter::new(create("catalog.jsonl")?);
    sample.records(*items, *seed).try_for_each(|record| write_line(&mut catalog, &record))?;
    Ok(catalog.flush()?)
}

pub async fn demo() -> Result<()> {
    let (sample, folder) =
        (Sample::new(LANGUAGES, Some(Shop::new())), tempfile::Builder::new().prefix("facetgate-demo").tempdir()?);
    let configure = |site_url: &str| {
        Config::parse(&sample.config(site_url), &folder.path().join(Config::FILE), Config::variables())
    };
    let config = configure(&format!("http://{}", configure(SITE_URL)?.server.listen))?;

    super::with_app(config.clone(), TextSearch::Never, async |app| {
        app.follower.catch_up().await?;
        // A variable may name a database that is in use, and the sample does not belong in it.
        if app.follower.snapshot().head.revision.0 == 0 {
            let records = sample
                .records(ITEMS, SEED)
                .zip(1..)
                .map(|(record, line)| Ok(Located::whole(record, Place { file: "sample".into(), line })));
            app.catalog.import(Staged::records(records)?, ImportOptions::default()).await?;
        }
        Ok(())
    })
    .await?;
    println!("The sample catalog will be at {}/", config.site.url);
    super::serve::run(config).await
}
