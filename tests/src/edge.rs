//! The real Wasm build, in miniflare.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::{Client, Process, repository};

#[derive(Default)]
pub struct EdgeOptions {
    /// The asset; none is deployed without it.
    pub dictionary: Option<Vec<u8>>,
    /// `ORIGIN_URL` and the like.
    pub variables: Vec<(&'static str, String)>,
    /// Requests a minute for each client; no `LIMITER` is bound without it.
    pub limit: Option<u32>,
    /// In place of the `BUDGET` limiter's limit in `wrangler.toml`.
    pub budget_limit: Option<u32>,
    /// Makes the Worker throw on a request that has a `fault` header.
    pub is_faulty: bool,
    /// Keeps the data centre's cache here, so that another Worker finds it.
    pub cache_folder: Option<std::path::PathBuf>,
    /// Gets every request that leaves the Worker, whatever its URL.
    pub outbound: Option<std::net::SocketAddr>,
}

impl EdgeOptions {
    pub fn new(dictionary: Vec<u8>, origin_url: &str) -> Self {
        Self { dictionary: Some(dictionary), variables: vec![("ORIGIN_URL", origin_url.to_owned())], ..Self::default() }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    pub async fn start(self) -> Edge {
        let assets = tempfile::tempdir().unwrap();
        if let Some(dictionary) = &self.dictionary {
            std::fs::write(assets.path().join("dictionary.bin"), dictionary).unwrap();
        }
        let variables: serde_json::Map<_, _> =
            self.variables.iter().map(|(name, value)| (name.to_string(), json!(value))).collect();
        let options = json!({ "assets": assets.path(), "variables": variables, "limit": self.limit, "budgetLimit": self.budget_limit, "isFaulty": self.is_faulty, "cacheFolder": self.cache_folder, "outbound": self.outbound });
        let mut process =
            Process::start(Command::new("node").arg(repository().join("tests/node/edge.mjs")).arg(options.to_string()));
        let client = Client::new(process.line_with("http://127.0.0.1").await.trim().trim_end_matches('/'));
        Edge { process, client, _assets: assets }
    }
}

/// Dereferences to a client of the Worker.
pub struct Edge {
    pub process: Process,
    pub client: Client,
    _assets: TempDir,
}

impl std::ops::Deref for Edge {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Edge {
    fn drop(&mut self) {
        self.process.hang_up();
    }
}
