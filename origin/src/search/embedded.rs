//! The embedded engine: bitmaps filter, the forward index counts, and columns order.

use std::borrow::Cow;
use std::cmp::Reverse;

use facetgate_shared::dictionary::{Dictionary, intersect};
use facetgate_shared::route::{FacetId, Lexicon, Sort};
use roaring::{MultiOps, RoaringBitmap};

use super::top::Top;
use crate::model::Slot;
use crate::snapshot::{Hits, Question, Snapshot, Tally};
use crate::text::{Matches, Part, Probe, Query, Searcher, Source, WHOLE_TITLE_BONUS, lift};

/// A question with text needs a snapshot with a text index.
pub(super) fn answer(snapshot: &Snapshot, question: &Question) -> Hits {
    let matches = question.text.zip(snapshot.text.as_ref()).map(|(query, searcher)| {
        let whole_titles = searcher.find(query, Part::Title, &query.whole_title);
        Matches::of(query, &Items { snapshot, searcher }).with_bonus(&whole_titles, WHOLE_TITLE_BONUS)
    });
    let selection = &question.listing.selection;
    let mut filters: Vec<(Option<FacetId>, Cow<RoaringBitmap>)> =
        selection.groups().filter_map(|group| Some((Some(group[0].facet), snapshot.any_of(group)?))).collect();
    filters.extend(matches.as_ref().map(|matches| (None, Cow::Owned(matches.documents()))));
    filters.sort_by_cached_key(|(_, items)| items.len());

    let found = intersect(filters.iter().map(|(_, items)| &**items));
    let items = found.as_deref().unwrap_or(&snapshot.live);
    let slots = list(items);

    let mut counts = vec![0; snapshot.totals.len()];
    let tally = |facet: FacetId| {
        let is_selected = !selection.of_facet(facet).is_empty();
        if filters.len() == usize::from(is_selected) {
            return tally(snapshot, question, facet, &snapshot.totals);
        }
        let others = is_selected
            .then(|| intersect(filters.iter().filter(|(of, _)| *of != Some(facet)).map(|(_, items)| &**items)));
        snapshot.forward[facet]
            .count(others.flatten().map(|others| list(&others)).as_ref().unwrap_or(&slots), &mut counts);
        tally(snapshot, question, facet, &counts)
    };
    let tallies = (0..question.show.len()).map(tally).collect();
    Hits { total: slots.len() as u64, slots: page(snapshot, question, items, &slots, matches.as_ref()), tallies }
}

fn list(items: &RoaringBitmap) -> Vec<Slot> {
    let mut slots = vec![0; items.len() as usize];
    let _ = items.iter().next_many(&mut slots);
    slots
}

fn tally(snapshot: &Snapshot, question: &Question, facet: FacetId, counts: &[u32]) -> Tally {
    let values = question
        .only
        .filter(|(narrowed, _)| *narrowed == facet)
        .map_or(&snapshot.values.by_facet[facet][..], |(_, only)| only);
    let mut top = Top::new(question.show[facet], values.len());
    let mut present = 0;
    for (position, &value) in values.iter().enumerate() {
        let count = counts[value as usize];
        if count > 0 {
            present += 1;
            top.offer(u64::from(!count) << 32 | position as u64);
        }
    }
    let listed = top.finish(0).into_iter().map(|key| (values[key as u32 as usize], !(key >> 32) as u32)).collect();
    let selected =
        question.listing.selection.of_facet(facet).iter().map(|choice| (choice.value, counts[choice.value as usize]));
    Tally { counts: listed, more: present > question.show[facet] }.with_selected(selected)
}

fn page(
    snapshot: &Snapshot,
    question: &Question,
    items: &RoaringBitmap,
    slots: &[Slot],
    matches: Option<&Matches>,
) -> Vec<Slot> {
    let size = snapshot.names().rules().page_size as usize;
    let skip = (question.listing.page as usize - 1) * size;
    let ranks = snapshot.id_ranks();
    let mut top = Top::new(skip + size, slots.len());
    let mut offer = |slot: Slot, worth: i64| top.offer((Reverse(worth), ranks[slot as usize]));
    match (question.listing.sort, matches) {
        (Sort::Newest, _) => slots.iter().for_each(|&slot| offer(slot, snapshot.published[slot])),
        (Sort::Popular, _) => slots.iter().for_each(|&slot| offer(slot, snapshot.counts[slot].views)),
        (Sort::Featured, None) => {
            for &slot in slots {
                let pin = question.pins.iter().position(|&pinned| pinned == slot);
                offer(slot, pin.map_or(snapshot.scores[slot].into(), |place| i64::MAX - place as i64));
            }
        }
        (Sort::Featured, Some(matches)) => {
            for (relevance, tier) in matches.tiers() {
                for slot in tier & items {
                    let score = snapshot.scores[slot];
                    offer(slot, (i64::from(relevance + lift(score)) << 32) + i64::from(score));
                }
            }
        }
    }
    top.finish(skip).into_iter().map(|(_, rank)| snapshot.slots_by_id()[rank as usize]).collect()
}

/// Items are found by their own text, and by the labels of their values.
struct Items<'a> {
    snapshot: &'a Snapshot,
    searcher: &'a Searcher,
}

impl Source for Items<'_> {
    fn probe(&self, query: &Query, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        let values = self.snapshot.values.labels().find(query, Part::Title, &probe.pattern);
        let mut found = self.searcher.probe(query, probe);
        found.push((probe.label_weight(), values.iter().map(|value| self.snapshot.items_with(value)).union()));
        found
    }
}

/// Only some documents of an index.
pub(super) struct Within<'a> {
    pub searcher: &'a Searcher,
    pub documents: &'a RoaringBitmap,
}

impl Source for Within<'_> {
    fn probe(&self, query: &Query, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        self.searcher
            .probe(query, probe)
            .into_iter()
            .map(|(relevance, found)| (relevance, found & self.documents))
            .collect()
    }
}
