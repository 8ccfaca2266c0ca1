//! Following the change log: into snapshots here, and from those into the search server.

mod lead;
mod load;
mod rules;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use arc_swap::ArcSwap;
use facetgate_shared::route::Lexicon;
pub use lead::Leader;
use load::Loaded;
use roaring::RoaringBitmap;
use tokio::time::Instant;

use crate::backend::Cause;
use crate::cache::Version;
use crate::cards::Cards;
use crate::config::Config;
use crate::elastic::{Elastic, Marker};
use crate::model::{Moment, Vocabulary};
use crate::snapshot::{Builder, Snapshot, Values};
use crate::store::{Head, Lease, Store};
use crate::text::{Analyzer, TextIndex};

pub const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A snapshot that was current this recently may say that a page does not exist.
const SURE_FOR: Duration = Duration::from_secs(2);

/// What one request sees, throughout.
pub struct View {
    pub snapshot: Arc<Snapshot>,
    /// When the snapshot was last known to be current; `None` before the first load.
    pub confirmed_at: Option<Instant>,
    /// An instance with other URL rules has started since this one did.
    pub superseded: bool,
    /// What the search server holds.
    pub indexed: Option<Marker>,
    /// When the search server was last seen to hold the snapshot.
    pub indexed_at: Instant,
}

impl View {
    /// Of cached pages. One that was made from a damaged search index goes with the repair.
    pub fn page_version(&self) -> Version {
        self.snapshot.version ^ self.indexed.map_or(0, |marker| marker.edition)
    }

    /// Whether what this view lacks is certainly not a page.
    pub fn is_sure(&self, now: Instant) -> bool {
        // A guard needs no catalog. A served site without one has probably opened the wrong database.
        let has_catalog = self.snapshot.has_had_items || self.snapshot.values.names.rules().guard.is_some();
        has_catalog && !self.superseded && self.confirmed_at.is_some_and(|at| now < at + SURE_FOR)
    }
}

/// Whether snapshots get a text index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextSearch {
    Always,
    /// Beside a search server, up to `search.fallback_items`: searches then outlive that server too.
    WhileSmall,
    Never,
}

pub struct Follower {
    store: Arc<Store>,
    config: Arc<Config>,
    elastic: Option<Arc<Elastic>>,
    analyzer: Arc<Analyzer>,
    text_search: TextSearch,
    /// A hash of what the dictionary file holds beside the catalog.
    seed: u64,
    /// This instance's name in the lease on the URL rules.
    rules_holder: String,
    view: ArcSwap<View>,
    /// Held while catching up.
    text: tokio::sync::Mutex<Option<TextIndex>>,
}

impl Follower {
    /// Starts with an empty view, which is sure of nothing.
    pub fn new(
        store: Arc<Store>,
        config: Arc<Config>,
        elastic: Option<Arc<Elastic>>,
        text_search: TextSearch,
        seed: u64,
    ) -> Self {
        let rules = config.rules();
        let rules_holder = format!("{:016x}", rules.fingerprint());
        let analyzer = Arc::new(Analyzer::new(rules.languages.clone(), &config.search.synonyms));
        let empty = Builder::with_values(None, Values::new(0, Vocabulary::default(), rules, analyzer.clone()));
        let snapshot = Arc::new(empty.finish(Head::default(), None, &config, seed, Moment::now()));
        let view = ArcSwap::from_pointee(View {
            snapshot,
            confirmed_at: None,
            superseded: false,
            indexed: None,
            indexed_at: Instant::now(),
        });
        Self {
            store,
            config,
            elastic,
            analyzer,
            text_search,
            seed,
            rules_holder,
            view,
            text: tokio::sync::Mutex::default(),
        }
    }

    pub fn view(&self) -> Arc<View> {
        self.view.load_full()
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.view.load().snapshot.clone()
    }

    /// Publishes a view with everything committed before this call. Returns the slots whose item changed.
    pub async fn catch_up(&self) -> Result<RoaringBitmap> {
        let mut text = self.text.lock().await;
        let (last, asked_at) = (self.view(), Instant::now());
        let Loaded { snapshot, changed, leases } = self.load(&last, &mut text).await?;

        let lease = |name: &str| leases.iter().find(|lease| lease.name == name);
        let superseded = lease(rules::LEASE)
            .and_then(|lease| lease.holder.as_ref())
            .is_some_and(|holder| *holder != self.rules_holder);
        if superseded && !last.superseded && last.confirmed_at.is_some() {
            tracing::warn!(
                "an instance with other URL rules has started; until it stops, this one neither redirects nor answers 404"
            );
        }
        let indexed = self.elastic.as_ref().and_then(|elastic| marker_on(lease(&elastic.alias(&snapshot))?));
        let indexed_at =
            if indexed.is_some_and(|marker| marker.vouches_for(&snapshot)) { asked_at } else { last.indexed_at };
        self.view.store(Arc::new(View { snapshot, confirmed_at: Some(asked_at), superseded, indexed, indexed_at }));
        Ok(changed)
    }

    /// Catches up, then loads the changed cards behind the caller's back.
    pub async fn step(&self, cards: &Arc<Cards>) -> Result<()> {
        let changed = self.catch_up().await?;
        let (cards, snapshot) = (cards.clone(), self.snapshot());
        if !changed.is_empty() {
            // If this fails, the first request for each card loads it.
            tokio::spawn(async move { cards.warm(&snapshot, Vec::from_iter(changed & &**snapshot.live)).await });
        }
        Ok(())
    }

    /// Polls for ever. The polls also tell the database's breaker how it is.
    pub async fn run(&self, cards: &Arc<Cards>) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match self.step(cards).await {
                Ok(()) => self.store.backend.succeeded(),
                Err(error) => {
                    _ = self.store.backend.failed(Cause::Error, &format!("cannot follow the change log: {error:#}"))
                }
            }
        }
    }
}

fn marker_on(lease: &Lease) -> Option<Marker> {
    let marker: Marker = serde_json::from_str(&lease.note).ok()?;
    Some(Marker { in_doubt: marker.in_doubt || lease.free_for > lead::LEASE, ..marker })
}
