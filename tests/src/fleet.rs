//! A site in its production shape: several origins, each reaching the three servers through a relay.
//!
//! Commands block their thread and relays need one, so a test with a fleet is `flavor = "multi_thread"`.

use std::time::Instant;

use futures_util::future::join_all;

use crate::servers::{Database, OpenSearch, Postgres, Valkey};
use crate::{Client, Origin, Relay, Site, eventually};

/// As `/metrics` names them.
pub const BACKENDS: [&str; 3] = ["database", "redis", "search"];

pub struct Fleet {
    pub origins: Vec<Origin>,
    /// Its commands reach the servers directly.
    pub site: Site,
    pub database: Database,
    pub valkey: Valkey,
    pub search: Client,
    relays: [Relay; 3],
}

impl Fleet {
    /// With a database and a Valkey of its own, and no origin yet.
    pub async fn new(site: Site) -> Self {
        Self::on(site, OpenSearch::shared().await).await
    }

    pub async fn on(site: Site, search: &OpenSearch) -> Self {
        let (database, valkey) = (Postgres::shared().await.database().await, Valkey::start().await);
        let relays = [Relay::to(database.address), Relay::to(valkey.address), Relay::to(search.address)];
        Self {
            origins: Vec::new(),
            site: site.set("store.url", database.url()).set("redis.url", valkey.url()).set("search.url", search.url()),
            relays: join_all(relays).await.try_into().ok().unwrap(),
            database,
            valkey,
            search: search.client(),
        }
    }

    /// Imports a file in the site's folder, starts three origins, and waits for the index.
    pub async fn serving(mut self, file: &str) -> Self {
        self.site.run(&["import", file]).ok();
        self.start(&[]).await;
        self.indexed().await;
        self
    }

    /// Starts three origins at once, in place of any that run.
    pub async fn start(&mut self, settings: &[(&str, &str)]) {
        self.origins.clear();
        self.origins = join_all((0..3).map(|_| self.serve_with(settings))).await;
    }

    /// One more origin, which is not among `origins`.
    pub async fn serve_with(&self, settings: &[(&str, &str)]) -> Origin {
        let [database, redis, search] = &self.relays;
        let urls = [self.database.url_through(database.address), Valkey::url_through(redis.address), search.url()];
        let relayed = ["store.url", "redis.url", "search.url"].into_iter().zip(urls.iter().map(String::as_str));
        self.site.serve_with(&relayed.chain(settings.iter().copied()).collect::<Vec<_>>()).await
    }

    /// `backend` is one of [`BACKENDS`].
    pub fn relay(&self, backend: &str) -> &Relay {
        &self.relays[BACKENDS.iter().position(|name| *name == backend).unwrap()]
    }

    pub fn clients(&self) -> Vec<Client> {
        self.origins.iter().map(|origin| origin.public.clone()).collect()
    }

    /// Summed over the origins.
    pub async fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        join_all(self.origins.iter().map(|origin| origin.metric(name, labels))).await.iter().sum()
    }

    /// How many origins have this backend's breaker open.
    pub async fn open_breakers(&self, backend: &str) -> usize {
        self.metric("breaker_open", &[&format!("backend=\"{backend}\"")]).await as usize
    }

    /// The calls that requests have made to this backend.
    pub async fn calls(&self, backend: &str) -> u64 {
        self.metric("backend_seconds_count", &[&format!("backend=\"{backend}\"")]).await as u64
    }

    /// Waits until every origin has what is committed now, and knows that the search server has it too.
    pub async fn indexed(&self) {
        let asked_at = Instant::now();
        for origin in &self.origins {
            origin.indexed_since(asked_at).await;
        }
    }

    /// The name of the site's live index.
    pub async fn alias(&self) -> String {
        self.database.sql("SELECT name FROM leases WHERE note <> '' ORDER BY expires_at DESC LIMIT 1").await
    }
}

impl Origin {
    /// Waits until it has read the database after `moment`, and found that the search server holds all of it.
    pub async fn indexed_since(&self, moment: Instant) {
        eventually("the search server has every change", async || {
            let waited = moment.elapsed().as_secs_f64();
            self.metric("sync_lag_seconds", &[]).await < waited
        })
        .await;
    }
}
