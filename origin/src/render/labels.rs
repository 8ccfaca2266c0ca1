//! Every value's label in one language, packed together: a page reads a hundred of them.

use std::collections::{HashMap, HashSet};

use facetgate_shared::route::{LanguageId, ValueId};

use crate::snapshot::Values;
use crate::store::Stamp;

pub(super) struct Labels {
    pub stamp: Stamp,
    text: String,
    bounds: Vec<u32>,
    /// Values whose label another value of their facet has too.
    ambiguous: HashSet<ValueId>,
}

impl Labels {
    pub fn new(values: &Values, language: LanguageId) -> Self {
        let mut labels = Self { stamp: values.stamp, text: String::new(), bounds: vec![0], ambiguous: HashSet::new() };
        let mut first_with = HashMap::new();
        for value in 0..values.vocabulary.limit() {
            let label = values.label(value, language);
            labels.text.push_str(label);
            labels.bounds.push(labels.text.len() as u32);
            if let Some(other) = first_with.insert((values.facet_of(value), label), value) {
                labels.ambiguous.extend([value, other]);
            }
        }
        labels
    }

    pub fn get(&self, value: ValueId) -> &str {
        &self.text[self.bounds[value as usize] as usize..self.bounds[value as usize + 1] as usize]
    }

    pub fn is_ambiguous(&self, value: ValueId) -> bool {
        !self.ambiguous.is_empty() && self.ambiguous.contains(&value)
    }
}
