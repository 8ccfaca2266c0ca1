//! Cards: each item's record, with its text in every language, cached between the pages and the database.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use crate::backends::Unavailable;
use crate::backends::cache::{Cache, Loader, Sharing};
use crate::backends::digest::Digest;
use crate::backends::metrics::Metrics;
use crate::backends::redis::Redis;
use crate::catalog::model::{Moment, Slot, TextFormat, Variant, title_or_id};
use crate::catalog::store::Store;
use crate::config::Config;
use crate::decode::Text;
use crate::index::snapshot::Snapshot;

const DEADLINE: Duration = Duration::from_millis(700);
const WARM_BATCH: usize = 512;

pub struct Card {
    /// Kept as JSON, which is several times smaller than the parsed record and is parsed only to render.
    record: Arc<String>,
    /// `false` for an older card that stands in while the database is down.
    pub current: bool,
    /// What is made from this card should look at it again then.
    pub refresh_at: Instant,
}

/// The part of an [`Item`](crate::catalog::model::Item) that pages show. They take its values from the snapshot.
#[derive(Deserialize)]
pub struct Shown {
    pub id: String,
    pub title: Option<Text>,
    pub description: Option<Text>,
    pub description_format: Option<TextFormat>,
    pub image: Option<String>,
    #[serde(default)]
    pub images: Vec<String>,
    pub link: Option<String>,
    pub former_price: Option<String>,
    #[serde(default)]
    pub variants: Vec<Variant>,
    #[serde(default)]
    pub fields: serde_json::Map<String, serde_json::Value>,
    pub published: Option<Moment>,
}

impl Shown {
    /// The title for a reader of `language`; the id where there is none.
    pub fn title_in(&self, language: &str, fallback: &str) -> &str {
        title_or_id(self.title.as_ref(), &self.id, language, fallback)
    }
}

impl Card {
    pub fn item(&self) -> anyhow::Result<Shown> {
        Ok(serde_json::from_str(&self.record)?)
    }
}

pub struct Cards {
    cache: Arc<Cache<String>>,
    store: Arc<Store>,
    redis: Option<Arc<Redis>>,
}

impl Loader<String> for Arc<Store> {
    async fn load(&self, ids: Vec<Arc<str>>) -> Result<Vec<Option<String>>, Unavailable> {
        let mut records: HashMap<_, _> = self.backend.call(DEADLINE, self.records(&ids)).await?.into_iter().collect();
        Ok(ids.iter().map(|id| records.remove(&**id)).collect())
    }
}

impl Cards {
    pub fn new(config: &Config, store: Arc<Store>, redis: Option<Arc<Redis>>, metrics: &Metrics) -> Self {
        Self { cache: Cache::new("card", config.cache.card_bytes(), config.cache.ttl(), metrics), store, redis }
    }

    pub fn measure(&self) {
        self.cache.measure();
    }

    /// One for each of `slots`; `None` for an item that was deleted a moment ago.
    pub async fn get(&self, snapshot: &Snapshot, slots: &[Slot]) -> Result<Vec<Option<Card>>, Unavailable> {
        let wanted = |&slot: &Slot| {
            (
                snapshot.items.slots[slot].id.clone().unwrap_or_default(),
                Digest::new().number(snapshot.items.slots[slot].stamp),
            )
        };
        let wanted: Vec<_> = slots.iter().map(wanted).collect();
        let sharing = self
            .redis
            .as_ref()
            .map(|redis| Sharing { redis: redis.clone(), namespace: snapshot.identity.namespace.clone() });
        let entries = self.cache.get(&wanted, sharing, self.store.clone()).await?;
        let cards = entries.into_iter().zip(&wanted).map(|(entry, (_, digest))| {
            Some(Card { current: entry.digest == *digest, refresh_at: entry.refresh_at, record: entry.value? })
        });
        Ok(cards.collect())
    }

    /// Loads as many of these cards as fit, most popular first, so that pages outlive the database.
    pub async fn warm(&self, snapshot: &Snapshot, mut slots: Vec<Slot>) -> anyhow::Result<()> {
        slots.sort_unstable_by_key(|&slot| std::cmp::Reverse(snapshot.ranking.scores[slot]));
        let mut room = self.cache.max_bytes() as usize;
        for batch in slots.chunks(WARM_BATCH) {
            for row in tokio::time::timeout(Duration::from_secs(10), self.store.items_in_slots(batch)).await?? {
                let Some(id) = snapshot.items.slots[row.slot]
                    .id
                    .clone()
                    .filter(|_| row.stamp == snapshot.items.slots[row.slot].stamp)
                else {
                    continue;
                };
                let Some(left) = room.checked_sub(Cache::weight(&id, Some(&row.record))) else { return Ok(()) };
                room = left;
                self.cache.put(id, Digest::new().number(row.stamp), Arc::new(row.record));
            }
        }
        Ok(())
    }
}
