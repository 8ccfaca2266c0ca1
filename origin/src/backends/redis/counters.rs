//! View and use counters, which only ever go up.
//!
//! A *set* of counters is a hash with a random `generation`, drawn when the hash is made, and a running total of
//! `increments`. A sorted set beside it holds each counter under the increment that last touched it, so a flush
//! reads only what changed.
//!
//! A site has one set, or behind Sentinels one for each primary. During a failover two servers take writes, and
//! two histories of one set could not be added up.

use std::time::Duration;

use redis::RedisResult;

use super::connect::Connection;
use super::sentinel::FormerPrimary;
use super::{BACKGROUND_DEADLINE, DEADLINE, Redis, test_write};
use crate::backends::Unavailable;

/// How many counters one call reads.
const READING_SIZE: usize = 2000;
pub const INCREMENT_DEADLINE: Duration = DEADLINE.saturating_mul(3);

/// Drops a set that went backwards, as after a restart from an old dump, or that lost one of its two keys to
/// eviction. Its increments would vanish below the marks that the database has.
macro_rules! after_repair {
    ($script:expr) => {
        concat!(
            "local generation, increments = unpack(redis.call('HMGET', KEYS[1], 'generation', 'increments'))
            local behind = generation == ARGV[1] and tonumber(increments) < tonumber(ARGV[2])
            if behind or redis.call('EXISTS', KEYS[1], KEYS[2]) == 1 then redis.call('DEL', KEYS[1], KEYS[2]) end
            ",
            $script
        )
    };
}

macro_rules! read {
    () => {
        "if redis.call('HGET', KEYS[1], 'generation') ~= ARGV[1] then return {0, {}} end
        local names = redis.call('ZRANGEBYSCORE', KEYS[2], '(' .. ARGV[2], '+inf', 'LIMIT', 0, ARGV[3])
        local counters = {}
        for i, name in ipairs(names) do counters[i] = {name, redis.call('HGET', KEYS[1], name)} end
        return {#names > 0 and redis.call('ZSCORE', KEYS[2], names[#names]) or 0, counters}"
    };
}

/// The fourth key makes it safe for the Cluster client to send this twice.
const INCREMENT: &str = after_repair!(
    "if not redis.call('SET', KEYS[4], '', 'NX', 'PX', 5000) then return end
    if redis.call('HSETNX', KEYS[1], 'generation', ARGV[4]) == 1 then redis.call('SADD', KEYS[3], KEYS[1]) end
    redis.call('HINCRBY', KEYS[1], ARGV[3], 1)
    redis.call('ZADD', KEYS[2], redis.call('HINCRBY', KEYS[1], 'increments', 1), ARGV[3])"
);
const READ: &str = read!();
const REPAIR_AND_READ: &str = after_repair!(read!());
const DROP_IF_FLUSHED: &str = "
    local generation, increments = unpack(redis.call('HMGET', KEYS[1], 'generation', 'increments'))
    if generation == ARGV[1] and tonumber(increments) <= tonumber(ARGV[2]) then
        redis.call('DEL', KEYS[1], KEYS[2])
        redis.call('SREM', KEYS[3], KEYS[1])
    end";

/// The random id of a set of counters. A set that is lost starts again from zero, under another.
#[derive(Debug, Clone, Default)]
pub struct Generation(pub String);

pub struct CounterSet {
    pub hash: String,
    pub generation: Generation,
    /// Whether increments go to this set now.
    pub is_current: bool,
}

/// A generation, and an increment of it that the database is known to have.
#[derive(Debug, Clone, Default)]
pub struct FlushedThrough {
    pub generation: Generation,
    pub increment: i64,
}

/// Counters as they stood at one moment.
#[derive(Debug)]
pub struct CounterReading {
    pub generation: Generation,
    /// These are all the counters that changed up to this increment of the generation.
    pub through: i64,
    pub counters: Vec<(String, i64)>,
}

impl CounterReading {
    pub fn may_have_more(&self) -> bool {
        self.counters.len() == READING_SIZE
    }
}

/// The name leaves out the epoch on purpose. A restored database then reads the same counters against its older
/// marks, and so regains the counts made since the backup.
fn hash_key(site: &str, primary: Option<&str>) -> String {
    format!("{site}:1:{{counts}}{}", primary.map(|address| format!("@{address}")).unwrap_or_default())
}

fn changes_key(hash: &str) -> String {
    format!("{hash}:changed")
}

/// Lists the site's hashes.
fn sets_key(site: &str) -> String {
    format!("{}:sets", hash_key(site, None))
}

impl Connection {
    /// The current set comes last.
    async fn counter_sets(mut self, site: &str) -> RedisResult<Vec<CounterSet>> {
        let current = hash_key(site, self.primary_address());
        let mut hashes: Vec<String> = redis::cmd("SMEMBERS").arg(sets_key(site)).query_async(&mut self).await?;
        hashes.extend([hash_key(site, None), current.clone()]);
        hashes.sort_by_key(|hash| (*hash == current, hash.clone()));
        hashes.dedup();
        let mut sets = Vec::new();
        for hash in hashes {
            let generation: Option<String> =
                redis::cmd("HGET").arg(&hash).arg("generation").query_async(&mut self).await?;
            sets.extend(generation.map(|generation| CounterSet {
                is_current: hash == current,
                hash,
                generation: Generation(generation),
            }));
        }
        Ok(sets)
    }

    async fn read_counters(self, script: &str, set: &CounterSet, after: i64) -> RedisResult<CounterReading> {
        let arguments = (&set.generation.0, after, READING_SIZE);
        let (through, counters) = self.eval(script, &[&set.hash, &changes_key(&set.hash)], arguments).await?;
        Ok(CounterReading { generation: set.generation.clone(), through, counters })
    }
}

impl Redis {
    /// Whether an increment is likely to arrive. One that fails may still have counted, so it cannot be
    /// made elsewhere; asking first lets nearly every count during an outage go to the database instead.
    pub async fn is_counting(&self, site: &str) -> bool {
        let probe = test_write(&format!("{}:probe", hash_key(site, None)));
        self.call(DEADLINE, |mut connection| async move { probe.exec_async(&mut connection).await }).await.is_ok()
    }

    pub async fn increment(&self, site: &str, counter: &str, flushed: &FlushedThrough) -> Result<(), Unavailable> {
        let token = format!("{:016x}", rand::random::<u64>());
        let increment = async |connection: Connection| {
            let hash = hash_key(site, connection.primary_address());
            let keys = [&*hash, &changes_key(&hash), &sets_key(site), &format!("{hash}:once:{token}")];
            connection.eval(INCREMENT, &keys, (&flushed.generation.0, flushed.increment, counter, &token)).await
        };
        self.call(INCREMENT_DEADLINE, increment).await
    }

    pub async fn counter_sets(&self, site: &str) -> Result<Vec<CounterSet>, Unavailable> {
        self.call(BACKGROUND_DEADLINE, |connection| connection.counter_sets(site)).await
    }

    /// The next counters that changed after the increment `flushed`. Only a current set is ever written to.
    pub async fn read_counters(&self, set: &CounterSet, flushed: i64) -> Result<CounterReading, Unavailable> {
        let script = if set.is_current { REPAIR_AND_READ } else { READ };
        self.call(BACKGROUND_DEADLINE, |connection| connection.read_counters(script, set, flushed)).await
    }

    /// Deletes the set, unless it has increments after `flushed`.
    pub async fn drop_counters(&self, site: &str, set: &CounterSet, flushed: i64) -> Result<(), Unavailable> {
        let keys = [&*set.hash, &changes_key(&set.hash), &sets_key(site)];
        let arguments = (&set.generation.0, flushed);
        self.call(BACKGROUND_DEADLINE, |connection| connection.eval(DROP_IF_FLUSHED, &keys, arguments)).await
    }
}

impl FormerPrimary {
    /// Every counter that was written to this server.
    pub async fn counters(&self, site: &str) -> anyhow::Result<Vec<CounterReading>> {
        let (connection, mut readings) = (self.connect().await?, Vec::<CounterReading>::new());
        let Some(set) = connection.clone().counter_sets(site).await?.pop() else { return Ok(readings) };
        while readings.last().is_none_or(CounterReading::may_have_more) {
            let after = readings.last().map_or(0, |reading| reading.through);
            readings.push(connection.clone().read_counters(READ, &set, after).await?);
        }
        Ok(readings)
    }
}
