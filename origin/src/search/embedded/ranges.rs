//! A range facet's ends, steps and histogram.

use facetgate_shared::dictionary::{Dictionary, Key};
use facetgate_shared::number::Number;
use facetgate_shared::route::{FacetId, Lexicon};

use super::matching::Matching;
use crate::index::snapshot::{Snapshot, Span};
use crate::search::{Query, RangeCounts, histogram};

/// `items` have every filter but this facet's own.
pub(super) fn range_counts(
    snapshot: &Snapshot,
    query: &Query,
    items: &Matching,
    facet: FacetId,
) -> Option<RangeCounts> {
    let (spans, narrowed) = (snapshot.numbers.spans(facet), items.narrowed_in(snapshot, facet));
    // Most items have one number. The others' are kept end to end, each item's sorted and up to its entry in `ends`.
    let (mut singles, mut several, mut ends) = (Vec::with_capacity(items.total), Vec::new(), Vec::new());
    for &slot in items.slots() {
        let (span, start) = (spans[slot], several.len());
        if narrowed.contains(slot as usize) {
            several.extend(items.keys(snapshot, slot, facet));
        } else if span.low < span.high {
            several.extend(snapshot.all_numbers(slot, facet));
        } else {
            singles.extend((span.low == span.high).then_some(span.low));
            continue;
        }
        several[start..].sort_unstable();
        ends.push(several.len());
    }
    let span = Some(singles.iter().chain(&several).copied().fold(Span::default(), Span::with))
        .filter(|span| !span.is_empty())?;
    let (min, max) = (Number::from_key(span.low), Number::from_key(span.high));
    let lists = || [0].iter().chain(&ends).zip(&ends).map(|(&start, &end)| &several[start..end]);

    let bounds = histogram::bounds(snapshot.names().rules().facets[facet].kind, min, max);
    let mut bars = vec![0; bounds.len().saturating_sub(1)];
    if !bars.is_empty() {
        let bar_of = |key: &Key| bounds[1..].partition_point(|bound| bound.key() <= *key);
        singles.iter().for_each(|key| bars[bar_of(key)] += 1);
        for keys in lists() {
            let mut last = None;
            keys.iter().map(bar_of).for_each(|bar| bars[bar] += u32::from(last.replace(bar) != Some(bar)));
        }
    }
    let steps = query.steps_of(facet).map(|step| {
        let (low, high) = step.keys().into_inner();
        let is_in = |key: &Key| (low <= *key) & (*key <= high);
        (singles.iter().filter(|key| is_in(key)).count() + lists().filter(|keys| keys.iter().any(is_in)).count()) as u32
    });
    Some(RangeCounts { min, max, steps: steps.collect(), bounds, bars })
}
