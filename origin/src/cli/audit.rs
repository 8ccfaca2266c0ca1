//! `facetgate audit`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use facetgate_shared::dictionary::Dictionary;

use crate::config::Config;
use crate::guard::audit::{Tally, read_log};
use crate::index::follow::TextSearch;

#[derive(clap::Args)]
pub struct Options {
    /// Access logs in the combined format or JSON Lines, plain or gzipped; - is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Print one self-contained page with charts
    #[arg(long)]
    html: bool,
}

pub async fn run(config: &Path, Options { logs, json, html }: &Options) -> Result<()> {
    let config = Config::load(config)?;
    let site_url = config.site.url.clone();
    for log in logs.iter().filter(|log| *log != Path::new("-")) {
        log.metadata().with_context(|| format!("cannot open {}; check its name", log.display()))?;
    }
    let snapshot = super::with_app(config, TextSearch::Never, async |app| {
        app.follower.catch_up().await?;
        Ok(app.follower.snapshot())
    });
    let snapshot = snapshot.await?;
    if snapshot.total() == 0 {
        eprintln!("warning: the catalog has no items to judge by; run `facetgate import` first");
    }

    let mut tally = Tally::new(&*snapshot, &site_url);
    for log in logs {
        open(log).and_then(|bytes| read_log(bytes, |request| tally.add(request))).with_context(|| {
            format!("cannot read {} to its end; name a whole log file, plain or gzipped", log.display())
        })?;
    }
    let report = tally.report();
    let text = match (json, html) {
        (true, _) => report.json(),
        (_, true) => report.html(),
        _ => report.table(),
    };
    if report.requests == 0 {
        eprintln!("warning: no line is a request; use an access log in the combined format or JSON Lines");
    }
    Ok(writeln!(io::stdout(), "{}", text?.trim_end())?)
}

fn open(log: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if log == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(log)?) })
}
