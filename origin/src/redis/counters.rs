//! View and use counters, which only ever go up.
//!
//! A site's counters share one hash with a random `generation`, made with it, and a running total of
//! `increments`. A sorted set holds each counter under the increment that last touched it, so a flush
//! reads only what changed.

use super::{BACKGROUND_DEADLINE, DEADLINE, Redis, test_write};
use crate::backend::Unavailable;
use crate::store::Reading;

/// Counters in one reading.
const READING_SIZE: usize = 2000;

/// Drops counters that went backwards, as after a restart from an old dump or a failover, or that lost
/// half of their data to eviction: increments would vanish below the marks that the database has.
macro_rules! after_check {
    ($script:literal) => {
        concat!(
            "local generation, increments = unpack(redis.call('HMGET', KEYS[1], 'generation', 'increments'))
            local behind = generation == ARGV[1] and tonumber(increments) < tonumber(ARGV[2])
            if behind or redis.call('EXISTS', KEYS[1], KEYS[2]) == 1 then
                redis.call('DEL', KEYS[1], KEYS[2])
                generation = false
            end
            ",
            $script
        )
    };
}

/// The third key makes it safe for the Cluster client to send this twice.
const INCREMENT: &str = after_check!(
    "if not redis.call('SET', KEYS[3], '', 'NX', 'PX', 5000) then return end
    redis.call('HSETNX', KEYS[1], 'generation', ARGV[4])
    redis.call('HINCRBY', KEYS[1], ARGV[3], 1)
    redis.call('ZADD', KEYS[2], redis.call('HINCRBY', KEYS[1], 'increments', 1), ARGV[3])"
);

const READ: &str = after_check!(
    "if generation ~= ARGV[1] then return {0, {}} end
    local names = redis.call('ZRANGEBYSCORE', KEYS[2], '(' .. ARGV[2], '+inf', 'LIMIT', 0, ARGV[3])
    local counters = {}
    for i, name in ipairs(names) do counters[i] = {name, redis.call('HGET', KEYS[1], name)} end
    return {#names > 0 and redis.call('ZSCORE', KEYS[2], names[#names]) or 0, counters}"
);

/// No epoch in these: after a restore, the old marks bring back the counts made since the backup.
fn keys(site: &str) -> [String; 2] {
    [format!("{site}:1:{{counts}}"), format!("{site}:1:{{counts}}:changed")]
}

impl Redis {
    /// Whether an increment is likely to arrive. One that fails may still have counted, so it cannot be
    /// made elsewhere; asking first lets nearly every count during an outage go to the database instead.
    pub async fn is_counting(&self, site: &str) -> bool {
        let [hash, _] = keys(site);
        let probe = test_write(&format!("{hash}:probe"));
        self.call(DEADLINE, |mut connection| async move { probe.exec_async(&mut connection).await }).await.is_ok()
    }

    /// `flushed` is a generation and an increment that the database is known to have.
    pub async fn increment(&self, site: &str, counter: &str, flushed: (&str, i64)) -> Result<(), Unavailable> {
        let [hash, changed] = keys(site);
        let token = format!("{:016x}", rand::random::<u64>());
        let once = format!("{hash}:once:{token}");
        let keys = [hash.as_str(), &changed, &once];
        self.call(DEADLINE * 3, |connection| connection.eval(INCREMENT, &keys, (flushed, counter, &token))).await
    }

    pub async fn generation(&self, site: &str) -> Result<Option<String>, Unavailable> {
        let [hash, _] = keys(site);
        self.call(BACKGROUND_DEADLINE, |mut connection| async move {
            redis::cmd("HGET").arg(hash).arg("generation").query_async(&mut connection).await
        })
        .await
    }

    /// The next counters of `generation` that changed after the increment `flushed`, and whether there may be more.
    pub async fn read_counters(
        &self,
        site: &str,
        generation: &str,
        flushed: i64,
    ) -> Result<(Reading, bool), Unavailable> {
        let [hash, changed] = keys(site);
        let keys = [hash.as_str(), &changed];
        let (through, counters): (i64, Vec<(String, i64)>) = self
            .call(BACKGROUND_DEADLINE, |connection| connection.eval(READ, &keys, (generation, flushed, READING_SIZE)))
            .await?;
        let more = counters.len() == READING_SIZE;
        Ok((Reading { generation: generation.to_owned(), through, counters }, more))
    }
}
