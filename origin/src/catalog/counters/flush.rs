//! Writing Redis's counters back to the database. Any number of instances may do so at once.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::backends::redis::{CounterReading, CounterSet, FlushedThrough, INCREMENT_DEADLINE, Redis};
use crate::catalog::store::{Store, site_name};
use crate::config::Config;

const DATABASE_DEADLINE: Duration = Duration::from_secs(10);
/// A former primary drops its own writes about ten seconds after a failover.
const RESCUE_DEADLINE: Duration = Duration::from_secs(5);

pub struct Flusher {
    pub(super) redis: Arc<Redis>,
    store: Arc<Store>,
    config: Arc<Config>,
    flushed: Mutex<FlushedThrough>,
    /// Read from a former primary, and not yet in the database.
    rescued: tokio::sync::Mutex<VecDeque<CounterReading>>,
    finished_at: Mutex<Instant>,
}

async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(DATABASE_DEADLINE, call).await.context("the database does not answer")?
}

impl Flusher {
    pub fn new(redis: Arc<Redis>, store: Arc<Store>, config: Arc<Config>) -> Self {
        let finished_at = Mutex::new(Instant::now());
        Self { redis, store, config, flushed: Mutex::default(), rescued: Default::default(), finished_at }
    }

    pub(super) fn flushed(&self) -> FlushedThrough {
        self.flushed.lock().clone()
    }

    /// Since the last flush that finished.
    pub fn lag(&self) -> Duration {
        self.finished_at.lock().elapsed()
    }

    pub async fn flush(&self) -> Result<()> {
        let site = site_name(in_time(self.store.claim_site()).await?, &self.config);
        self.write_rescued().await?;
        if let Some(former) = in_time(self.store.former_site()).await? {
            self.inherit(&site_name(former, &self.config)).await?;
        }
        for set in self.redis.counter_sets(&site).await? {
            let through = self.flush_set(&set).await?;
            if !set.is_current {
                self.redis.drop_counters(&site, &set, through).await?;
            }
        }
        *self.finished_at.lock() = Instant::now();
        Ok(())
    }

    /// Returns the increment up to which the database now has the set.
    async fn flush_set(&self, set: &CounterSet) -> Result<i64> {
        // The database's position is read first. If Redis is then behind that position, it has lost writes.
        let mut through = in_time(self.store.flushed_through(&set.generation)).await?;
        let mut may_have_more = true;
        loop {
            if set.is_current {
                *self.flushed.lock() = FlushedThrough { generation: set.generation.clone(), increment: through };
            }
            if !may_have_more {
                return Ok(through);
            }
            let reading = self.redis.read_counters(set, through).await?;
            may_have_more = reading.may_have_more();
            if !reading.counters.is_empty() {
                in_time(self.store.write_back(&reading)).await?;
                through = reading.through;
            }
        }
    }

    /// A database that has moved, or was restored elsewhere, takes along the counts under its former name.
    /// It only reads them: it may be a copy, and the original may still be in use.
    async fn inherit(&self, former: &str) -> Result<()> {
        if !self.redis.counter_sets(former).await?.is_empty() {
            // Instances that run on this database need a moment to learn its new name.
            sleep(INCREMENT_DEADLINE * 2).await;
            for set in self.redis.counter_sets(former).await? {
                self.flush_set(&CounterSet { is_current: false, ..set }).await?;
            }
        }
        in_time(self.store.forget_former_site()).await
    }

    /// After each Sentinel failover, saves the counts that only the former primary has. Never returns.
    pub async fn rescue_after_failovers(&self, site: impl Fn() -> Arc<str>) {
        loop {
            let former = self.redis.next_failover().await;
            // Increments that are under way still reach it.
            sleep(INCREMENT_DEADLINE).await;
            match timeout(RESCUE_DEADLINE, former.counters(&site())).await.context("it does not answer").flatten() {
                Ok(readings) => self.rescued.lock().await.extend(readings),
                Err(error) => tracing::warn!("Redis has a new primary, and the former one cannot be read: {error:#}"),
            }
            // If this fails, the next flush writes them.
            let _ = self.write_rescued().await;
        }
    }

    async fn write_rescued(&self) -> Result<()> {
        let mut rescued = self.rescued.lock().await;
        while let Some(reading) = rescued.front() {
            if in_time(self.store.flushed_through(&reading.generation)).await? < reading.through {
                in_time(self.store.write_back(reading)).await?;
            }
            rescued.pop_front();
        }
        Ok(())
    }
}
