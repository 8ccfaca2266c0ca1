//! Views and uses. A count is acknowledged only once Redis or the database has it.

mod direct;
mod flush;

use std::sync::Arc;

use direct::Direct;
pub use flush::Flusher;
use prometheus_client::metrics::counter::Counter;

use crate::backend::Unavailable;
use crate::metrics::Metrics;
use crate::store::{Kind, Store};

pub struct Counters {
    direct: Direct,
    pub flusher: Option<Flusher>,
    in_redis: Counter,
    in_database: Counter,
}

impl Counters {
    pub fn new(store: Arc<Store>, flusher: Option<Flusher>, metrics: &Metrics) -> Self {
        let recorded = |place| metrics.counts.get_or_create_owned(&[("place", place)]);
        Self { direct: Direct::start(store), flusher, in_redis: recorded("redis"), in_database: recorded("database") }
    }

    /// After an error the count may or may not have been made. It is never tried twice.
    pub async fn record(&self, site: &str, kind: Kind, id: &str) -> Result<(), Unavailable> {
        let started = tokio::time::Instant::now();
        let counter = format!("{}/{id}", kind.name());
        if let Some(flusher) = &self.flusher
            && flusher.redis.is_counting(site).await
        {
            let (generation, through) = flusher.flushed();
            flusher.redis.increment(site, &counter, (&generation, through)).await?;
            self.in_redis.inc();
        } else {
            self.direct.add(counter, started).await?;
            self.in_database.inc();
        }
        Ok(())
    }
}
