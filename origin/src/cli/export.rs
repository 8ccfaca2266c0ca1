//! `facetgate export`

use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;

use crate::catalog::export;
use crate::config::Config;
use crate::follow::TextSearch;

pub async fn run(config: &Path) -> Result<()> {
    super::with_app(Config::load(config)?, TextSearch::Never, async |app| {
        if let Err(error) = app.flush_counts().await {
            tracing::warn!("the export lacks the counts of the last flush interval: {error:#}");
        }
        export(&app.catalog.store, BufWriter::with_capacity(1 << 16, std::io::stdout())).await
    })
    .await
}
