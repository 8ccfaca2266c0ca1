//! What items are ordered by: scores, dates, counts and pins.

use std::sync::{Arc, OnceLock};

use facetgate_shared::route::{FacetId, Selection, Sort};
use roaring::RoaringBitmap;

use super::Values;
use super::column::Column;
use super::schedule::{Promotion, Schedule};
use crate::catalog::model::{Counts, Item, Moment, Slot};
use crate::catalog::store::{CountRow, ItemRow};
use crate::config::{Config, OwnSort};

/// What a listing is ordered by. The first three go from the highest down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SortKey {
    /// The boost plus the popularity. Pins, or a search's relevance, come before it.
    Score,
    Published,
    Views,
    /// The lowest number among the variants that match. Items without one come last.
    Number {
        facet: FacetId,
        descending: bool,
    },
    Title {
        descending: bool,
    },
}

impl SortKey {
    pub fn of(sort: Sort, config: &Config) -> Self {
        match sort {
            Sort::Featured => Self::Score,
            Sort::Newest => Self::Published,
            Sort::Popular => Self::Views,
            Sort::Own(position) => match config.sorts[usize::from(position)] {
                OwnSort { facet: Some(facet), descending, .. } => Self::Number { facet, descending },
                OwnSort { facet: None, descending, .. } => Self::Title { descending },
            },
        }
    }
}

#[derive(Clone, Default)]
pub struct Ranking {
    pub counts: Column<Counts>,
    /// The count sequence in which each slot's counts last changed.
    pub count_sequences: Column<i64>,
    pub scores: Column<i32>,
    /// In seconds; lowest of all without a date.
    pub published: Column<i64>,
    /// The items that have a date.
    dated: Arc<RoaringBitmap>,
    /// The boost that applies now.
    boosts: Column<i32>,
    schedule: Arc<Schedule>,
    is_schedule_stale: bool,
    /// By sort key.
    first_items: [OnceLock<Arc<[Slot]>>; 3],
}

impl Ranking {
    /// The catalog's first few items by `key`. `find` runs once for each snapshot. `None` for an order that depends on
    /// the filters or the language.
    pub fn first_items(&self, key: SortKey, find: impl FnOnce() -> Vec<Slot>) -> Option<&[Slot]> {
        let position = [SortKey::Score, SortKey::Published, SortKey::Views].iter().position(|kept| *kept == key)?;
        Some(self.first_items[position].get_or_init(|| find().into()))
    }

    pub(super) fn has_dates(&self) -> bool {
        !self.dated.is_empty()
    }

    /// The items pinned to this listing now, in order. They may lack its filters.
    pub fn pins(&self, selection: &Selection) -> &[Slot] {
        self.schedule.pins(selection)
    }

    /// The items whose boost or pins depend on the time.
    pub fn scheduled_slots(&self) -> impl Iterator<Item = Slot> {
        self.schedule.slots()
    }

    /// The last start or end of a boost or pin that has passed.
    pub fn schedule_mark(&self) -> i64 {
        self.schedule.passed.map_or(0, Moment::seconds)
    }

    /// Whether a boost or pin has started or ended since this was made.
    pub fn is_overtaken(&self, now: Moment) -> bool {
        self.schedule.next.is_some_and(|next| next <= now)
    }

    /// Pins name values by their text, so they are looked up again.
    pub(super) fn note_new_values(&mut self) {
        self.is_schedule_stale = true;
    }

    pub(super) fn put(&mut self, row: &ItemRow, item: Option<&Item>) {
        let slot = row.slot;
        *self.boosts.get_mut(slot) = item.and_then(|item| item.boost).unwrap_or(0) as i32;
        *self.published.get_mut(slot) = item.and_then(|item| item.published).map_or(i64::MIN, Moment::seconds);
        if item.is_some_and(|item| item.published.is_some()) != self.dated.contains(slot) {
            let dated = Arc::make_mut(&mut self.dated);
            _ = dated.remove(slot) || dated.insert(slot);
        }
        self.count_sequences.reserve(slot);
        self.set_counts(slot, row.counts);

        let promotion = item.and_then(Promotion::of);
        if promotion.is_some() || self.schedule.has(slot) {
            Arc::make_mut(&mut self.schedule).set(slot, promotion);
            self.is_schedule_stale = true;
        }
    }

    pub(super) fn put_counts(&mut self, row: CountRow) {
        *self.count_sequences.get_mut(row.slot) = row.sequence;
        self.set_counts(row.slot, row.counts);
    }

    fn set_counts(&mut self, slot: Slot, counts: Counts) {
        *self.counts.get_mut(slot) = counts;
        *self.scores.get_mut(slot) = self.boosts.get(slot).unwrap_or(&0) + counts.popularity();
    }

    pub(super) fn finish(&mut self, values: &Values, now: Moment) {
        if std::mem::take(&mut self.is_schedule_stale) || self.is_overtaken(now) {
            for (slot, boost) in Arc::make_mut(&mut self.schedule).settle(now, values) {
                *self.boosts.get_mut(slot) = boost;
                self.set_counts(slot, self.counts[slot]);
            }
        }
        self.first_items = Default::default();
    }
}
