//! The embedded engine: bitmaps filter, the forward index counts, and columns order.

use std::borrow::Cow;
use std::cmp::Reverse;

use facetgate_shared::dictionary::{Bits, Dictionary, expand, intersect};
use facetgate_shared::route::{FacetId, LanguageId, Lexicon, Sort, ValueId};
use roaring::{MultiOps, RoaringBitmap};

use super::Finder;
use super::facets::{Filter, list, tallies};
use super::top::Top;
use crate::model::Slot;
use crate::snapshot::{Hits, Question, Snapshot, Values};
use crate::text::{Matches, Part, Probe, Query, Searcher, Source, WHOLE_TITLE_BONUS, lift};

/// A question with text needs a snapshot with a text index.
pub(super) fn answer(snapshot: &Snapshot, question: &Question) -> Hits {
    let matches = question.text.zip(snapshot.text.as_ref()).map(|(query, searcher)| {
        let whole_titles = searcher.find(query, Part::Title, &query.whole_title);
        Matches::of(query, &Items { snapshot, searcher }).with_bonus(&whole_titles, WHOLE_TITLE_BONUS)
    });
    let groups = question.listing.selection.groups();
    let mut filters: Vec<_> =
        groups.filter_map(|choices| Some(Filter { choices, items: snapshot.any_of(choices)? })).collect();
    filters
        .extend(matches.iter().map(|matches| Filter { choices: &[], items: Cow::Owned(expand(&matches.documents())) }));

    let found = intersect(filters.iter().map(|filter| &*filter.items));
    let slots = found.as_deref().map_or_else(|| Vec::from_iter(&*snapshot.live), list);
    Hits {
        total: slots.len() as u64,
        slots: page(snapshot, question, &slots, matches.as_ref().zip(found.as_deref())),
        tallies: tallies(snapshot, question, &filters, &slots),
    }
}

/// An item's place in the `featured` order of a listing with no text: the highest comes first.
pub fn featured_worth(slot: Slot, score: i32, pins: &[Slot]) -> i64 {
    pins.iter().position(|&pinned| pinned == slot).map_or(score.into(), |place| i64::MAX - place as i64)
}

/// With search text, `matches` has what it finds, and which of that passes the filters.
fn page(snapshot: &Snapshot, question: &Question, slots: &[Slot], matches: Option<(&Matches, &Bits)>) -> Vec<Slot> {
    let size = snapshot.names().rules().page_size as usize;
    let skip = (question.listing.page as usize - 1) * size;
    let ranks = snapshot.id_ranks();
    let mut top = Top::new(skip + size, slots.len());
    let mut offer = |slot: Slot, worth: i64| {
        // Most items fail on their worth alone, which spares a read of their rank.
        if top.bar().is_none_or(|(Reverse(least), _)| worth >= least) {
            top.offer((Reverse(worth), ranks[slot as usize]));
        }
    };
    match (question.listing.sort, matches) {
        (Sort::Newest, _) => slots.iter().for_each(|&slot| offer(slot, snapshot.published[slot])),
        (Sort::Popular, _) => slots.iter().for_each(|&slot| offer(slot, snapshot.counts[slot].views)),
        (Sort::Featured, None) => {
            slots.iter().for_each(|&slot| offer(slot, featured_worth(slot, snapshot.scores[slot], question.pins)));
        }
        (Sort::Featured, Some((matches, passed))) => {
            for (relevance, tier) in matches.tiers() {
                for slot in tier.iter().filter(|&slot| passed.contains(slot as usize)) {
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
        let mut found =
            Vec::from(Part::ALL.map(|part| (probe.weight(part), self.searcher.find(query, part, &probe.pattern))));
        found.push((probe.label_weight(), values.iter().map(|value| self.snapshot.items_with(value)).union()));
        found
    }
}

/// The values of `finder`'s facet whose label has its text, in order of slug.
pub(super) fn find_values(values: &Values, finder: &Finder, language: LanguageId) -> Vec<ValueId> {
    let query = values.analyzer.query(&finder.text, language);
    let mut found = Vec::from_iter(Matches::of(&query, &Labels { values, facet: finder.facet }).documents());
    found.sort_unstable_by_key(|&value| values.names.slug(value));
    found
}

/// The labels of one facet.
struct Labels<'a> {
    values: &'a Values,
    facet: FacetId,
}

impl Source for Labels<'_> {
    fn probe(&self, query: &Query, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        let found = self.values.labels().find(query, Part::Title, &probe.pattern);
        let own = found.iter().filter(|&value| self.values.facet_of(value) == Some(self.facet));
        vec![(probe.label_weight(), own.collect())]
    }
}
