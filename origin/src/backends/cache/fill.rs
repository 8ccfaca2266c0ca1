//! Loading entries: once in this process, and through Redis's lock, once among all instances.

use std::sync::Arc;
use std::time::Duration;

use moka::ops::compute::Op;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::Instant;

use super::{ABSENCE_LIFETIME, Cache, Cached, Wanted, Weigh};
use crate::backends::redis::{Claim, LOCK_LEASE, Lock, Redis};
use crate::backends::{Cause, Unavailable};

/// How long a request waits for another instance's load before making its own.
pub(super) const MISS_PATIENCE: Duration = Duration::from_millis(300);
/// Nobody waits for a refresh, so it can outlast a dead holder's lease and take the lock then.
pub(super) const REFRESH_PATIENCE: Duration = LOCK_LEASE.saturating_mul(2);
/// The pause between refreshes of an entry whose source is failing.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Reads entries from their source: one for each key, in order, and `None` where there is none.
pub trait Loader<V>: Clone + Send + Sync + 'static {
    fn load(&self, keys: Vec<Arc<str>>) -> impl Future<Output = Result<Vec<Option<V>>, Unavailable>> + Send;
}

/// Where entries are shared with other instances.
#[derive(Clone)]
pub struct Sharing {
    pub redis: Arc<Redis>,
    /// The site, the epoch and the cache format.
    pub namespace: Arc<str>,
}

type LoadOutcome<V> = Option<Result<Cached<V>, Unavailable>>;

/// A load that is under way.
pub(super) struct Flight<V>(watch::Receiver<LoadOutcome<V>>);

impl<V> Flight<V> {
    pub async fn landed(mut self) -> Result<Cached<V>, Unavailable> {
        let landing = self.0.wait_for(Option::is_some).await.ok().and_then(|landing| landing.clone());
        landing.unwrap_or(Err(Unavailable { backend: "cache", cause: Cause::Error }))
    }
}

/// Held by whoever must finish one load. Dropping it lets the next lookup start another.
struct LoadDuty<V> {
    cache: Arc<Cache<V>>,
    wanted: Wanted,
    landing: watch::Sender<LoadOutcome<V>>,
}

impl<V> Drop for LoadDuty<V> {
    fn drop(&mut self) {
        self.cache.flights.lock().remove(&self.wanted);
    }
}

impl<V: Weigh> LoadDuty<V> {
    fn land(self, outcome: Result<Cached<V>, Unavailable>) {
        let (key, digest) = &self.wanted;
        self.cache.local.entry_by_ref(key).and_compute_with(|present| {
            match (&outcome, present.map(moka::Entry::into_value)) {
                (Ok(entry), Some(present)) if present.asked_at > entry.asked_at => Op::Nop,
                (Ok(entry), _) => Op::Put(entry.clone()),
                (Err(_), Some(present)) if present.digest == *digest => {
                    Op::Put(Cached { refresh_at: Instant::now() + RETRY_PAUSE, ..present })
                }
                (Err(_), _) => Op::Nop,
            }
        });
        self.landing.send_replace(Some(outcome));
    }
}

impl<V: Weigh + Serialize + DeserializeOwned> Cache<V> {
    /// For each of `wanted`, joins the load that is under way, or starts one.
    pub(super) fn fill<'a>(
        self: &Arc<Self>,
        wanted: impl Iterator<Item = &'a Wanted>,
        patience: Duration,
        sharing: Option<Sharing>,
        loader: impl Loader<V>,
    ) -> Vec<Flight<V>> {
        let (now, mut tickets) = (Instant::now(), Vec::new());
        let mut flights = self.flights.lock();
        let join = |wanted: &Wanted| {
            if let Some(flight) = flights.get(wanted) {
                return Flight(flight.0.clone());
            }
            // Another load may have finished since the caller looked.
            let landed = self.local.get(&wanted.0).filter(|entry| entry.digest == wanted.1 && now < entry.refresh_at);
            let (landing, flight) = watch::channel(landed.map(Ok));
            if flight.borrow().is_none() {
                flights.insert(wanted.clone(), Flight(flight.clone()));
                tickets.push(LoadDuty { cache: self.clone(), wanted: wanted.clone(), landing });
            }
            Flight(flight)
        };
        let joined = wanted.map(join).collect();
        drop(flights);
        if !tickets.is_empty() {
            // Spawned, because a visitor who hangs up must not cancel a load that others wait for.
            tokio::spawn(self.clone().fly(tickets, now + patience, sharing, loader));
        }
        joined
    }

    async fn fly(
        self: Arc<Self>,
        mut waiting: Vec<LoadDuty<V>>,
        give_up_at: Instant,
        sharing: Option<Sharing>,
        loader: impl Loader<V>,
    ) {
        let mut pause = Duration::from_millis(4);
        for round in 0.. {
            let asked_at = Instant::now();
            let Some(claims) = self.claim(&waiting, sharing.as_ref(), give_up_at - asked_at).await else {
                return self.load(waiting.into_iter().map(|ticket| (ticket, None)).collect(), &loader).await;
            };
            let mut ours = Vec::new();
            for (ticket, claim) in std::mem::take(&mut waiting).into_iter().zip(claims) {
                if round == 0 {
                    if matches!(claim, Claim::Fresh(..)) { &self.series.redis_hit } else { &self.series.redis_miss }
                        .inc();
                }
                match claim {
                    Claim::Fresh(bytes, left) => match postcard::from_bytes::<Option<V>>(&bytes) {
                        Ok(value) => {
                            let entry = self.entry(ticket.wanted.1, value.map(Arc::new), left, asked_at);
                            ticket.land(Ok(entry));
                        }
                        Err(_) => ours.push((ticket, None)),
                    },
                    Claim::Won(lock) => {
                        self.series.lock_won.inc();
                        ours.push((ticket, Some(lock)));
                    }
                    Claim::Lost if asked_at >= give_up_at => {
                        self.series.lock_outwaited.inc();
                        ours.push((ticket, None));
                    }
                    Claim::Lost => {
                        self.series.lock_lost.inc_by((round == 0).into());
                        waiting.push(ticket);
                    }
                }
            }
            self.load(ours, &loader).await;
            if waiting.is_empty() {
                return;
            }
            tokio::time::sleep_until(give_up_at.min(Instant::now() + pause)).await;
            pause = (pause * 2).min(LOCK_LEASE / 8);
        }
    }

    /// `None` without Redis, or while it fails.
    async fn claim(
        &self,
        tickets: &[LoadDuty<V>],
        sharing: Option<&Sharing>,
        patience: Duration,
    ) -> Option<Vec<Claim>> {
        let Sharing { redis, namespace } = sharing?;
        let key = |LoadDuty { wanted: (key, digest), .. }: &LoadDuty<V>| {
            format!("{namespace}:{{{}:{key}}}:{digest}", self.name)
        };
        redis.claim(tickets.iter().map(key).collect(), self.margin(), patience).await.ok()
    }

    async fn load(&self, tickets: Vec<(LoadDuty<V>, Option<Lock>)>, loader: &impl Loader<V>) {
        if tickets.is_empty() {
            return;
        }
        let asked_at = Instant::now();
        let values = match loader.load(tickets.iter().map(|(ticket, _)| ticket.wanted.0.clone()).collect()).await {
            Ok(values) => values,
            Err(unavailable) => return tickets.into_iter().for_each(|(ticket, _)| ticket.land(Err(unavailable))),
        };
        self.series.loads.inc_by(tickets.len() as u64);
        for ((ticket, lock), value) in tickets.into_iter().zip(values) {
            let lifetime = if value.is_some() { self.lifetime() } else { ABSENCE_LIFETIME + self.margin() };
            if let Some((lock, Ok(bytes))) = lock.map(|lock| (lock, postcard::to_allocvec(&value))) {
                lock.publish(bytes, lifetime);
            }
            let entry = self.entry(ticket.wanted.1, value.map(Arc::new), lifetime, asked_at);
            ticket.land(Ok(entry));
        }
    }
}
