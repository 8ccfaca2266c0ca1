//! The one cache for what is loaded: moka, then Redis where it is configured, then the caller's loader.
//!
//! Nothing is evicted on a write. Each entry is stored with a digest of the data that it was made from, and each
//! lookup names the digest that it wants. Any other is a miss, so a slow reader cannot bring old data back.

mod fill;
mod outcome;
mod rendered;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fill::Flight;
pub use fill::{Loader, Sharing};
use outcome::CacheMetrics;
use parking_lot::Mutex;
pub use rendered::Rendered;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use crate::backends::Unavailable;
use crate::backends::digest::Digest;
use crate::backends::metrics::Metrics;

/// What moka and the allocator spend on an entry beside its key and value.
const ENTRY_OVERHEAD: usize = 400;
/// How long "the source has no such entry" is believed.
const ABSENCE_LIFETIME: Duration = Duration::from_secs(2);

pub trait Weigh: Send + Sync + 'static {
    /// Heap bytes.
    fn weight(&self) -> usize;
}

impl Weigh for String {
    fn weight(&self) -> usize {
        self.capacity()
    }
}

/// A key, and the digest of its entry.
pub type Wanted = (Arc<str>, Digest);

pub struct Cached<V> {
    pub digest: Digest,
    /// `None` remembers that the source has no such entry.
    pub value: Option<Arc<V>>,
    /// From here on a lookup starts a refresh, so that an entry in demand never expires.
    pub refresh_at: Instant,
    expires_at: Instant,
    /// When the load began. A load that began earlier never replaces this entry.
    asked_at: Instant,
}

impl<V> Clone for Cached<V> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), ..*self }
    }
}

pub struct Cache<V> {
    name: &'static str,
    ttl: Duration,
    local: moka::sync::Cache<Arc<str>, Cached<V>>,
    flights: Mutex<HashMap<Wanted, Flight<V>>>,
    series: CacheMetrics,
}

impl<V: Weigh> Cache<V> {
    pub fn new(name: &'static str, max_bytes: u64, ttl: Duration, metrics: &Metrics) -> Arc<Self> {
        let weigh = |key: &Arc<str>, entry: &Cached<V>| {
            Self::weight(key, entry.value.as_deref()).try_into().unwrap_or(u32::MAX)
        };
        // No expiry in moka: an old entry is still worth serving while its source is down.
        let local = moka::sync::Cache::builder().max_capacity(max_bytes).weigher(weigh).build();
        Arc::new(Self { name, ttl, local, flights: Mutex::default(), series: CacheMetrics::new(name, metrics) })
    }

    /// The bytes that an entry counts for.
    pub fn weight(key: &str, value: Option<&V>) -> usize {
        ENTRY_OVERHEAD + key.len() + value.map_or(0, V::weight)
    }

    pub fn max_bytes(&self) -> u64 {
        self.local.policy().max_capacity().unwrap_or_default()
    }

    pub fn put(&self, key: Arc<str>, digest: Digest, value: Arc<V>) {
        self.local.insert(key, self.entry(digest, Some(value), self.lifetime(), Instant::now()));
    }

    /// Brings the size that `/metrics` reports up to date.
    pub fn measure(&self) {
        self.local.run_pending_tasks();
        self.series.local.bytes.set(self.local.weighted_size() as i64);
    }

    /// Jittered, so that entries loaded together do not expire together.
    fn lifetime(&self) -> Duration {
        self.ttl.mul_f64(rand::random_range(0.8..=1.0))
    }

    /// The last part of a lifetime, in which a lookup starts a refresh.
    fn margin(&self) -> Duration {
        (self.ttl / 10).min(Duration::from_secs(60))
    }

    fn entry(&self, digest: Digest, value: Option<Arc<V>>, lifetime: Duration, asked_at: Instant) -> Cached<V> {
        let now = Instant::now();
        let refresh_at = now + lifetime.saturating_sub(self.margin());
        Cached { digest, value, refresh_at, expires_at: now + lifetime, asked_at }
    }
}

impl<V: Weigh + Serialize + DeserializeOwned> Cache<V> {
    /// The entry for each of `wanted`, loading those that are missing in one batch.
    ///
    /// An expired entry is served at once and refreshed behind the request. If a load fails, an entry
    /// with another digest stands in, so the caller must look at `digest`.
    pub async fn get(
        self: &Arc<Self>,
        wanted: &[Wanted],
        sharing: Option<Sharing>,
        loader: impl Loader<V>,
    ) -> Result<Vec<Cached<V>>, Unavailable> {
        let now = Instant::now();
        let mut entries: Vec<_> = wanted.iter().map(|(key, _)| self.local.get(key)).collect();
        let (mut missing, mut aging) = (Vec::new(), Vec::new());
        for (position, (entry, (_, digest))) in entries.iter().zip(wanted).enumerate() {
            match entry.as_ref().filter(|entry| entry.digest == *digest) {
                None => {
                    self.series.local.miss.inc();
                    missing.push(position);
                }
                Some(entry) => {
                    if now < entry.expires_at { &self.series.local.hit } else { &self.series.stale }.inc();
                    aging.extend((entry.refresh_at <= now).then_some(position));
                }
            }
        }

        if !aging.is_empty() {
            self.fill(
                aging.iter().map(|&position| &wanted[position]),
                fill::REFRESH_PATIENCE,
                sharing.clone(),
                loader.clone(),
            );
        }
        if !missing.is_empty() {
            let flights =
                self.fill(missing.iter().map(|&position| &wanted[position]), fill::MISS_PATIENCE, sharing, loader);
            for (position, flight) in missing.into_iter().zip(flights) {
                match flight.landed().await {
                    Ok(entry) => entries[position] = Some(entry),
                    Err(unavailable) if entries[position].is_none() => return Err(unavailable),
                    Err(_) => {}
                }
            }
        }
        Ok(entries.into_iter().flatten().collect())
    }
}
