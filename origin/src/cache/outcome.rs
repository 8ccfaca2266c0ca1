//! One cache's series in `/metrics`, resolved once.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;

use crate::metrics::Metrics;

pub(super) struct Tallies {
    pub hit: Counter,
    pub stale: Counter,
    pub miss: Counter,
    pub redis_hit: Counter,
    pub redis_miss: Counter,
    pub lock_won: Counter,
    pub lock_lost: Counter,
    /// Lost, and then loaded here all the same, because the holder took too long.
    pub lock_outwaited: Counter,
    pub loads: Counter,
    pub bytes: Gauge,
}

impl Tallies {
    pub fn new(name: &'static str, metrics: &Metrics) -> Self {
        let cache = ("cache", name);
        let lookups = |level, outcome| {
            metrics.cache_lookups.get_or_create_owned(&[cache, ("level", level), ("outcome", outcome)])
        };
        let locks = |outcome| metrics.cache_locks.get_or_create_owned(&[cache, ("outcome", outcome)]);
        Self {
            hit: lookups("local", "hit"),
            stale: lookups("local", "stale"),
            miss: lookups("local", "miss"),
            redis_hit: lookups("redis", "hit"),
            redis_miss: lookups("redis", "miss"),
            lock_won: locks("won"),
            lock_lost: locks("lost"),
            lock_outwaited: locks("outwaited"),
            loads: metrics.cache_loads.get_or_create_owned(&[cache]),
            bytes: metrics.cache_bytes.get_or_create_owned(&[cache]),
        }
    }
}
