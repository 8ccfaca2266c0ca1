//! An item's place in a listing, rendered once for each language and format.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use facetgate_shared::route::{Format, LanguageId};
use minijinja::context;
use minijinja::value::{Serde, Value};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use quick_cache::Weighter;
use tokio::time::Instant;

use super::Renderer;
use super::fragment::{Blank, Fragment};
use super::view::ItemView;
use crate::cards::Card;
use crate::metrics::Metrics;
use crate::model::Slot;
use crate::snapshot::Snapshot;
use crate::store::Stamp;

/// What the cache and the allocator spend on a fragment beside its text.
const OVERHEAD: usize = 160;
const TYPICAL_BYTES: u64 = 512;
/// A fragment of a stale card lasts this long, or every page would render it again while the database is down.
const SHORTEST_LIFE: Duration = Duration::from_millis(500);

type Key = (Slot, u16, Format);

pub struct CardFragment {
    pub slot: Slot,
    /// Of the item, and of the labels.
    stamps: (Stamp, Stamp),
    expires_at: Instant,
    pub(super) fragment: Fragment,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Arc<CardFragment>> for ByBytes {
    fn weight(&self, _: &Key, card: &Arc<CardFragment>) -> u64 {
        (OVERHEAD + card.fragment.weight()) as u64
    }
}

/// Not in moka: a page makes two dozen lookups, and its bookkeeping for those would cost more than the rest of the page.
pub struct CardFragments {
    cache: quick_cache::sync::Cache<Key, Arc<CardFragment>, ByBytes>,
    hits: Counter,
    misses: Counter,
    bytes: Gauge,
}

impl CardFragments {
    pub fn new(max_bytes: u64, metrics: &Metrics) -> Self {
        let cache = ("cache", "fragment");
        let lookups =
            |outcome| metrics.cache_lookups.get_or_create_owned(&[cache, ("level", "local"), ("outcome", outcome)]);
        Self {
            cache: quick_cache::sync::Cache::with_weighter((max_bytes / TYPICAL_BYTES) as usize, max_bytes, ByBytes),
            hits: lookups("hit"),
            misses: lookups("miss"),
            bytes: metrics.cache_bytes.get_or_create_owned(&[cache]),
        }
    }

    pub fn measure(&self) {
        self.bytes.set(self.cache.weight() as i64);
    }

    /// One for each of `slots`, and `None` where it has to be made from the card.
    pub fn get(
        &self,
        snapshot: &Snapshot,
        slots: &[Slot],
        language: LanguageId,
        format: Format,
        now: Instant,
    ) -> Vec<Option<Arc<CardFragment>>> {
        let current = |card: &Arc<CardFragment>| card.stamps == stamps(snapshot, card.slot) && now < card.expires_at;
        let found: Vec<_> =
            slots.iter().map(|&slot| self.cache.get(&(slot, language as u16, format)).filter(current)).collect();
        let hits = found.iter().flatten().count();
        self.hits.inc_by(hits as u64);
        self.misses.inc_by((slots.len() - hits) as u64);
        found
    }

    pub fn make(
        &self,
        renderer: &Renderer,
        snapshot: &Snapshot,
        slot: Slot,
        card: &Card,
        language: LanguageId,
        format: Format,
    ) -> Result<Arc<CardFragment>> {
        let marked = renderer.with_view(snapshot, slot, &card.item()?, language, false, |view| match format {
            Format::Html => renderer.card_html(view, language),
            Format::Json => super::json::entry(view, false),
        })?;
        let expires_at = card.refresh_at.max(Instant::now() + SHORTEST_LIFE);
        let made = Arc::new(CardFragment {
            slot,
            stamps: stamps(snapshot, slot),
            expires_at,
            fragment: Fragment::new(&marked),
        });
        if card.current {
            self.cache.insert((slot, language as u16, format), made.clone());
        }
        Ok(made)
    }
}

fn stamps(snapshot: &Snapshot, slot: Slot) -> (Stamp, Stamp) {
    (snapshot.entries[slot].stamp, snapshot.values.stamp)
}

impl Renderer {
    pub(super) fn card_html(&self, view: &ItemView, language: LanguageId) -> Result<String> {
        let own =
            context!(item => Value::from(Serde(view)), views => Blank::Views.marker(), uses => Blank::Uses.marker());
        self.theme.render("card.html", context!(..own, ..self.editions[language].context.clone()))
    }
}
