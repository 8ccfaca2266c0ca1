//! Views and uses. A count is acknowledged only once Redis or the database has it.

mod direct;
mod flush;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use direct::Direct;
use flush::Flusher;
use futures_util::future::OptionFuture;
use prometheus_client::metrics::counter::Counter;
use tokio::time::{MissedTickBehavior, timeout};

use crate::backends::Unavailable;
use crate::backends::metrics::Metrics;
use crate::backends::redis::Redis;
use crate::catalog::store::{CountKind, Store};
use crate::config::Config;

const DEFERRED_INTERVAL: Duration = Duration::from_secs(1);
const DEFERRED_DEADLINE: Duration = Duration::from_secs(10);

pub struct Counters {
    store: Arc<Store>,
    direct: Direct,
    flusher: Option<Flusher>,
    in_redis: Counter,
    in_database: Counter,
}

impl Counters {
    pub fn new(store: Arc<Store>, redis: Option<Arc<Redis>>, config: &Arc<Config>, metrics: &Metrics) -> Self {
        let recorded = |place| metrics.counts.get_or_create_owned(&[("place", place)]);
        Self {
            direct: Direct::start(store.clone()),
            flusher: redis.map(|redis| Flusher::new(redis, store.clone(), config.clone())),
            in_redis: recorded("redis"),
            in_database: recorded("database"),
            store,
        }
    }

    /// After an error the count may or may not have been made. It is never tried twice.
    pub async fn record(&self, site: &str, kind: CountKind, id: &str) -> Result<(), Unavailable> {
        let started = tokio::time::Instant::now();
        let counter = format!("{}/{id}", kind.name());
        if let Some(flusher) = &self.flusher
            && flusher.redis.is_counting(site).await
        {
            flusher.redis.increment(site, &counter, &flusher.flushed()).await?;
            self.in_redis.inc();
        } else {
            self.direct.add(counter, started).await?;
            self.in_database.inc();
        }
        Ok(())
    }

    /// Brings the database's counts up to date with every count that was acknowledged.
    pub async fn flush(&self) -> Result<()> {
        self.add_deferred().await?;
        OptionFuture::from(self.flusher.as_ref().map(Flusher::flush)).await.unwrap_or(Ok(()))
    }

    async fn add_deferred(&self) -> Result<()> {
        timeout(DEFERRED_DEADLINE, self.store.add_deferred_counts()).await.context("an import is running")?
    }

    /// Since Redis's counts were last written to the database; zero without Redis.
    pub fn flush_lag(&self) -> Duration {
        self.flusher.as_ref().map_or(Duration::ZERO, Flusher::lag)
    }

    /// Flushes for ever. `site` gives the site's name in Redis.
    pub async fn keep_flushing(&self, interval: Duration, site: impl Fn() -> Arc<str>) {
        let deferred = async {
            loop {
                // The follower reports a database that fails.
                let _ = self.add_deferred().await;
                tokio::time::sleep(DEFERRED_INTERVAL).await;
            }
        };
        let flusher = self.flusher.as_ref();
        tokio::join!(
            deferred,
            OptionFuture::from(flusher.map(|flusher| flush_every(interval, flusher))),
            OptionFuture::from(flusher.map(|flusher| flusher.rescue_after_failovers(site))),
        );
    }
}

async fn flush_every(interval: Duration, flusher: &Flusher) {
    let (mut ticks, mut failing) = (tokio::time::interval(interval), false);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let outcome = flusher.flush().await;
        if let (Err(error), false) = (&outcome, failing) {
            tracing::warn!("counts stay in Redis until a flush succeeds: {error:#}");
        }
        failing = outcome.is_err();
    }
}
