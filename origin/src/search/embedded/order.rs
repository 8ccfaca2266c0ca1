//! One page of a listing's hits, in order.

use std::cmp::Reverse;
use std::ops::Range;

use facetgate_shared::dictionary::Dictionary;

use super::matching::Matching;
use super::top::Top;
use crate::catalog::model::Slot;
use crate::index::snapshot::{Ranking, Snapshot, SortKey};
use crate::index::text::{Matches, lift};
use crate::search::Prepared;

/// An item's place in the `featured` order of a listing with no text: the highest comes first.
pub fn featured_worth(slot: Slot, score: i32, pins: &[Slot]) -> i64 {
    pins.iter().position(|&pinned| pinned == slot).map_or(score.into(), |place| i64::MAX - place as i64)
}

/// With search text, `matches` has what it finds.
pub(super) fn page(snapshot: &Snapshot, asked: &Prepared, hits: &Matching, matches: Option<&Matches>) -> Vec<Slot> {
    let (sort, skip, end) = (asked.query.sort, asked.query.window.skip as usize, asked.query.window.end() as usize);
    if let SortKey::Title { descending } = sort {
        let keys = snapshot.titles.keys(asked.query.language);
        return match descending {
            true => first_by(snapshot, hits, skip..end, |slot| Reverse(keys[slot].as_deref())),
            false => first_by(snapshot, hits, skip..end, |slot| keys[slot].as_deref()),
        };
    }
    let mut best = Best::new(snapshot, end, hits.total);
    if let (SortKey::Score, Some(matches)) = (sort, matches) {
        let worth = |relevance: u32, score: i32| (i64::from(relevance + lift(score)) << 32) + i64::from(score);
        for (relevance, tier) in matches.tiers() {
            if !best.may_take(worth(*relevance, i32::MAX)) {
                break;
            }
            let matching = tier.iter().filter(|&slot| hits.has(slot));
            matching.for_each(|slot| best.offer(slot, worth(*relevance, snapshot.ranking.scores[slot])));
        }
    } else {
        let shortlist = shortlist(snapshot, asked, hits, end);
        best.offer_all(shortlist.as_deref().unwrap_or_else(|| hits.slots()), hits, sort, asked.pins);
    }
    best.finish(skip)
}

/// The hits in this stretch of the order of `key`. The lower id wins a tie.
fn first_by<K: Ord + Copy>(
    snapshot: &Snapshot,
    hits: &Matching,
    wanted: Range<usize>,
    key: impl Fn(Slot) -> K,
) -> Vec<Slot> {
    let (mut top, ranks) = (Top::new(wanted.end, hits.total), snapshot.items.id_ranks());
    hits.slots().iter().for_each(|&slot| top.offer((key(slot), ranks[slot as usize])));
    top.finish(wanted.start).into_iter().map(|(_, rank)| snapshot.items.slots_by_id()[rank as usize]).collect()
}

/// A few hits that are sure to include the first `wanted`, taken from the catalog's own first items. This spares a
/// wide listing a look at every hit. `None` if too few of those items are hits.
fn shortlist(snapshot: &Snapshot, asked: &Prepared, hits: &Matching, wanted: usize) -> Option<Vec<Slot>> {
    let (sort, kept) = (asked.query.sort, 4 * snapshot.total().isqrt() as usize);
    if hits.total <= kept {
        return None;
    }
    let first_items = snapshot.ranking.first_items(sort, || {
        let all = Matching::new(snapshot, hits.asked, []);
        let mut best = Best::new(snapshot, kept, all.total);
        best.offer_all(all.slots(), &all, sort, &[]);
        best.finish(0)
    })?;
    let unpinned = first_items.iter().copied().filter(|slot| hits.has(*slot) && !asked.pins.contains(slot));
    let mut found = Vec::from_iter(unpinned.take(wanted));
    if found.len() < wanted {
        return None;
    }
    found.extend(asked.pins.iter().filter(|&&slot| hits.has(slot)));
    Some(found)
}

/// The items of the highest worth. The lower id wins a tie.
struct Best<'a> {
    snapshot: &'a Snapshot,
    ranks: &'a [u32],
    top: Top<(Reverse<i64>, u32)>,
}

impl<'a> Best<'a> {
    fn new(snapshot: &'a Snapshot, wanted: usize, candidates: usize) -> Self {
        Self { snapshot, ranks: snapshot.items.id_ranks(), top: Top::new(wanted, candidates) }
    }

    fn may_take(&self, worth: i64) -> bool {
        self.top.bar().is_none_or(|(Reverse(least), _)| worth >= least)
    }

    #[inline]
    fn offer(&mut self, slot: Slot, worth: i64) {
        // Most items fail on their worth alone, which spares a read of their rank.
        if self.may_take(worth) {
            self.top.offer((Reverse(worth), self.ranks[slot as usize]));
        }
    }

    fn offer_all(&mut self, slots: &[Slot], hits: &Matching, sort: SortKey, pins: &[Slot]) {
        let (Ranking { published, counts, scores, .. }, slots) = (&self.snapshot.ranking, slots.iter().copied());
        match sort {
            SortKey::Published => slots.for_each(|slot| self.offer(slot, published[slot])),
            SortKey::Views => slots.for_each(|slot| self.offer(slot, counts[slot].views)),
            SortKey::Score => slots.for_each(|slot| self.offer(slot, featured_worth(slot, scores[slot], pins))),
            SortKey::Number { facet, descending } => {
                let snapshot = self.snapshot;
                let (spans, narrowed) = (snapshot.numbers.spans(facet), hits.narrowed_in(snapshot, facet));
                for slot in slots {
                    let lowest = match narrowed.contains(slot as usize) {
                        true => hits.keys(snapshot, slot, facet).min(),
                        false => Some(spans[slot]).filter(|span| !span.is_empty()).map(|span| span.low),
                    };
                    self.offer(slot, lowest.map_or(i64::MIN, |key| if descending { key } else { -key }));
                }
            }
            SortKey::Title { .. } => unreachable!("titles are compared as bytes"),
        }
    }

    fn finish(self, skip: usize) -> Vec<Slot> {
        self.top.finish(skip).into_iter().map(|(_, rank)| self.snapshot.items.slots_by_id()[rank as usize]).collect()
    }
}
