//! A range facet's ends, steps and histogram.

use facetgate_shared::dictionary::{Dictionary, Key};
use facetgate_shared::number::Number;
use facetgate_shared::route::{FacetId, Lexicon};

use super::matching::Matching;
use crate::index::snapshot::{Between, Snapshot, Span};
use crate::search::{Query, RangeCounts, histogram};

/// The keys of each item's numbers, in order. Lists of a fixed length are counted without a branch.
#[derive(Default)]
struct KeyLists {
    ones: Vec<[Key; 1]>,
    /// A shorter list repeats a key.
    fours: Vec<[Key; 4]>,
    longer: Vec<Vec<Key>>,
}

impl KeyLists {
    fn of(snapshot: &Snapshot, items: &Matching, facet: FacetId) -> Self {
        let (spans, between) = (snapshot.numbers.spans(facet), snapshot.numbers.between(facet));
        let (narrowed, mut lists, mut keys) = (items.narrowed_in(snapshot, facet), Self::default(), Vec::new());
        for &slot in items.slots() {
            let Span { low, high } = spans[slot];
            keys.clear();
            if narrowed.contains(slot as usize) {
                keys.extend(items.keys(snapshot, slot, facet));
            } else if low == high {
                lists.ones.push([low]);
            } else if low < high {
                match between[slot] {
                    Between::Nothing => lists.fours.push([low, low, high, high]),
                    Between::Few([second, third]) => lists.fours.push([low, second, third, high]),
                    Between::Many => keys.extend(snapshot.all_numbers(slot, facet)),
                }
            }
            keys.sort_unstable();
            match keys.len() {
                0 => {}
                1 => lists.ones.push([keys[0]]),
                count @ 2..=4 => lists.fours.push(std::array::from_fn(|at| keys[at.min(count - 1)])),
                _ => lists.longer.push(keys.clone()),
            }
        }
        lists
    }

    #[inline]
    fn for_each(&self, mut visit: impl FnMut(&[Key])) {
        self.ones.iter().for_each(|keys| visit(keys));
        self.fours.iter().for_each(|keys| visit(keys));
        self.longer.iter().for_each(|keys| visit(keys));
    }
}

/// `items` have every filter but this facet's own.
pub(super) fn range_counts(
    snapshot: &Snapshot,
    query: &Query,
    items: &Matching,
    facet: FacetId,
) -> Option<RangeCounts> {
    let (lists, mut span) = (KeyLists::of(snapshot, items, facet), Span::default());
    lists.for_each(|keys| span = span.with(keys[0]).with(keys[keys.len() - 1]));
    let (min, max) = (!span.is_empty()).then(|| (Number::from_key(span.low), Number::from_key(span.high)))?;

    let bounds = histogram::bounds(snapshot.names().rules().facets[facet].kind, min, max);
    let mut bars = vec![0; bounds.len().saturating_sub(1)];
    if !bars.is_empty() {
        lists.for_each(|keys| {
            let mut last = usize::MAX;
            for bar in keys.iter().map(|key| bounds[1..].partition_point(|bound| bound.key() <= *key)) {
                bars[bar] += u32::from(std::mem::replace(&mut last, bar) != bar);
            }
        });
    }
    let steps = query.steps_of(facet).map(|step| {
        let ((low, high), mut count) = (step.keys().into_inner(), 0);
        lists.for_each(|keys| {
            count += u32::from(keys.iter().fold(false, |any, &key| any | (low <= key) & (key <= high)))
        });
        count
    });
    Some(RangeCounts { min, max, steps: steps.collect(), bounds, bars })
}
