//! `facetgate worker-vars`: what the Worker must know of this site's origin.

use std::path::Path;

use anyhow::{Context, Result};

use crate::config::Config;

#[derive(clap::Args)]
pub struct Options {
    /// For Cloudflare: use edge.origin_url, and write an edge.secret into the configuration if it has none
    #[arg(long)]
    deploy: bool,
}

pub fn run(path: &Path, options: &Options) -> Result<()> {
    let config = Config::load(path)?;
    let is_guard = config.guard.is_some();
    if is_guard && options.deploy && config.edge.origin_url.is_none() {
        eprintln!("With no `edge.origin_url`, the Worker judges by this export alone. Deploy again after each import.");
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
