//! The embedded engine: bitmaps filter, the forward index counts, and columns order.

mod facets;
mod order;
mod passed;
mod top;

use std::borrow::Cow;

use facetgate_shared::dictionary::expand;
use facetgate_shared::route::{FacetId, LanguageId, Lexicon, ValueId};
use roaring::{MultiOps, RoaringBitmap};

use super::Finder;
use crate::index::snapshot::{Snapshot, Values};
use crate::index::text::{Matches, Part, Probe, Query, Searcher, Source, WHOLE_TITLE_BONUS};
use crate::search::{Hits, Question};
use facets::tallies;
pub use order::featured_worth;
use order::page;
pub use passed::slots_of;
use passed::{Filter, Passed, filters};

/// A question with text needs a snapshot with a text index.
pub(super) fn answer(snapshot: &Snapshot, question: &Question) -> Hits {
    let matches = question.text.zip(snapshot.text.as_ref()).map(|(query, searcher)| {
        let whole_titles = searcher.find(query, Part::Title, &query.whole_title);
        Matches::of(query, &Items { snapshot, searcher }).with_bonus(&whole_titles, WHOLE_TITLE_BONUS)
    });
    let mut filters = filters(snapshot, &question.listing.selection);
    filters
        .extend(matches.iter().map(|matches| Filter { choices: &[], items: Cow::Owned(expand(&matches.documents())) }));

    let hits = Passed::new(snapshot, &filters);
    Hits {
        total: hits.total as u64,
        slots: page(snapshot, question, &hits, matches.as_ref()),
        tallies: tallies(snapshot, question, &hits),
    }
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
