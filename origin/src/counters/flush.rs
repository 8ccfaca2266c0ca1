//! Writing Redis's counters back to the database. Any number of instances may do so at once.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use crate::redis::Redis;
use crate::store::Store;

const DATABASE_DEADLINE: Duration = Duration::from_secs(10);

pub struct Flusher {
    pub(super) redis: Arc<Redis>,
    store: Arc<Store>,
    /// A generation, and an increment of it that the database is known to have.
    flushed: Mutex<(String, i64)>,
    finished_at: Mutex<Instant>,
}

impl Flusher {
    pub fn new(redis: Arc<Redis>, store: Arc<Store>) -> Self {
        Self { redis, store, flushed: Mutex::default(), finished_at: Mutex::new(Instant::now()) }
    }

    pub(super) fn flushed(&self) -> (String, i64) {
        self.flushed.lock().clone()
    }

    /// Since the last flush that finished.
    pub fn lag(&self) -> Duration {
        self.finished_at.lock().elapsed()
    }

    pub async fn flush(&self, site: &str) -> Result<()> {
        const SILENT: &str = "the database does not answer";
        if let Some(generation) = self.redis.generation(site).await? {
            // Read before the counters, so that they can be behind it only if Redis went backwards.
            let mut through =
                timeout(DATABASE_DEADLINE, self.store.flushed_through(&generation)).await.context(SILENT)??;
            loop {
                *self.flushed.lock() = (generation.clone(), through);
                let (reading, more) = self.redis.read_counters(site, &generation, through).await?;
                if reading.counters.is_empty() {
                    break;
                }
                timeout(DATABASE_DEADLINE, self.store.write_back(&reading)).await.context(SILENT)??;
                through = reading.through;
                if !more {
                    *self.flushed.lock() = (generation, through);
                    break;
                }
            }
        }
        *self.finished_at.lock() = Instant::now();
        Ok(())
    }
}
