//! `facetgate import`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::catalog::{ImportOptions, read};
use crate::config::Config;
use crate::follow::TextSearch;

#[derive(clap::Args)]
pub struct Options {
    /// JSON Lines, a JSON array, CSV, TSV or xlsx; text may be gzipped, and - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also remove the items that the files lack
    #[arg(long)]
    replace: bool,
    /// Let --replace remove over half of the catalog
    #[arg(long)]
    force: bool,
    /// Check the files and say what would change, but change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(config: &Path, Options { files, replace, force, dry_run }: &Options) -> Result<()> {
    let config = Config::load(config)?;
    let sizes = files.iter().map(|file| std::fs::metadata(file).map_or(0, |file| file.len()));
    let progress = ProgressBar::new(sizes.sum()).with_finish(ProgressFinish::AndClear);
    progress.set_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?);
    let opened = files
        .iter()
        .map(|file| read::open(file, &file.display().to_string(), &config, &progress))
        .collect::<Result<Vec<_>>>()
        .context("nothing was imported")?;

    super::with_app(config, TextSearch::Never, async |app| {
        let options = ImportOptions { replace: *replace, force: *force, dry_run: *dry_run };
        let summary = app.catalog.import(opened.into_iter().flatten(), options).await.context("nothing was imported");
        progress.finish_and_clear();
        println!("{}{}", if *dry_run { "Dry run, nothing is stored. " } else { "" }, summary?);
        if !dry_run {
            app.follower.catch_up().await.context("the import is stored, but cannot be read back")?;
            println!("{}", super::dictionary::indexable_pages(&*app.follower.snapshot()));
        }
        Ok(())
    })
    .await
}
