//! Elasticsearch or OpenSearch as the engine for listings and search. Only what both document is used.

mod answer;
mod client;
mod counts;
mod document;
mod lead;
mod request;
mod sync;

use std::sync::Arc;
use std::time::Duration;

pub use answer::WINDOW;
use anyhow::Result;
use client::Client;
pub use lead::Leader;

use crate::backends::Backend;
use crate::backends::metrics::Metrics;
use crate::config::Config;
use crate::index::snapshot::Snapshot;
use crate::index::text::analysis_digest;

/// Raise it when documents, their mapping or our own text analysis change. A new index is then built.
const INDEX_FORMAT: u32 = 2;
const CONCURRENCY: usize = 64;
const PROBE_DEADLINE: Duration = Duration::from_millis(500);

pub struct Elastic {
    client: Client,
    backend: Backend,
    /// A digest of the settings and libraries that shape a document.
    shape: u32,
}

impl Elastic {
    /// `None` without `search.url`. Connects on first use, so that an origin can start while the server is down.
    pub fn new(config: &Config, metrics: &Arc<Metrics>) -> Result<Option<Self>> {
        let Some(url) = &config.search.url else { return Ok(None) };
        let rules = config.rules();
        let facets = rules.facets.iter().map(|facet| &facet.name);
        let shape = analysis_digest().texts(&rules.languages).texts(facets).number(rules.range_facets());
        let shape = shape.number(u8::from(config.sorts_by_title())).to_u64() as u32;
        Ok(Some(Self {
            client: Client::new(url, &config.search)?,
            backend: Backend::new("search", CONCURRENCY, metrics),
            shape,
        }))
    }

    /// Closes the breaker once the index of the current snapshot answers. Never returns.
    pub async fn watch(&self, snapshot: impl Fn() -> Arc<Snapshot>) {
        let probe = || async {
            let (path, nothing) = (format!("/{}/_search", self.alias(&snapshot())), serde_json::json!({ "size": 0 }));
            tokio::time::timeout(PROBE_DEADLINE, self.client.search(&path, &nothing)).await?.map(drop)
        };
        self.backend.watch(probe).await;
    }

    /// The name that searches and writes go to. Instances with other settings have another, and an index of their own.
    /// So has a catalog once it gets its first variants.
    pub fn alias(&self, snapshot: &Snapshot) -> String {
        let shape = self.shape ^ u32::from(document::is_nested(snapshot));
        format!("{}-{}-v{INDEX_FORMAT}-{shape:08x}", snapshot.identity.site, snapshot.head.epoch)
    }
}
