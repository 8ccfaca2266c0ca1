//! One page of a listing's hits, in order.

use std::cmp::Reverse;

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{Lexicon, Sort};

use super::passed::Passed;
use super::top::Top;
use crate::catalog::model::Slot;
use crate::index::snapshot::Snapshot;
use crate::index::text::{Matches, lift};
use crate::search::Question;

/// An item's place in the `featured` order of a listing with no text: the highest comes first.
pub fn featured_worth(slot: Slot, score: i32, pins: &[Slot]) -> i64 {
    pins.iter().position(|&pinned| pinned == slot).map_or(score.into(), |place| i64::MAX - place as i64)
}

/// With search text, `matches` has what it finds.
pub(super) fn page(snapshot: &Snapshot, question: &Question, hits: &Passed, matches: Option<&Matches>) -> Vec<Slot> {
    let (sort, size) = (question.listing.sort, snapshot.names().rules().page_size as usize);
    let skip = (question.listing.page as usize - 1) * size;
    let mut best = Best::new(snapshot, skip + size, hits.total);
    if let (Sort::Featured, Some(matches)) = (sort, matches) {
        let worth = |relevance: u32, score: i32| (i64::from(relevance + lift(score)) << 32) + i64::from(score);
        for (relevance, tier) in matches.tiers() {
            if !best.may_take(worth(*relevance, i32::MAX)) {
                break;
            }
            let passed = tier.iter().filter(|&slot| hits.has(slot));
            passed.for_each(|slot| best.offer(slot, worth(*relevance, snapshot.scores[slot])));
        }
    } else {
        let leading = leading(snapshot, question, hits, skip + size);
        best.offer_all(leading.as_deref().unwrap_or_else(|| hits.slots()), sort, question.pins);
    }
    best.finish(skip)
}

/// Hits that include the `wanted` first, if the catalog's own first items hold that many. So a wide listing
/// looks at a few items, not at all of its hits.
fn leading(snapshot: &Snapshot, question: &Question, hits: &Passed, wanted: usize) -> Option<Vec<Slot>> {
    let (sort, kept) = (question.listing.sort, 4 * snapshot.total().isqrt() as usize);
    if hits.total <= kept {
        return None;
    }
    let leaders = snapshot.leaders[sort as usize].get_or_init(|| {
        let all = Passed::new(snapshot, []);
        let mut best = Best::new(snapshot, kept, all.total);
        best.offer_all(all.slots(), sort, &[]);
        best.finish(0).into()
    });
    let unpinned = leaders.iter().copied().filter(|slot| hits.has(*slot) && !question.pins.contains(slot));
    let mut found = Vec::from_iter(unpinned.take(wanted));
    if found.len() < wanted {
        return None;
    }
    found.extend(question.pins.iter().filter(|&&slot| hits.has(slot)));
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
        Self { snapshot, ranks: snapshot.id_ranks(), top: Top::new(wanted, candidates) }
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

    fn offer_all(&mut self, slots: &[Slot], sort: Sort, pins: &[Slot]) {
        let (Snapshot { published, counts, scores, .. }, slots) = (self.snapshot, slots.iter().copied());
        match sort {
            Sort::Newest => slots.for_each(|slot| self.offer(slot, published[slot])),
            Sort::Popular => slots.for_each(|slot| self.offer(slot, counts[slot].views)),
            Sort::Featured => slots.for_each(|slot| self.offer(slot, featured_worth(slot, scores[slot], pins))),
        }
    }

    fn finish(self, skip: usize) -> Vec<Slot> {
        self.top.finish(skip).into_iter().map(|(_, rank)| self.snapshot.slots_by_id()[rank as usize]).collect()
    }
}
