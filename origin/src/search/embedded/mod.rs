//! The embedded engine: bitmaps filter, the forward index counts, and columns order.

mod facets;
mod matching;
mod order;
mod ranges;
mod top;

use std::borrow::Cow;

use facetgate_shared::dictionary::expand;
use facetgate_shared::route::{FacetId, LanguageId, ValueId};
use roaring::{MultiOps, RoaringBitmap};

use super::Finder;
use crate::index::snapshot::{Snapshot, Values};
use crate::index::text::{Corpus, Matches, Probe, Searcher, TextPart, TextQuery, WHOLE_TITLE_BONUS};
use crate::search::{Hits, Prepared};
use facets::facet_counts;
use matching::{Filter, Matching, filters};
pub use matching::{slots_of, total};
pub use order::featured_worth;
use order::page;

/// A query with text needs a snapshot with a text index.
pub(super) fn answer(snapshot: &Snapshot, asked: &Prepared) -> Hits {
    let matches = asked.text.zip(snapshot.text.as_ref()).map(|(query, searcher)| {
        let whole_titles = searcher.find(query, TextPart::Title, &query.whole_title);
        Matches::of(query, &ItemCorpus { snapshot, searcher }).with_bonus(&whole_titles, WHOLE_TITLE_BONUS)
    });
    let mut filters = filters(snapshot, asked.query.filters());
    filters.extend(matches.iter().map(|matches| Filter {
        facet: None,
        choices: &[],
        items: Cow::Owned(expand(&matches.documents())),
    }));

    let hits = Matching::new(snapshot, asked.query.filters(), &filters);
    Hits {
        total: hits.total as u64,
        slots: page(snapshot, asked, &hits, matches.as_ref()),
        facets: facet_counts(snapshot, asked, &hits),
    }
}

/// Items are found by their own text, and by the labels of their values.
struct ItemCorpus<'a> {
    snapshot: &'a Snapshot,
    searcher: &'a Searcher,
}

impl Corpus for ItemCorpus<'_> {
    fn probe(&self, query: &TextQuery, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        let values = self.snapshot.values.labels().find(query, TextPart::Title, &probe.pattern);
        let mut found =
            Vec::from(TextPart::ALL.map(|part| (probe.weight(part), self.searcher.find(query, part, &probe.pattern))));
        found
            .push((probe.label_weight(), values.iter().map(|value| &**self.snapshot.facets.items_with(value)).union()));
        found
    }
}

/// The values of `finder`'s facet whose label has its text, in the order of their ranks.
pub(super) fn find_values(values: &Values, finder: &Finder, language: LanguageId) -> Vec<ValueId> {
    let query = values.analyzer.query(&finder.text, language);
    let mut found = Vec::from_iter(Matches::of(&query, &LabelCorpus { values, facet: finder.facet }).documents());
    found.sort_unstable_by_key(|&value| values.ranks[value as usize]);
    found
}

/// The labels of one facet.
struct LabelCorpus<'a> {
    values: &'a Values,
    facet: FacetId,
}

impl Corpus for LabelCorpus<'_> {
    fn probe(&self, query: &TextQuery, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        let found = self.values.labels().find(query, TextPart::Title, &probe.pattern);
        let own = found.iter().filter(|&value| self.values.facet_of(value) == Some(self.facet));
        vec![(probe.label_weight(), own.collect())]
    }
}
