//! Every value's label in one language, ready to be copied into a page.

use std::collections::{HashMap, HashSet};

use facetgate_shared::dictionary::Strings;
use facetgate_shared::route::{LanguageId, ValueId};

use super::fragment::push_html;
use crate::catalog::model::Stamp;
use crate::index::snapshot::Values;

pub(super) struct Labels {
    pub stamp: Stamp,
    /// By value.
    pub plain: Strings,
    pub html: Strings,
    /// Values whose label another value of their facet has too.
    ambiguous: HashSet<ValueId>,
}

impl Labels {
    pub fn new(values: &Values, language: LanguageId) -> Self {
        let mut labels = Self {
            stamp: values.stamp,
            plain: Strings::default(),
            html: Strings::default(),
            ambiguous: HashSet::new(),
        };
        let mut first_with = HashMap::new();
        for value in 0..values.vocabulary.limit() {
            let label = values.label(value, language);
            labels.plain.push(|out| out.push_str(label));
            labels.html.push(|out| push_html(out, label));
            if let Some(other) = first_with.insert((values.facet_of(value), label), value) {
                labels.ambiguous.extend([value, other]);
            }
        }
        labels
    }

    pub fn is_ambiguous(&self, value: ValueId) -> bool {
        !self.ambiguous.is_empty() && self.ambiguous.contains(&value)
    }
}
