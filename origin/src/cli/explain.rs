//! `facetgate explain`

use std::path::Path;

use anyhow::Result;

use crate::config::Config;
use crate::index::follow::TextSearch;
use crate::site::request_target;

pub async fn run(config: &Path, url: &str) -> Result<()> {
    let target = request_target(url);
    // Building the text index takes a while, and only a search needs it.
    let text_search = if target.contains('?') && target.to_ascii_lowercase().contains("q=") {
        TextSearch::Always
    } else {
        TextSearch::Never
    };
    super::with_app(Config::load(config)?, text_search, async |app| {
        app.follower.catch_up().await?;
        println!("{}", app.explain(&target).await?);
        Ok(())
    })
    .await
}
