//! Cache entries that instances share, and the lock that lets one of them load an entry.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;

use super::{BACKGROUND_DEADLINE, DEADLINE, Redis};
use crate::backends::Unavailable;

/// How long a holder that dies keeps the others from loading. Well over any loader's deadline.
pub const LOCK_LEASE: Duration = Duration::from_secs(3);

const CLAIM: &str = "
local left = redis.call('PTTL', KEYS[1])
if left > tonumber(ARGV[1]) then return {left, redis.call('GET', KEYS[1])} end
return {redis.call('SET', KEYS[2], ARGV[2], 'NX', 'PX', ARGV[3]) and 0 or -1, ''}";

const RELEASE: &str = "
if redis.call('GET', KEYS[2]) == ARGV[1] then redis.call('DEL', KEYS[2]) end
if ARGV[2] then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end";

pub enum Claim {
    /// The entry, and how long it has left.
    Fresh(Vec<u8>, Duration),
    Won(Lock),
    /// Another instance is loading it.
    Lost,
}

/// The right to load one entry. Dropping it releases the lock, and publishes the entry if there is one.
pub struct Lock {
    redis: Arc<Redis>,
    key: String,
    token: u64,
    entry: Option<(Vec<u8>, u64)>,
}

/// Each key has a `{tag}`, which puts its lock in the same Cluster slot.
fn lock_key(key: &str) -> String {
    format!("{key}:lock")
}

impl Redis {
    /// For each key, the entry if it has more than `margin` left, else a try at its lock.
    pub async fn claim(
        self: &Arc<Self>,
        keys: Vec<String>,
        margin: Duration,
        patience: Duration,
    ) -> Result<Vec<Claim>, Unavailable> {
        let token: u64 = rand::random();
        let arguments = (margin.as_millis() as u64, token, LOCK_LEASE.as_millis() as u64);
        let answers: Vec<(i64, Vec<u8>)> = self
            .call(patience.clamp(DEADLINE, BACKGROUND_DEADLINE), |connection| {
                try_join_all(keys.iter().map(move |key| {
                    let connection = connection.clone();
                    async move { connection.eval(CLAIM, &[key, &lock_key(key)], arguments).await }
                }))
            })
            .await?;
        let claim = |(key, (left, entry)): (String, (i64, Vec<u8>))| match left {
            0 => Claim::Won(Lock { redis: self.clone(), key, token, entry: None }),
            ..0 => Claim::Lost,
            _ => Claim::Fresh(entry, Duration::from_millis(left as u64)),
        };
        Ok(keys.into_iter().zip(answers).map(claim).collect())
    }
}

impl Lock {
    pub fn publish(mut self, entry: Vec<u8>, lifetime: Duration) {
        self.entry = Some((entry, lifetime.as_millis().max(1) as u64));
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let (redis, key, arguments) =
            (self.redis.clone(), std::mem::take(&mut self.key), (self.token, self.entry.take()));
        // If this fails, or the runtime is gone, the lease frees the lock.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                let lock = lock_key(&key);
                let keys = [key.as_str(), &lock];
                redis.call(BACKGROUND_DEADLINE, |connection| connection.eval::<()>(RELEASE, &keys, arguments)).await
            });
        }
    }
}
