//! Redis or Valkey, as one server, behind Sentinel or as a Cluster: shared entries, their locks, and counters.

mod connect;
mod counters;
mod entries;
mod sentinel;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use connect::{Connection, Servers};
pub use counters::{CounterReading, CounterSet, FlushedThrough, Generation, INCREMENT_DEADLINE};
pub use entries::{Claim, LOCK_LEASE, Lock};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use crate::backends::metrics::Metrics;
use crate::backends::{Backend, Cause, Unavailable};
use crate::config::Secret;

/// The deadline for calls that a request waits for. It is short, because every page can be made without Redis.
const DEADLINE: Duration = Duration::from_millis(250);
/// The deadline for background calls. A busy instance would miss a short one, and then load entries that Redis has.
const BACKGROUND_DEADLINE: Duration = Duration::from_secs(2);
const CONCURRENCY: usize = 4096;

type Connecting = Shared<BoxFuture<'static, Result<Connection, Arc<str>>>>;

pub struct Redis {
    servers: Servers,
    connection: Mutex<Option<Connecting>>,
    backend: Backend,
}

impl Redis {
    /// Connects on first use, so that an origin can start while Redis is down.
    pub fn new(url: &Secret, metrics: &Arc<Metrics>) -> Result<Self> {
        Ok(Self {
            servers: Servers::parse(url.expose())?,
            connection: Mutex::default(),
            backend: Backend::new("redis", CONCURRENCY, metrics),
        })
    }

    /// Never retries. After any failure the next call connects afresh, which also finds a new primary.
    async fn call<T, F>(&self, limit: Duration, commands: impl FnOnce(Connection) -> F) -> Result<T, Unavailable>
    where
        F: Future<Output = redis::RedisResult<T>>,
    {
        let mut used = None;
        let call = async {
            let connecting = self.connection.lock().get_or_insert_with(|| self.connect()).clone();
            used = Some(connecting.clone());
            Ok(commands(connecting.await.map_err(anyhow::Error::msg)?).await?)
        };
        let outcome = self.backend.call(limit, call).await;
        if let (Err(Unavailable { cause: Cause::Error | Cause::Timeout, .. }), Some(used)) = (&outcome, used) {
            // A handshake that is still running may yet succeed, for a later call.
            self.connection.lock().take_if(|current| current.ptr_eq(&used) && current.peek().is_some());
        }
        outcome
    }

    /// Closes the breaker once a new connection can write. Never returns.
    pub async fn watch(&self) {
        let probe = || async {
            let connecting = self.connect();
            let mut connection = connecting.clone().await.map_err(anyhow::Error::msg)?;
            tokio::time::timeout(DEADLINE, test_write("facetgate:probe").exec_async(&mut connection)).await??;
            *self.connection.lock() = Some(connecting);
            Ok(())
        };
        self.backend.watch(probe).await;
    }

    fn connect(&self) -> Connecting {
        let task = tokio::spawn(self.servers.clone().connect());
        async { task.await.unwrap_or_else(|panic| Err(panic.into())).map_err(|error| format!("{error:#}").into()) }
            .boxed()
            .shared()
    }
}

/// The probe writes, so that it also fails on a read-only replica or a full server.
fn test_write(key: &str) -> redis::Cmd {
    redis::cmd("SET").arg(key).arg("").arg("PX").arg(1000).clone()
}
