//! The values of the configured facets: their names in URLs, their labels, and a search over those.

use std::sync::{Arc, OnceLock};

use facetgate_shared::dictionary::{Names, Spelled, ValueNames};
use facetgate_shared::route::{Choice, FacetId, LanguageId, Lexicon, ValueId};
use facetgate_shared::rules::Rules;

use crate::catalog::model::Stamp;
use crate::catalog::model::Vocabulary;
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
    pub analyzer: Arc<Analyzer>,
    pub(super) fingerprint: u64,
    facets: Vec<Option<FacetId>>,
    labels: OnceLock<Searcher>,
}

impl Values {
    pub fn new(stamp: Stamp, vocabulary: Vocabulary, rules: Rules, analyzer: Arc<Analyzer>) -> Self {
        let mut facets = vec![None; vocabulary.limit() as usize];
        let mut configured = Vec::new();
        for (id, value) in vocabulary.iter() {
            facets[id as usize] = rules.facets.iter().position(|facet| facet.name == value.facet);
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
        let mut ranks = vec![0; facets.len()];
        for Choice { facet, value } in names.choices() {
            ranks[value as usize] = by_facet[facet].len() as u32;
            by_facet[facet].push(value);
        }
        Self {
            stamp,
            fingerprint: names.fingerprint(),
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
