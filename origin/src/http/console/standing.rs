//! Where an item stands in a listing's `featured` order, with the boost that it has or one that it might have.

use std::cmp::Reverse;

use facetgate_shared::route::Selection;

use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;
use crate::search::{featured_worth, slots_of};

/// Items shown from the top of the listing.
const TOP: usize = 12;

pub struct Standing {
    pub total: usize,
    /// From 1; `None` if the item is not in the listing.
    pub position: Option<usize>,
    /// The top of the listing, and the item between its neighbours.
    pub places: Vec<Neighbour>,
}

#[derive(serde::Serialize)]
pub struct Neighbour {
    pub slot: Slot,
    position: usize,
    score: i32,
    pinned: bool,
}

/// `boost` stands in for the one that applies now.
pub fn standing(snapshot: &Snapshot, selection: &Selection, item: Option<Slot>, boost: Option<i32>) -> Standing {
    let mut slots = slots_of(snapshot, selection);
    let pins = snapshot.ranking.pins(selection);
    let score = |slot| match boost {
        Some(boost) if item == Some(slot) => snapshot.ranking.counts[slot].popularity() + boost,
        _ => snapshot.ranking.scores[slot],
    };
    slots.sort_by_cached_key(|&slot| {
        (Reverse(featured_worth(slot, score(slot), pins)), snapshot.items.id_ranks()[slot as usize])
    });

    let index = slots.iter().position(|&slot| item == Some(slot));
    let shown =
        slots.iter().enumerate().filter(|(at, _)| *at < TOP || index.is_some_and(|index| index.abs_diff(*at) <= 1));
    let places =
        shown.map(|(at, &slot)| Neighbour { slot, position: at + 1, score: score(slot), pinned: pins.contains(&slot) });
    Standing { total: slots.len(), position: index.map(|index| index + 1), places: places.collect() }
}
