//! Each facet's counts, under every filter but its own.

use std::borrow::Cow;

use facetgate_shared::dictionary::{Bits, Dictionary, count_common, list};
use facetgate_shared::route::{FacetId, Lexicon, ValueId};

use super::matching::Matching;
use super::ranges::range_counts;
use super::top::Top;
use crate::catalog::model::Slot;
use crate::index::snapshot::{Counter, Snapshot};
use crate::search::{FacetCounts, Prepared};

/// Items whose counts the snapshot has ready.
#[derive(Clone, Copy)]
enum Base {
    Nothing,
    Catalog,
    Value(ValueId),
}

/// The items to count, as their difference from the base that is most like them.
struct Population<'a> {
    base: Base,
    added: Cow<'a, [Slot]>,
    removed: Vec<Slot>,
}

impl<'a> Population<'a> {
    fn of(snapshot: &Snapshot, matching: &'a Matching) -> Self {
        // Each base with its items, their number, and whether it holds all that match.
        let values = matching.filters.iter().flat_map(|filter| {
            filter.choices.iter().filter(|choice| snapshot.facets.is_common(choice.value)).filter_map(|choice| {
                let size = snapshot.facets.items_with(choice.value).len() as usize;
                Some((Base::Value(choice.value), snapshot.items(choice.value)?, size, filter.choices.len() == 1))
            })
        });
        let bases = values.chain([(Base::Catalog, &*snapshot.items.live, snapshot.total() as usize, true)]);
        let compared =
            bases.filter(|&(_, _, size, _)| size < 2 * matching.total).map(|(base, items, size, holds_all)| {
                let bits = items.bits();
                let shared = if holds_all {
                    matching.total
                } else {
                    count_common(&[&*bits, &*matching.bits], u64::MAX) as usize
                };
                (base, bits, matching.total - shared, size - shared)
            });
        match compared.min_by_key(|&(_, _, added, removed)| added + removed) {
            Some((base, bits, added, removed)) if added + removed < matching.total => Self {
                base,
                added: if added > 0 { without(&matching.bits, &bits).into() } else { Cow::default() },
                removed: if removed > 0 { without(&bits, &matching.bits) } else { Vec::new() },
            },
            _ => Self { base: Base::Nothing, added: matching.slots().into(), removed: Vec::new() },
        }
    }

    fn count<'s>(&self, snapshot: &'s Snapshot, facet: FacetId) -> Counter<'s> {
        let forward = &snapshot.facets.forward[facet];
        let mut counter = match self.base {
            Base::Nothing => forward.counter(),
            Base::Catalog => forward.totals(),
            Base::Value(value) => snapshot.facets.co_occurrences(value, facet),
        };
        counter.add(&self.added);
        counter.subtract(&self.removed);
        counter
    }
}

fn without(items: &Bits, others: &Bits) -> Vec<Slot> {
    let mut rest = items.clone();
    rest.difference_with(others);
    list(&rest)
}

pub(super) fn facet_counts(snapshot: &Snapshot, asked: &Prepared, hits: &Matching) -> Vec<FacetCounts> {
    let mut population = None;
    let of_facet = |facet: FacetId| {
        let wider = hits.without(snapshot, facet);
        let items = wider.as_ref().unwrap_or(hits);
        if snapshot.names().rules().facets[facet].kind.is_range() {
            let range = range_counts(snapshot, asked.query, items, facet).map(Box::new);
            return FacetCounts { range, ..FacetCounts::default() };
        }
        let mut counter = match &wider {
            Some(wider) => Population::of(snapshot, wider).count(snapshot, facet),
            None => population.get_or_insert_with(|| Population::of(snapshot, hits)).count(snapshot, facet),
        };
        take_back_other_variants(snapshot, items, facet, &mut counter);
        top_values(snapshot, asked, facet, &counter)
    };
    (0..asked.query.facet_sizes.len()).map(of_facet).collect()
}

/// An item was counted for every value of any of its variants, but only the variants that match count.
fn take_back_other_variants(snapshot: &Snapshot, items: &Matching, facet: FacetId, counter: &mut Counter) {
    let mut matched = Vec::new();
    for slot in items.narrowed_in(snapshot, facet).ones().map(|slot| slot as Slot) {
        matched.clear();
        matched.extend(items.keys(snapshot, slot, facet));
        let others = snapshot.facets.forward[facet].get(slot).filter(|&value| !matched.contains(&value.into()));
        others.for_each(|value| counter.take_back(value));
    }
}

fn top_values(snapshot: &Snapshot, asked: &Prepared, facet: FacetId, counter: &Counter) -> FacetCounts {
    let (values, ranks) = (&snapshot.values.by_facet[facet], &snapshot.values.ranks);
    let mut listed = FacetCounts::default();
    for candidates in asked.candidates(&snapshot.values, facet) {
        let mut top = Top::new(asked.query.facet_sizes[facet], values.len());
        // The highest count has the lowest key, then the lowest rank. One number compares faster than a pair.
        let mut offer = |value: ValueId, count: u32| {
            top.offer(u64::from(!count) << 32 | u64::from(ranks[value as usize]));
            top.bar().map_or(1, |key| !(key >> 32) as u32)
        };
        match candidates {
            Some(only) => {
                let counted = only.iter().map(|&value| (value, counter.of(value)));
                counted.filter(|&(_, count)| count > 0).for_each(|(value, count)| _ = offer(value, count));
            }
            None => counter.offer(offer),
        }
        listed.more |= top.has_surplus();
        listed.counts.extend(top.finish(0).into_iter().map(|key| (values[key as u32 as usize], !(key >> 32) as u32)));
    }
    let selected = asked.always_listed(&snapshot.values, facet).map(|value| (value, counter.of(value)));
    listed.with_selected(selected, &snapshot.values)
}
