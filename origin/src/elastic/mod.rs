//! Elasticsearch or OpenSearch as the engine for listings and search. Only what both document is used.

mod answer;
mod client;
mod document;
mod request;
mod sync;

use std::sync::Arc;

pub use answer::WINDOW;
use anyhow::Result;
use client::Client;
pub use sync::{Marker, Sync};

use crate::backend::Backend;
use crate::config::Config;
use crate::digest::digest;
use crate::metrics::Metrics;
use crate::snapshot::Snapshot;

/// Of documents and their mapping. Raise it when either changes, analysis included, and a new index is built.
const INDEX_FORMAT: u32 = 1;
const CONCURRENCY: usize = 64;

pub struct Elastic {
    client: Client,
    backend: Backend,
    /// A hash of the settings that shape a document.
    shape: u32,
}

impl Elastic {
    /// `None` without `search.url`. Connects on first use, so that an origin can start while the server is down.
    pub fn new(config: &Config, metrics: &Arc<Metrics>) -> Result<Option<Self>> {
        let Some(url) = &config.search.url else { return Ok(None) };
        let rules = config.rules();
        let facets: Vec<_> = rules.facets.iter().map(|facet| &facet.name).collect();
        let shape = digest((&rules.languages, facets)) as u32;
        Ok(Some(Self {
            client: Client::new(url, &config.search)?,
            backend: Backend::new("search", CONCURRENCY, metrics),
            shape,
        }))
    }

    /// The name that searches and writes go to. Instances with other settings have another, and an index of their own.
    pub fn alias(&self, snapshot: &Snapshot) -> String {
        format!("{}-{:08x}-v{INDEX_FORMAT}-{:08x}", snapshot.site, snapshot.head.epoch as u32, self.shape)
    }
}
