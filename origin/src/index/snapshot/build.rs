//! Making the next snapshot from the last one and the rows that changed.

use std::sync::Arc;

use facetgate_shared::dictionary::Compiled;
use facetgate_shared::route::{Lexicon, ValueId};
use roaring::RoaringBitmap;

use super::schedule::Plan;
use super::{Entry, Forward, Snapshot, Values};
use crate::backends::digest::Digest;
use crate::catalog::model::{Counts, Item, Moment, Slot};
use crate::catalog::store::{CountRow, Head, ItemRow, site_name};
use crate::config::Config;
use crate::index::text::Searcher;

/// Of what instances share in Redis. Raise it when a cached type changes.
const CACHE_FORMAT: u32 = 1;

pub struct Builder {
    next: Snapshot,
    /// Slots whose id changed.
    moved: RoaringBitmap,
    replan: bool,
}

impl Builder {
    /// Starts from `last`, or with no items, under a new set of values.
    pub fn with_values(last: Option<&Snapshot>, values: Values) -> Self {
        let values = Arc::new(values);
        let mut next = last.cloned().unwrap_or_else(|| Snapshot {
            head: Head::default(),
            version: 0,
            fingerprint: 0,
            etag: Default::default(),
            site: Default::default(),
            namespace: Default::default(),
            forward: vec![Forward::default(); values.names.rules().facets.len()],
            values: values.clone(),
            text: None,
            live: Default::default(),
            withdrawn: Default::default(),
            has_had_items: false,
            entries: Default::default(),
            counts: Default::default(),
            count_sequences: Default::default(),
            scores: Default::default(),
            published: Default::default(),
            items: Default::default(),
            companions: Default::default(),
            leaders: Default::default(),
            totals: Default::default(),
            listing_changes: Default::default(),
            order: Default::default(),
            schedule: Default::default(),
            item_hashes: 0,
        });
        let limit = values.vocabulary.limit().max(next.totals.len() as ValueId);
        next.items.reserve(limit);
        next.companions.reserve(limit);
        next.listing_changes.reserve(limit);
        Arc::make_mut(&mut next.totals).resize(limit as usize, 0);
        next.values = values;
        Self { next, moved: RoaringBitmap::new(), replan: true }
    }

    pub fn after(last: &Snapshot) -> Self {
        Self { next: last.clone(), moved: RoaringBitmap::new(), replan: false }
    }

    /// `item` is the row's record, or `None` if it is deleted or withdrawn.
    pub fn put(&mut self, row: &ItemRow, item: Option<&Item>) {
        let slot = row.slot;
        let id = item.map(|item| item.id.as_str());
        self.next.item_hashes = self.next.item_hashes.wrapping_sub(self.item_hash(slot));

        self.next.has_had_items = true;
        let is_withdrawn = row.id.is_some() && item.is_none();
        if is_withdrawn != self.next.withdrawn.contains(slot) {
            *Arc::make_mut(&mut self.next.withdrawn) ^= RoaringBitmap::from([slot]);
        }

        let entry = self.next.entries.get_mut(slot);
        let mut kept_id = entry.id.take();
        if kept_id.as_deref() != id {
            kept_id = id.map(Arc::from);
            self.moved.insert(slot);
            let live = Arc::make_mut(&mut self.next.live).slots_mut();
            if id.is_some() {
                live.insert(slot)
            } else {
                live.remove(slot)
            };
        }
        let boost = item.and_then(|item| item.boost).unwrap_or(0) as i32;
        *entry = Entry {
            id: kept_id,
            revision: row.revision,
            stamp: row.stamp,
            changed_at: row.changed_at.seconds(),
            boost,
        };
        *self.next.published.get_mut(slot) = item.and_then(|item| item.published).map_or(i64::MIN, Moment::seconds);
        self.next.count_sequences.reserve(slot);
        self.set_counts(slot, row.counts);
        self.set_item_values(slot, if item.is_some() { &row.values } else { &[] });

        let plan = item.and_then(Plan::of);
        if plan.is_some() || self.next.schedule.has(slot) {
            Arc::make_mut(&mut self.next.schedule).set(slot, plan);
            self.replan = true;
        }
        self.next.item_hashes = self.next.item_hashes.wrapping_add(self.item_hash(slot));
    }

    fn item_hash(&self, slot: Slot) -> u64 {
        match self.next.id(slot) {
            "" => 0,
            id => {
                let values = self.next.values_of(slot).flat_map(|(_, values)| values);
                values.fold(Digest::new().number(slot).text(id), Digest::number).finish()
            }
        }
    }

    fn set_item_values(&mut self, slot: Slot, values: &[ValueId]) {
        let old = Vec::from_iter(self.next.values_of(slot).flat_map(|(_, values)| values));
        let Snapshot { forward, items, companions, totals, values: known, .. } = &mut self.next;
        let (mut new, mut changed) = (Vec::<ValueId>::with_capacity(values.len()), false);
        for (facet, forward) in forward.iter_mut().enumerate() {
            let start = new.len();
            new.extend(values.iter().filter(|&&value| known.facet_of(value) == Some(facet)));
            if forward.get(slot).ne(new[start..].iter().copied()) {
                forward.set(slot, &new[start..]);
                changed = true;
            }
        }
        if !changed {
            return;
        }
        // Compared across facets, since a deleted value's id may come back in another one.
        let totals = Arc::make_mut(totals);
        for &value in old.iter().filter(|value| !new.contains(value)) {
            totals[value as usize] -= u32::from(Arc::make_mut(items.get_mut(value)).slots_mut().remove(slot));
        }
        for &value in new.iter().filter(|value| !old.contains(value)) {
            totals[value as usize] += u32::from(Arc::make_mut(items.get_mut(value)).slots_mut().insert(slot));
        }
        old.iter().chain(&new).for_each(|&value| _ = companions.get_mut(value).take());
    }

    pub fn put_counts(&mut self, row: CountRow) {
        *self.next.count_sequences.get_mut(row.slot) = row.sequence;
        self.set_counts(row.slot, row.counts);
    }

    fn set_counts(&mut self, slot: Slot, counts: Counts) {
        *self.next.counts.get_mut(slot) = counts;
        *self.next.scores.get_mut(slot) =
            self.next.entries.get(slot).map_or(0, |entry| entry.boost) + counts.popularity();
    }

    pub fn put_listing_change(&mut self, value: ValueId, at: Moment) {
        *self.next.listing_changes.get_mut(value) = at.seconds();
    }

    /// How many items the snapshot has so far.
    pub fn total(&self) -> u64 {
        self.next.live.len()
    }

    /// `seed` is a hash of what the dictionary file holds beside the catalog.
    pub fn finish(mut self, head: Head, text: Option<Searcher>, config: &Config, seed: u64, now: Moment) -> Snapshot {
        if !self.moved.is_empty() {
            self.next.order = Arc::new(self.next.order.updated(&self.moved, |slot| self.next.id(slot)));
        }
        if self.replan || self.next.is_overtaken(now) {
            for (slot, boost) in Arc::make_mut(&mut self.next.schedule).settle(now, &self.next.values) {
                self.next.entries.get_mut(slot).boost = boost;
                self.set_counts(slot, self.next.counts[slot]);
            }
        }
        let next = self.next;
        let content = Digest::new().number(next.values.fingerprint).number(next.item_hashes).number(seed);
        let fingerprint = content.number(next.values.imported_at(&head)).finish();
        let site = site_name(head.site, config);
        Snapshot {
            head,
            version: Digest::new().number(head.stamp).number(next.schedule_mark()).finish(),
            fingerprint,
            etag: Compiled::etag_of(fingerprint).into(),
            namespace: format!("{site}:{:08x}:{CACHE_FORMAT}", head.epoch as u32).into(),
            site: site.into(),
            text,
            leaders: Default::default(),
            ..next
        }
    }
}
