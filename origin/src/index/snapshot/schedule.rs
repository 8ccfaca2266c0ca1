//! Pins, and boosts that start or end.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use facetgate_shared::route::Selection;

use super::Values;
use crate::catalog::model::{Item, Moment, Period, Pin, Slot};

/// Pins that count on one listing.
const MAX_PINS: usize = 100;

#[derive(Clone, Default)]
pub(super) struct Schedule {
    promotions: BTreeMap<Slot, Arc<Promotion>>,
    pins: HashMap<Selection, Vec<Slot>>,
    /// The last start or end before this was worked out, and the next one after.
    pub passed: Option<Moment>,
    pub next: Option<Moment>,
}

/// One item's pins and timed boost.
pub(super) struct Promotion {
    id: String,
    boost: i32,
    boost_period: Period,
    pins: Vec<Pin>,
}

impl Promotion {
    /// `None` for the many items that have no pin and no timed boost.
    pub fn of(item: &Item) -> Option<Self> {
        (item.pins.is_some() || item.boost_period.is_some()).then(|| Self {
            id: item.id.clone(),
            boost: item.boost.unwrap_or(0) as i32,
            boost_period: item.boost_period.unwrap_or_default(),
            pins: item.pins.clone().unwrap_or_default(),
        })
    }
}

impl Schedule {
    pub fn has(&self, slot: Slot) -> bool {
        self.promotions.contains_key(&slot)
    }

    pub fn set(&mut self, slot: Slot, promotion: Option<Promotion>) {
        match promotion {
            Some(promotion) => self.promotions.insert(slot, Arc::new(promotion)),
            None => self.promotions.remove(&slot),
        };
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.promotions.keys().copied()
    }

    pub fn pins(&self, selection: &Selection) -> &[Slot] {
        if self.pins.is_empty() { &[] } else { self.pins.get(selection).map_or(&[], Vec::as_slice) }
    }

    /// Works out what applies at `now`, and returns each promoted item's boost.
    pub fn settle(&mut self, now: Moment, values: &Values) -> Vec<(Slot, i32)> {
        let periods = self
            .promotions
            .values()
            .flat_map(|promotion| promotion.pins.iter().map(|pin| pin.period).chain([promotion.boost_period]));
        let moments: Vec<Moment> = periods.flat_map(|period| [period.from, period.until]).flatten().collect();
        self.passed = moments.iter().copied().filter(|&moment| moment <= now).max();
        self.next = moments.iter().copied().filter(|&moment| moment > now).min();

        let pins = self
            .promotions
            .iter()
            .flat_map(|(&slot, promotion)| promotion.pins.iter().map(move |pin| (pin, &promotion.id, slot)));
        let mut pins: Vec<_> = pins.filter(|(pin, ..)| pin.period.contains(now)).collect();
        pins.sort_by_key(|&(pin, id, _)| (pin.position, id));
        self.pins.clear();
        for (selection, slot) in pins.into_iter().filter_map(|(pin, _, slot)| Some((values.listing_of(pin)?, slot))) {
            let pinned = self.pins.entry(selection).or_default();
            if pinned.len() < MAX_PINS && !pinned.contains(&slot) {
                pinned.push(slot);
            }
        }
        self.promotions
            .iter()
            .map(|(&slot, promotion)| (slot, if promotion.boost_period.contains(now) { promotion.boost } else { 0 }))
            .collect()
    }
}
