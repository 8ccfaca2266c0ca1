//! Pages and card fragments, which are cheaper to make again than to serve stale.
//!
//! Not in moka: a listing makes two dozen lookups and a dead URL one that misses, and moka's bookkeeping for
//! those would be a large part of their cost.

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::DefaultLifecycle;
use quick_cache::{DefaultHashBuilder, Equivalent, OptionsBuilder, Weighter};
use tokio::time::Instant;

use super::Weigh;
use super::outcome::LocalMetrics;
use crate::backends::digest::Digest;
use crate::backends::metrics::Metrics;

/// What the cache and the allocator spend on an entry beside its key and value.
const ENTRY_OVERHEAD: usize = 160;
/// The share of the cache that a flood of entries which are used once cannot displace.
const PROTECTED: f64 = 0.9;
/// Each shard holds an equal part of the bytes. With many more shards, a large page would fit in none.
const SHARDS: usize = 16;

struct Expiring<V> {
    digest: Digest,
    expires_at: Instant,
    value: Arc<V>,
}

impl<V> Clone for Expiring<V> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), ..*self }
    }
}

#[derive(Clone)]
struct ByBytes;

impl<K: Weigh, V: Weigh> Weighter<K, Expiring<V>> for ByBytes {
    fn weight(&self, key: &K, entry: &Expiring<V>) -> u64 {
        (ENTRY_OVERHEAD + key.weight() + entry.value.weight()) as u64
    }
}

pub struct Rendered<K, V> {
    entries: quick_cache::sync::Cache<K, Expiring<V>, ByBytes>,
    series: LocalMetrics,
}

impl<K: Weigh + Eq + Hash, V: Weigh> Rendered<K, V> {
    /// `typical_bytes` of an entry decide how many evicted keys are remembered.
    pub fn new(name: &'static str, max_bytes: u64, typical_bytes: u64, metrics: &Metrics) -> Self {
        let options = OptionsBuilder::new()
            .weight_capacity(max_bytes)
            .estimated_items_capacity((max_bytes / typical_bytes) as usize)
            .hot_allocation(PROTECTED)
            .shards(SHARDS)
            .build()
            .expect("both capacities are set");
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        Self {
            entries: quick_cache::sync::Cache::with_options(options, ByBytes, hasher, lifecycle),
            series: LocalMetrics::new(name, metrics),
        }
    }

    /// `None` if the entry has another digest, or has expired.
    pub fn get(&self, key: &(impl Hash + Equivalent<K> + ?Sized), digest: Digest, now: Instant) -> Option<Arc<V>> {
        let found = self.entries.get(key).filter(|entry| entry.digest == digest && now < entry.expires_at);
        if found.is_some() { &self.series.hit } else { &self.series.miss }.inc();
        found.map(|entry| entry.value)
    }

    pub fn put(&self, key: K, digest: Digest, expires_at: Instant, value: Arc<V>) {
        self.entries.insert(key, Expiring { digest, expires_at, value });
    }

    /// Brings the size that `/metrics` reports up to date.
    pub fn measure(&self) {
        self.series.bytes.set(self.entries.weight() as i64);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_entry_in_use_outlasts_a_flood_but_not_its_digest_or_lifetime() {
        let pages = Rendered::<String, String>::new("page", 1 << 20, 500, &Metrics::default());
        let (now, lifetime) = (Instant::now(), Duration::from_secs(60));
        let [old, new] = [1, 2].map(|number| Digest::new().number(number));
        let visit = |url: &str| {
            let hit = pages.get(url, old, now).is_some();
            if !hit {
                pages.put(url.into(), old, now + lifetime, Arc::new("x".repeat(1000)));
            }
            hit
        };
        let flood = |round| (0..5000).for_each(|page| _ = visit(&format!("/once/{round}/{page}")));

        flood(0);
        assert!(!visit("/hot") && visit("/hot"));
        for round in 1..5 {
            flood(round);
            assert!(visit("/hot"), "five times the cache's size passed through in round {round}");
        }
        assert!(pages.entries.weight() <= 1 << 20);
        assert!(pages.get("/hot", new, now).is_none() && pages.get("/hot", old, now + lifetime).is_none());
    }
}
