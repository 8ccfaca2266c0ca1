//! One cache's series in `/metrics`, resolved once.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use crate::backends::metrics::Metrics;

pub(super) struct LocalMetrics {
    pub hit: Counter,
    pub miss: Counter,
    pub bytes: Gauge,
}

pub(super) struct CacheMetrics {
    pub local: LocalMetrics,
    pub stale: Counter,
    pub redis_hit: Counter,
    pub redis_miss: Counter,
    pub lock_won: Counter,
    pub lock_lost: Counter,
    /// Lost, and then loaded here all the same, because the holder took too long.
    pub lock_outwaited: Counter,
    pub loads: Counter,
}

fn lookups(metrics: &Metrics, name: &'static str, level: &'static str, outcome: &'static str) -> Counter {
    metrics.cache_lookups.get_or_create_owned(&[("cache", name), ("level", level), ("outcome", outcome)])
}

impl LocalMetrics {
    pub fn new(name: &'static str, metrics: &Metrics) -> Self {
        Self {
            hit: lookups(metrics, name, "local", "hit"),
            miss: lookups(metrics, name, "local", "miss"),
            bytes: metrics.cache_bytes.get_or_create_owned(&[("cache", name)]),
        }
    }
}

impl CacheMetrics {
    pub fn new(name: &'static str, metrics: &Metrics) -> Self {
        let cache = ("cache", name);
        let locks = |outcome| metrics.cache_locks.get_or_create_owned(&[cache, ("outcome", outcome)]);
        Self {
            local: LocalMetrics::new(name, metrics),
            stale: lookups(metrics, name, "local", "stale"),
            redis_hit: lookups(metrics, name, "redis", "hit"),
            redis_miss: lookups(metrics, name, "redis", "miss"),
            lock_won: locks("won"),
            lock_lost: locks("lost"),
            lock_outwaited: locks("outwaited"),
            loads: metrics.cache_loads.get_or_create_owned(&[cache]),
        }
    }
}
