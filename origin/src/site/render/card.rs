//! An item's place in a listing, rendered once for each language, format and variant.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use facetgate_shared::route::{Format, LanguageId};
use minijinja::context;
use minijinja::value::{Serde, Value};
use tokio::time::Instant;

use super::Renderer;
use super::facts::Facts;
use super::fragment::{Blank, Fragment};
use super::view::ItemView;
use crate::backends::cache::{Rendered, Weigh};
use crate::backends::digest::Digest;
use crate::backends::metrics::Metrics;
use crate::catalog::model::Slot;
use crate::index::snapshot::{ShownVariant, Snapshot};
use crate::site::cards::Card;

const TYPICAL_BYTES: u64 = 512;
/// A fragment of a stale card lasts this long, or every page would render it again while the database is down.
const SHORTEST_LIFE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CardKey {
    pub slot: Slot,
    pub language: u16,
    pub format: Format,
    pub variant: Option<ShownVariant>,
}

impl Weigh for CardKey {
    fn weight(&self) -> usize {
        0
    }
}

pub struct CardFragment {
    pub slot: Slot,
    pub(super) fragment: Fragment,
}

impl Weigh for CardFragment {
    fn weight(&self) -> usize {
        self.fragment.weight()
    }
}

pub struct CardFragments(Rendered<CardKey, CardFragment>);

impl CardFragments {
    pub fn new(max_bytes: u64, metrics: &Metrics) -> Self {
        Self(Rendered::new("fragment", max_bytes, TYPICAL_BYTES, metrics))
    }

    pub fn measure(&self) {
        self.0.measure();
    }

    /// `None` where it has to be made from the card.
    pub fn get(&self, snapshot: &Snapshot, key: CardKey, now: Instant) -> Option<Arc<CardFragment>> {
        self.0.get(&key, digest(snapshot, key.slot), now)
    }

    pub fn make(
        &self,
        renderer: &Renderer,
        snapshot: &Snapshot,
        key: CardKey,
        card: &Card,
    ) -> Result<Arc<CardFragment>> {
        let (item, slot, language) = (card.item()?, key.slot, key.language.into());
        let facts = Facts { shown: key.variant, ..renderer.facts(snapshot, slot, &item, language) };
        let marked = match key.format {
            Format::Html => renderer.card_html(&facts.view(false), language)?,
            Format::Json => facts.json(false)?,
        };
        let made = Arc::new(CardFragment { slot, fragment: Fragment::new(&marked) });
        if card.current {
            let expires_at = card.refresh_at.max(Instant::now() + SHORTEST_LIFE);
            self.0.put(key, digest(snapshot, slot), expires_at, made.clone());
        }
        Ok(made)
    }
}

/// A fragment is made from the item and from the labels.
fn digest(snapshot: &Snapshot, slot: Slot) -> Digest {
    Digest::new().number(snapshot.items.slots[slot].stamp).number(snapshot.values.stamp)
}

impl Renderer {
    pub(super) fn card_html(&self, view: &ItemView, language: LanguageId) -> Result<String> {
        let own =
            context!(item => Value::from(Serde(view)), views => Blank::Views.marker(), uses => Blank::Uses.marker());
        self.theme.render("card.html", context!(..own, ..self.locales[language].context.clone()))
    }
}
