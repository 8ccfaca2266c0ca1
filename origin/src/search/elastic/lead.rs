//! Keeping the search server's index in step. One instance does it, under a lease named after the index.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::Elastic;
use super::sync::IndexWriter;
use crate::backends::metrics::Metrics;
use crate::catalog::model::{Slot, Stamp};
use crate::index::follow::{Follower, INDEX_LEASE, Marker, POLL_INTERVAL};
use crate::index::snapshot::Snapshot;

const RENEWAL: Duration = Duration::from_millis(750);
/// Slots compared between two pushes.
const SWEEP_STEP: Slot = 500;
/// A sweep rests at least this many times as long as it ran, so that a large catalog is not always sweeping.
const SWEEP_REST: u32 = 4;
/// Between checks that the index is still there: a server may come back without its data.
const LOOK_INTERVAL: Duration = Duration::from_secs(5);
/// An index outlasts its lease by this long, so that it survives the handovers of a rolling restart.
const INDEX_GRACE: Duration = Duration::from_secs(60);

pub struct Leader {
    follower: Arc<Follower>,
    elastic: Arc<Elastic>,
    metrics: Arc<Metrics>,
    holder: String,
}

/// A comparison of the whole index with the database, made in steps.
struct Sweep {
    due_at: Instant,
    next_slot: Slot,
}

impl Leader {
    pub fn new(follower: Arc<Follower>, elastic: Arc<Elastic>, metrics: Arc<Metrics>) -> Self {
        Self { follower, elastic, metrics, holder: format!("{:016x}", rand::random::<u64>()) }
    }

    fn sync(&self) -> IndexWriter<'_> {
        IndexWriter { elastic: &self.elastic, store: &self.follower.store }
    }

    /// Takes the lease and writes the index whenever no other instance does. Never returns.
    pub async fn run(&self) {
        let mut last_error = String::new();
        loop {
            let alias = self.elastic.alias(&self.follower.snapshot());
            let claim = async {
                self.note_any_doubt(&alias).await?;
                self.follower.store.claim_lease(&alias, &self.holder, INDEX_LEASE).await
            };
            if let Ok(Ok(true)) = timeout(INDEX_LEASE, claim).await {
                let Err(error) = self.holding(&alias, self.lead(&alias)).await;
                let error = format!("{error:#}");
                if error != last_error {
                    tracing::warn!("this instance stopped updating the search index, and will try again: {error}");
                }
                last_error = error;
                // Another instance may be able to reach the server.
                self.resign().await;
            }
            sleep(RENEWAL).await;
        }
    }

    /// Marks the index as untrusted if the lease has long had no holder. Once we hold it, nobody can tell any more.
    async fn note_any_doubt(&self, alias: &str) -> Result<()> {
        let view = self.follower.view();
        match view.indexed.filter(|marker| marker.in_doubt && self.elastic.alias(&view.snapshot) == alias) {
            Some(marker) => self.follower.store.note_on_free_lease(alias, &serde_json::to_string(&marker)?).await,
            None => Ok(()),
        }
    }

    pub async fn resign(&self) {
        let _ = timeout(RENEWAL, self.follower.store.release_leases(&self.holder)).await;
    }

    /// Builds a new index beside the live one, then takes the lease for as long as it needs to catch up and swap.
    pub async fn reindex(&self) -> Result<()> {
        let built = self.follower.snapshot();
        let alias = self.elastic.alias(&built);
        let building = self.sync().build(&built).await?;
        // Twice, so that the part under the lease is short however long the build took.
        let marker = self.catch_up(&building, &Marker::of(&built)).await?;

        self.note_any_doubt(&alias).await?;
        self.follower.store.seize_lease(&alias, &self.holder, INDEX_LEASE).await?;
        let finish = async {
            // The former leader notices at its next renewal.
            sleep(RENEWAL + POLL_INTERVAL).await;
            let marker = self.catch_up(&building, &marker).await?;
            self.sync().swap(&building, &alias).await?;
            self.publish(&alias, &marker).await
        };
        let outcome = self.holding(&alias, finish).await;
        self.resign().await;
        outcome?;
        self.sync().delete_others(&building, &alias).await
    }

    async fn catch_up(&self, building: &str, marker: &Marker) -> Result<Marker> {
        self.follower.catch_up().await?;
        let snapshot = self.follower.snapshot();
        ensure!(
            building.starts_with(&self.elastic.alias(&snapshot)),
            "the database was restored meanwhile; run this again"
        );
        self.sync().push(building, &snapshot, marker).await
    }

    /// Runs `work` and renews the lease, until the work ends or another holder has the lease.
    async fn holding<T>(&self, alias: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (store, alias, holder) = (self.follower.store.clone(), alias.to_owned(), self.holder.clone());
        // In a task of its own: analysing a batch of documents can block this one for longer than the lease.
        let renewing = AbortOnDropHandle::new(tokio::spawn(async move {
            // A failed renewal does not mean that the lease is lost. If another instance took it, the next renewal says so.
            while !matches!(timeout(INDEX_LEASE, store.claim_lease(&alias, &holder, INDEX_LEASE)).await, Ok(Ok(false)))
            {
                sleep(RENEWAL).await;
            }
        }));
        tokio::select! {
            biased;
            _ = renewing => bail!("another instance has taken over"),
            outcome = work => outcome,
        }
    }

    async fn lead(&self, alias: &str) -> Result<Infallible> {
        let mut marker = self.resume(alias).await?;
        let config = &self.follower.config;
        // Pushing counts makes every cached listing stale, so it is done seldom. Their order is allowed to lag.
        let count_interval = config.cache.ttl() / 4;
        let mut looked_at = Instant::now();
        let (mut pushed_at, mut sweep) = (Instant::now(), Sweep { due_at: Instant::now(), next_slot: 0 });
        loop {
            let snapshot = self.follower.snapshot();
            ensure!(self.elastic.alias(&snapshot) == alias, "the catalog needs another index");
            if looked_at.elapsed() >= LOOK_INTERVAL {
                ensure!(self.sync().exists(alias).await?, "the index is gone");
                looked_at = Instant::now();
            }
            let counts_due =
                snapshot.head.count_sequence > marker.count_sequence && pushed_at.elapsed() >= count_interval;
            if snapshot.head.revision >= marker.revision && (counts_due || !marker.covers(&snapshot)) {
                marker = self.sync().push(alias, &snapshot, &marker).await?;
                self.publish(alias, &marker).await?;
                pushed_at = Instant::now();
            }
            if marker.covers(&snapshot) && sweep.due_at <= Instant::now() {
                let repairs = self.sweep_step(alias, &snapshot, &marker, &mut sweep).await?;
                if repairs > 0 {
                    tracing::warn!(repairs, "the sweep repaired documents that differed from the database");
                    self.metrics.sync_repairs.inc_by(repairs);
                    marker.repaired = Stamp::random();
                }
                let has_ended_doubt = sweep.next_slot == 0 && std::mem::take(&mut marker.in_doubt);
                if repairs > 0 || has_ended_doubt {
                    self.publish(alias, &marker).await?;
                }
            } else {
                sleep(POLL_INTERVAL / 4).await;
            }
        }
    }

    /// What the index holds, after building one if there is none.
    async fn resume(&self, alias: &str) -> Result<Marker> {
        self.follower.catch_up().await?;
        let view = self.follower.view();
        let exists = self.sync().exists(alias).await?;
        if let Some(marker) = view.indexed.filter(|_| exists) {
            return Ok(marker);
        }
        tracing::info!(index = alias, "building the search index");
        let building = self.sync().build(&view.snapshot).await?;
        self.sync().swap(&building, alias).await?;
        let marker = Marker::of(&view.snapshot);
        self.publish(alias, &marker).await?;
        self.sync().delete_others(&building, alias).await?;
        Ok(marker)
    }

    async fn sweep_step(&self, alias: &str, snapshot: &Snapshot, marker: &Marker, sweep: &mut Sweep) -> Result<u64> {
        if snapshot.items.live.max().is_some_and(|last| sweep.next_slot <= last) {
            sweep.next_slot += SWEEP_STEP;
            return self.sync().repair(alias, snapshot, marker, sweep.next_slot - SWEEP_STEP..sweep.next_slot).await;
        }
        let strays = self.sync().remove_strays(alias, snapshot).await?;
        // Indices of earlier epochs and settings, which no instance keeps any more.
        let leases = timeout(INDEX_LEASE, self.follower.store.leases()).await??;
        let kept = |index: &str| {
            index.starts_with(alias)
                || leases.iter().any(|lease| lease.free_for < INDEX_GRACE && index.starts_with(&lease.name))
        };
        self.sync().delete_indices(&snapshot.identity.site, |index| !kept(index)).await?;

        let rest =
            Duration::from_secs(self.follower.config.search.sweep_seconds).max(sweep.due_at.elapsed() * SWEEP_REST);
        *sweep = Sweep { due_at: Instant::now() + rest, next_slot: 0 };
        Ok(strays)
    }

    async fn publish(&self, alias: &str, marker: &Marker) -> Result<()> {
        let note = serde_json::to_string(marker)?;
        let noted = timeout(INDEX_LEASE, self.follower.store.note_on_lease(alias, &self.holder, &note))
            .await
            .context("the database does not answer")??;
        ensure!(noted, "another instance has taken over");
        Ok(())
    }
}
