//! The source of truth, and all of the SQL. SQLite and PostgreSQL run the same statements.

mod counts;
mod leases;
mod migrate;
mod read;
mod rows;
mod session;
mod write;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use counts::{Kind, Reading};
pub use leases::Lease;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
pub use read::Reader;
pub use rows::{CountRow, Head, ItemRow, Stamp};
use session::Session;
use sqlx::AnyPool;
use sqlx::any::AnyPoolOptions;
pub use write::Writer;

use crate::backend::Backend;
use crate::config::Config;
use crate::metrics::Metrics;

/// Card loads that one instance runs at once.
const LOADS: usize = 6;
/// Connections for the follower, the sync and the admin API, which must not wait behind those loads.
const OTHER_READS: usize = 4;
const POSTGRES_WRITES: usize = 4;

pub struct Store {
    dialect: Dialect,
    reads: AnyPool,
    writes: AnyPool,
    pub backend: Backend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Sqlite,
    Postgres,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(config: &Config, metrics: &Arc<Metrics>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let url = config.store.url.expose();
        let (dialect, url, place) = if let Some(path) = url.strip_prefix("sqlite:") {
            let path = path.strip_prefix("//").unwrap_or(path);
            let path = config.folder.join(path.split('?').next().unwrap_or(path)).display().to_string();
            (Dialect::Sqlite, format!("sqlite://{}?mode=rwc", utf8_percent_encode(&path, NON_ALPHANUMERIC)), path)
        } else if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            (Dialect::Postgres, url.to_owned(), "PostgreSQL".to_owned())
        } else {
            bail!("`store.url` must start with sqlite:// or postgres://");
        };
        let remedy = || format!("cannot open the database ({place}); check `store.url`");
        // SQLite has one writer at a time, and a queue in the pool is fairer than its busy handler.
        let writers = if dialect == Dialect::Sqlite { 1 } else { POSTGRES_WRITES };
        let store = Self {
            dialect,
            reads: dialect.pool(&url, LOADS + OTHER_READS).with_context(remedy)?,
            writes: dialect.pool(&url, writers).with_context(remedy)?,
            backend: Backend::new("database", LOADS, metrics),
        };
        // A pool would retry a refused connection until it timed out, and then hide the cause.
        let direct = <sqlx::AnyConnection as sqlx::Connection>::connect(&url);
        drop(tokio::time::timeout(CONNECT_LIMIT, direct).await.with_context(remedy)?.with_context(remedy)?);
        store.migrate().await.with_context(remedy)?;
        Ok(store)
    }

    /// Closes the breaker once the database answers. Never returns.
    pub async fn watch(&self) {
        self.backend.watch(|| async { tokio::time::timeout(PROBE_DEADLINE, self.leases()).await?.map(drop) }).await;
    }

    /// Closes the connections, which lets SQLite fold its log into the database file.
    pub async fn close(&self) {
        let both = async {
            self.reads.close().await;
            self.writes.close().await;
        };
        let _ = tokio::time::timeout(Duration::from_secs(2), both).await;
    }

    async fn begin_write(&self) -> Result<Session> {
        Session::begin(&self.writes, if self.dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }).await
    }
}

const PROBE_DEADLINE: Duration = Duration::from_secs(1);
const CONNECT_LIMIT: Duration = Duration::from_secs(10);

impl Dialect {
    fn pool(self, url: &str, connections: usize) -> Result<AnyPool> {
        let settings = match self {
            // FULL, because an acknowledged write must survive a power cut too.
            Self::Sqlite => {
                "PRAGMA busy_timeout = 60000; PRAGMA synchronous = FULL; PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 67108864"
            }
            // The first frees the locks of a writer that vanished without closing its socket. The second ends a
            // statement that we gave up on: those that wait for a lock would use up the server's connections.
            Self::Postgres => {
                "SET idle_in_transaction_session_timeout = '60s'; SET client_connection_check_interval = '200ms'"
            }
        };
        let options = AnyPoolOptions::new()
            .max_connections(connections as u32)
            .acquire_timeout(CONNECT_LIMIT)
            .test_before_acquire(self == Self::Postgres)
            .after_connect(move |connection, _| {
                Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
            });
        Ok(options.connect_lazy(url)?)
    }
}
