//! The catalog at one revision, in memory and immutable: the dictionary, a forward index and sort columns.
//!
//! Items' text stays out of it. Its parts are shared between snapshots and copied on write, so an edit
//! costs far less than a rebuild.

mod build;
mod column;
mod forward;
mod order;
mod schedule;
mod values;

use std::sync::{Arc, OnceLock};

pub use build::Builder;
use bytes::Bytes;
use column::Column;
use facetgate_shared::dictionary::{Dictionary, Items, Names, list};
use facetgate_shared::route::{FacetId, Selection, Sort, ValueId};
use forward::Counted;
pub use forward::{Counter, Forward};
use order::IdOrder;
use roaring::RoaringBitmap;
use schedule::Schedule;
pub use values::Values;

use crate::backends::cache::Version;
use crate::catalog::model::{Counts, Moment, Pin, Slot};
use crate::catalog::store::{Head, Stamp};
use crate::index::text::Searcher;

/// The most counts that are kept for each item of a value, which bounds their memory by the catalog's size.
const COMPANIONS_PER_ITEM: usize = 16;

#[derive(Clone)]
pub struct Snapshot {
    pub head: Head,
    /// Changes with everything that pages show, except counts.
    pub version: Version,
    /// A hash of what the dictionary file would hold.
    pub fingerprint: u64,
    pub etag: Bytes,
    /// Tells this site from others on the same Redis and search server.
    pub site: Arc<str>,
    /// Starts every shared cache key: the site, the epoch and the format version.
    pub namespace: Arc<str>,
    pub values: Arc<Values>,
    /// `None` where a search server holds the only text index.
    pub text: Option<Searcher>,

    /// The slots of the items that are on the site.
    pub live: Arc<Items>,
    /// The slots of the items that are stored, but on no page.
    pub withdrawn: Arc<RoaringBitmap>,
    /// `false` until the first import, and so in a database that a mistyped `store.url` created.
    pub has_had_items: bool,
    pub entries: Column<Entry>,
    pub counts: Column<Counts>,
    /// The count sequence in which each slot's counts last changed.
    pub count_sequences: Column<i64>,
    /// The `featured` score.
    pub scores: Column<i32>,
    /// In seconds; lowest of all without a date.
    pub published: Column<i64>,
    /// By facet.
    pub forward: Vec<Forward>,
    /// By value.
    items: Column<Arc<Items>>,
    /// By value: see [`Snapshot::companions`].
    companions: Column<OnceLock<Arc<[Counted]>>>,
    /// By sort: the catalog's first items, which the embedded engine finds on first use.
    pub leaders: [OnceLock<Arc<[Slot]>>; Sort::ALL.len()],
    /// By value: how many items have it.
    pub totals: Arc<Vec<u32>>,
    /// By value: when its listing last changed, in seconds.
    listing_changes: Column<i64>,
    order: Arc<IdOrder>,
    schedule: Arc<Schedule>,
    /// The sum of a hash of each item, so that an edit can update the fingerprint.
    item_hashes: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Entry {
    /// `None` while the slot is free, or its item is withdrawn.
    pub id: Option<Arc<str>>,
    pub revision: i64,
    pub stamp: Stamp,
    pub changed_at: i64,
    /// The boost that applies now.
    boost: i32,
}

impl Snapshot {
    pub fn slot(&self, id: &str) -> Option<Slot> {
        let position = self.order.slots.binary_search_by(|&slot| self.id(slot).cmp(id)).ok()?;
        Some(self.order.slots[position])
    }

    /// Empty if the slot has no item on the site.
    pub fn id(&self, slot: Slot) -> &str {
        self.entries.get(slot).and_then(|entry| entry.id.as_deref()).unwrap_or_default()
    }

    pub fn slots_by_id(&self) -> &[Slot] {
        &self.order.slots
    }

    /// By slot: the item's position in [`Snapshot::slots_by_id`], which breaks ties in every order.
    pub fn id_ranks(&self) -> &[u32] {
        &self.order.ranks
    }

    /// The item's values, in the record's order, of each facet that it has any of.
    pub fn values_of(&self, slot: Slot) -> impl Iterator<Item = (FacetId, impl Iterator<Item = ValueId>)> {
        self.forward.iter().map(move |forward| forward.get(slot)).enumerate().filter(|(_, values)| values.len() > 0)
    }

    pub fn items_with(&self, value: ValueId) -> &RoaringBitmap {
        &self.items[value]
    }

    /// Whether `value` has enough items for its [`Snapshot::companions`] to be kept.
    pub fn is_common(&self, value: ValueId) -> bool {
        self.totals[value as usize] as usize * COMPANIONS_PER_ITEM > self.totals.len()
    }

    /// The counts of `facet` over the items with `value`. Counted on first use, and kept until the values of one
    /// of those items change.
    pub fn companions(&self, value: ValueId, facet: FacetId) -> Counter<'_> {
        let by_facet = self.companions[value].get_or_init(|| {
            let slots = list(&self.items[value].bits());
            let count = |forward: &Forward| {
                let mut counter = forward.counter();
                counter.add(&slots);
                counter.finish()
            };
            self.forward.iter().map(count).collect()
        });
        self.forward[facet].resume(&by_facet[facet])
    }

    pub fn listing_changed_at(&self, selection: &Selection) -> Moment {
        // A change to the listing touches every one of its values.
        let touched = selection.choices().iter().map(|choice| self.listing_changes[choice.value]).min();
        Moment::from_seconds(touched.unwrap_or(self.head.committed_at))
    }

    /// The items pinned to this listing now, in order. They may lack its filters.
    pub fn pins(&self, selection: &Selection) -> &[Slot] {
        self.schedule.pins(selection)
    }

    /// The filters of the listing that `pin` is for; `None` if the site has no such listing.
    pub fn listing_of(&self, pin: &Pin) -> Option<Selection> {
        schedule::selection_of(pin, &self.values)
    }

    /// The items whose boost or pins depend on the time.
    pub fn scheduled_slots(&self) -> impl Iterator<Item = Slot> {
        self.schedule.slots()
    }

    /// The last start or end of a boost or pin that has passed.
    pub fn schedule_mark(&self) -> i64 {
        self.schedule.passed.map_or(0, Moment::seconds)
    }

    /// Whether a boost or pin has started or ended since this snapshot was made.
    pub fn is_overtaken(&self, now: Moment) -> bool {
        self.schedule.next.is_some_and(|next| next <= now)
    }
}

impl Dictionary for Snapshot {
    fn names(&self) -> &Names {
        &self.values.names
    }

    fn total(&self) -> u64 {
        self.order.slots.len() as u64
    }

    fn imported_at(&self) -> i64 {
        self.values.imported_at(&self.head)
    }

    fn has_item(&self, id: &str) -> Option<bool> {
        Some(self.slot(id).is_some())
    }

    fn items(&self, value: ValueId) -> Option<&Items> {
        Some(&self.items[value])
    }
}
