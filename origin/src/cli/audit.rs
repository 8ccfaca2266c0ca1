//! `facetgate audit`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use facetgate_shared::dictionary::{Dictionary, RulesOnly};

use crate::catalog::store::Store;
use crate::config::Config;
use crate::guard::audit::{Tally, read_log};
use crate::index::follow::TextSearch;

const NO_ITEMS: &str = "warning: the catalog has no items to judge by; run `facetgate import` first";

#[derive(clap::Args)]
pub struct Options {
    /// Access logs of a web server, proxy or balancer, plain or gzipped; - is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Print one self-contained page with charts
    #[arg(long)]
    html: bool,
}

pub async fn run(config: &Path, options: &Options) -> Result<()> {
    let config = Config::load(config)?;
    let site_url = config.site.url.clone();
    for log in options.logs.iter().filter(|log| *log != Path::new("-")) {
        log.metadata().with_context(|| format!("cannot open {}; check its name", log.display()))?;
    }
    // A guard's catalog matters only through its facets, and it need not have one.
    if config.guard.is_some() && (config.facets.is_empty() || Store::is_missing(&config)?) {
        if config.facets.iter().any(|facet| facet.complete) {
            eprintln!("{NO_ITEMS}");
        }
        return audit(&RulesOnly::new(config.rules()), &site_url, options);
    }
    let snapshot = super::with_app(config, TextSearch::Never, async |app| {
        app.follower.catch_up().await?;
        Ok(app.follower.snapshot())
    });
    let snapshot = snapshot.await?;
    if snapshot.total() == 0 {
        eprintln!("{NO_ITEMS}");
    }
    audit(&*snapshot, &site_url, options)
}

fn audit(dictionary: &impl Dictionary, site_url: &str, Options { logs, json, html }: &Options) -> Result<()> {
    let mut tally = Tally::new(dictionary, site_url);
    for log in logs {
        open(log).and_then(|bytes| read_log(bytes, |request| tally.add(request))).with_context(|| {
            format!("cannot read {} to its end; name a whole log file, plain or gzipped", log.display())
        })?;
    }
    let (has_query, report) = (tally.has_query(), tally.report());
    let text = match (json, html) {
        (true, _) => report.json(),
        (_, true) => report.html(),
        _ => report.table(),
    };
    if report.requests == 0 {
        eprintln!("warning: no line is a request; docs/audit.md lists the formats that can be read");
    } else if !has_query {
        eprintln!("warning: no request has a query; if the site's filters are there, make the server log it");
    }
    Ok(writeln!(io::stdout(), "{}", text?.trim_end())?)
}

fn open(log: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if log == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(log)?) })
}
