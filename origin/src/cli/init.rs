//! `facetgate init`

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Options {}

pub fn run(config: &Path, _: &Options) -> Result<()> {
    let mut file = std::fs::File::create_new(config)
        .with_context(|| format!("cannot create {}; move it away, or name another with --config", config.display()))?;
    Ok(file.write_all(b"[site]\nurl = \"http://127.0.0.1:8080\"\n")?)
}
