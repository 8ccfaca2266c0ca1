//! `facetgate export`

use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;

use crate::app::App;
use crate::catalog::store::IfMissing;
use crate::config::Config;
use crate::index::follow::TextSearch;

pub async fn run(config: &Path) -> Result<()> {
    let app = App::open(Config::load(config)?, TextSearch::Never, IfMissing::Fail).await?;
    if let Err(error) = app.catalog.counters.flush().await {
        tracing::warn!("the export lacks the latest counts: {error:#}");
    }
    let outcome = app.catalog.export(BufWriter::with_capacity(1 << 16, std::io::stdout())).await;
    app.catalog.store.close().await;
    outcome
}
