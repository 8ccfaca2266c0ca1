//! `facetgate worker-vars`: what the Worker must know of this site's origin.

use std::path::Path;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::guard::pass_key;
use crate::index::follow::TextSearch;

#[derive(clap::Args)]
pub struct Options {
    /// For Cloudflare: use edge.origin_url, and write an edge.secret into the configuration if it has none
    #[arg(long)]
    deploy: bool,
    /// Print a guard's Cloudflare routes instead, one a line. A served site has none here
    #[arg(long, conflicts_with = "deploy")]
    routes: bool,
}

pub async fn run(path: &Path, options: &Options) -> Result<()> {
    let config = Config::load(path)?;
    if options.routes {
        routes(&config)?.iter().for_each(|route| println!("{route}"));
        return Ok(());
    }
    print_variables(path, config, options)?;
    // Loaded again, since it may have gained the secret that the key is made from.
    let config = Config::load(path)?;
    if config.guard.is_some() {
        let key =
            super::with_app(config, TextSearch::Never, async |app| pass_key(&app.config, &app.catalog.store).await);
        println!("PASS_KEY={}", key.await?);
    }
    Ok(())
}

/// Cloudflare bills each request that reaches the Worker, and on the free plan refuses them past a daily number.
/// So the rest of the site, checkout included, must not depend on it.
fn routes(config: &Config) -> Result<Vec<String>> {
    let Some(guard) = config.rules().guard else { return Ok(Vec::new()) };
    let mut url = url::Url::parse(&config.site.url)?;
    let mut starts = Vec::new();
    for path in if config.edge.routes.is_empty() { &guard.reading.paths } else { &config.edge.routes } {
        url.set_path(path.trim_end_matches('/'));
        starts.push([url.host_str().unwrap_or_default(), url.path()].concat());
    }
    starts.sort();
    starts.dedup_by(|later, earlier| later.starts_with(&*earlier));
    // Only a pattern that ends in `*` matches a URL with a query.
    Ok(starts.into_iter().map(|start| start + "*").collect())
}

fn print_variables(path: &Path, config: Config, options: &Options) -> Result<()> {
    let is_guard = config.guard.is_some();
    if is_guard && options.deploy && config.edge.origin_url.is_none() {
        eprintln!(
            "With no `edge.origin_url`, the Worker goes by what it is deployed with. Deploy again after a change."
        );
        println!("GUARD=true");
        return Ok(());
    }
    let mut secret = config.edge.secret.as_ref().map(|secret| secret.expose().to_owned());
    let origin_url = if options.deploy {
        let url = config.edge.origin_url.context("set `edge.origin_url` to the address at which Cloudflare reaches the origin, such as \"https://origin.example.com\"")?;
        secret = Some(secret.map_or_else(|| create_secret(path), Ok)?);
        url
    } else {
        format!("http://{}", super::reachable(config.server.listen))
    };
    // Quoted as dotenv files are, where a bare `#` would start a comment.
    let quoted = |value: &str| {
        ['\'', '`', '"'].into_iter().find(|quote| !value.contains(*quote)).map(|quote| format!("{quote}{value}{quote}"))
    };
    println!("ORIGIN_URL={origin_url}");
    // Locally a request's own URL is the Worker's.
    if !options.deploy && (is_guard || !config.site.pass.is_empty()) {
        println!("SITE_URL={}", config.edge.site_url.as_ref().unwrap_or(&config.site.url));
    }
    if let Some(secret) = secret {
        println!(
            "ORIGIN_SECRET={}",
            quoted(&secret).context("`edge.secret` has every kind of quote in it; choose another")?
        );
    }
    // Also when false, because a deployment keeps the variables of the one before.
    println!("GUARD={is_guard}");
    Ok(())
}

fn create_secret(path: &Path) -> Result<String> {
    let secret = format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>());
    let write = || -> Result<()> {
        let mut document: toml_edit::DocumentMut = std::fs::read_to_string(path)?.parse()?;
        document["edge"].or_insert(toml_edit::table())["secret"] = toml_edit::value(&secret);
        Ok(std::fs::write(path, document.to_string())?)
    };
    write().with_context(|| format!("cannot add `edge.secret` to {}; set it yourself", path.display()))?;
    eprintln!(
        "Wrote a new edge.secret to {}. Once the Worker is deployed, restart every origin with it.",
        path.display()
    );
    Ok(secret)
}
