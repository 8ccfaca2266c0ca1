//! The values of the configured facets: their names in URLs, their labels, and a search over those.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use facetgate_shared::dictionary::{Names, Spelled, ValueNames};
use facetgate_shared::route::{Choice, FacetId, LanguageId, Lexicon, Listing, Range, Selection, ValueId};
use facetgate_shared::rules::Rules;

use super::tree::Trees;
use crate::catalog::model::{Facets, Landing, Pin, Stamp, Vocabulary};
use crate::catalog::store::Head;
use crate::decode::Text;
use crate::index::text::{Analyzer, Searcher, TextIndex};

pub struct Values {
    /// The stamp of the last change to any value.
    pub stamp: Stamp,
    pub vocabulary: Vocabulary,
    pub names: Names,
    /// Each facet's values in order of slug.
    pub by_facet: Vec<Vec<ValueId>>,
    /// By value: its position there, which breaks ties between counts.
    pub ranks: Vec<u32>,
    pub trees: Trees,
    pub analyzer: Arc<Analyzer>,
    /// `false` from a change of a facet's kind until the stored values have followed it.
    pub suit_the_rules: bool,
    landings: HashMap<(Selection, Vec<Range>), Landing>,
    pub(super) digest: u64,
    facets: Vec<Option<FacetId>>,
    labels: OnceLock<Searcher>,
}

impl Values {
    pub fn new(stamp: Stamp, vocabulary: Vocabulary, rules: Rules, analyzer: Arc<Analyzer>) -> Self {
        let mut facets = vec![None; vocabulary.limit() as usize];
        let mut configured = Vec::new();
        for (id, value) in vocabulary.iter() {
            facets[id as usize] =
                rules.facets.iter().position(|facet| facet.name == value.facet && !facet.kind.is_range());
            configured.extend(facets[id as usize].map(|facet| (id, facet, &value.slug, value.other_names())));
        }
        let mut by_facet = vec![Vec::new(); rules.facets.len()];
        let names = Names::new(
            rules,
            configured.iter().map(|(id, facet, slug, aliases)| ValueNames { id: *id, facet: *facet, slug, aliases }),
        );
        let names = names.spelled(configured.iter().filter_map(|&(id, facet, slug, ref aliases)| {
            let value = vocabulary.get(id)?;
            let names = [&value.text, slug].into_iter().chain(aliases).map(String::as_str);
            Some(Spelled { id, facet, names: names.chain(value.label.iter().flat_map(Text::versions)).collect() })
        }));
        let landings = vocabulary
            .landings()
            .filter_map(|landing| Some((filters_of(&landing.listing, &names, &vocabulary)?, landing.clone())));
        let landings = HashMap::<_, _>::from_iter(landings);
        let indexable = landings.keys().filter(|(_, ranges)| ranges.is_empty()).map(|(selection, _)| selection.clone());
        let names = names.with_landings(indexable);
        let mut ranks = vec![0; facets.len()];
        for Choice { facet, value } in names.choices() {
            ranks[value as usize] = by_facet[facet].len() as u32;
            by_facet[facet].push(value);
        }
        Self {
            stamp,
            digest: names.digest(),
            trees: Trees::new(&vocabulary, &names, &by_facet),
            suit_the_rules: vocabulary.suits(&names.rules().facets),
            landings,
            vocabulary,
            names,
            by_facet,
            ranks,
            analyzer,
            facets,
            labels: OnceLock::new(),
        }
    }

    /// Only a guard's dictionary has the time: on a served site, an import that changes nothing keeps the ETag.
    pub(super) fn imported_at(&self, head: &Head) -> i64 {
        if self.names.rules().guard.is_some() { head.imported_at } else { 0 }
    }

    /// The record that gives this listing its texts, whatever its search text, sort and page.
    pub fn landing(&self, listing: &Listing) -> Option<&Landing> {
        if self.landings.is_empty() {
            return None;
        }
        self.landings.get(&(listing.selection.clone(), listing.ranges.clone()))
    }

    /// The filters of the listing that `pin` is for; `None` if the site has no such listing.
    pub fn listing_of(&self, pin: &Pin) -> Option<Selection> {
        let (selection, ranges) = filters_of(&pin.facets, &self.names, &self.vocabulary)?;
        ranges.is_empty().then_some(selection)
    }

    /// `None` if the value's facet is not configured.
    pub fn facet_of(&self, value: ValueId) -> Option<FacetId> {
        *self.facets.get(value as usize)?
    }

    /// How a search server's index names the value. Such a server breaks ties between counts by comparing terms, so
    /// these must sort as [`Values::ranks`] does, and no id would.
    pub fn term(&self, value: ValueId) -> &str {
        self.names.slug(value)
    }

    pub fn with_term(&self, facet: FacetId, term: &str) -> Option<ValueId> {
        self.names.value(facet, term)
    }

    pub fn label(&self, value: ValueId, language: LanguageId) -> &str {
        let languages = &self.names.rules().languages;
        self.vocabulary.get(value).map_or("", |value| value.label_in(&languages[language], &languages[0]))
    }

    pub fn has_label_index(&self) -> bool {
        self.labels.get().is_some()
    }

    /// Labels have an index of their own, so that editing one reindexes no item. The first call builds it.
    pub fn labels(&self) -> &Searcher {
        let build = || {
            let mut index = TextIndex::new(&self.analyzer)?;
            for (id, value) in self.vocabulary.iter().filter(|(id, _)| self.facet_of(*id).is_some()) {
                index.put(id, &self.analyzer.value(value))?;
            }
            index.commit()
        };
        self.labels.get_or_init(|| build().expect("an index in memory has no I/O to fail"))
    }
}

/// The filters that a record names by their texts; `None` if the site lacks one of them.
fn filters_of(facets: &Facets, names: &Names, vocabulary: &Vocabulary) -> Option<(Selection, Vec<Range>)> {
    let (mut choices, mut ranges) = (Vec::new(), Vec::new());
    for (name, texts) in facets {
        let facet = names.facet(name)?;
        let kind = names.rules().facets[facet].kind;
        for text in texts {
            match kind.is_range() {
                true => ranges.push(Range::parse(facet, kind, text)?),
                false => choices.push(Choice { facet, value: vocabulary.find(name, text)? }),
            }
        }
    }
    ranges.sort_unstable();
    Some((Selection::new(choices), ranges))
}
