//! `facetgate ready`: a health check for images that have no shell and no curl.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::config::Config;

const PATIENCE: Duration = Duration::from_secs(2);

pub async fn run(config: &Path) -> Result<()> {
    let address = super::reachable(Config::load(config)?.admin.listen);
    let request =
        reqwest::Client::builder().no_proxy().timeout(PATIENCE).build()?.get(format!("http://{address}/readyz"));
    let response = request.send().await.with_context(|| format!("no origin answers at `admin.listen`, {address}"))?;
    ensure!(response.status().is_success(), "the origin is starting or stopping");
    Ok(())
}
