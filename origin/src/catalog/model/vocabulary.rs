//! Every value of every facet.

use std::collections::HashMap;

use facetgate_shared::route::ValueId;
use facetgate_shared::slug::{fold, slugify};
use serde::{Deserialize, Serialize};

use super::{Edits, Label, Revision};
use crate::decode::{Invalid, Text};

/// A value as it is stored. It outlives its last item, so that it keeps its slug.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value {
    pub facet: String,
    pub text: String,
    pub slug: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Kept apart from the aliases, so that a record which lists its own does not break old links.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_slugs: Vec<String>,
    /// The revision in which the slug last changed.
    #[serde(default)]
    pub renamed: Revision,
    #[serde(default, skip_serializing_if = "Edits::is_empty")]
    pub edits: Edits,
}

impl Value {
    pub const MAX_BYTES: usize = 1000;

    /// Texts with the same key are one value.
    pub fn key_of(text: &str) -> String {
        fold(text.trim()).into_owned()
    }

    pub(super) fn check_text(text: &str, key: &str) -> Result<(), Invalid> {
        Invalid::unless(!text.is_empty(), key, || "it is empty; write the value as items have it".into())?;
        Invalid::unless(text.len() <= Self::MAX_BYTES, key, || {
            format!("a value is over {} bytes; shorten it", Self::MAX_BYTES)
        })
    }

    /// A label given for some languages only leaves the others with the value itself.
    pub fn label_in(&self, language: &str, fallback: &str) -> &str {
        let written_in = |language| self.label.as_ref()?.written_in(language, fallback);
        written_in(language).or_else(|| written_in(fallback)).unwrap_or(&self.text)
    }

    /// Every name that redirects to the slug.
    pub fn other_names(&self) -> Vec<String> {
        let former = self.former_slugs.iter().filter(|slug| !self.aliases.contains(slug));
        self.aliases.iter().chain(former).filter(|name| **name != self.slug).cloned().collect()
    }

    pub fn to_label(&self) -> Label {
        Label {
            facet: self.facet.clone(),
            value: self.text.clone(),
            slug: Some(self.slug.clone()),
            label: self.label.clone(),
            aliases: Some(self.other_names()).filter(|names| !names.is_empty()),
            ..Label::default()
        }
    }

    /// With all that a restore needs. It takes the slug made from the text as a former one without being told.
    pub fn to_exported_label(&self) -> Label {
        let is_evident = self.former_slugs == [slugify(&self.text)];
        let former_slugs = if is_evident { Vec::new() } else { self.former_slugs.clone() };
        Label { former_slugs, edits: self.edits.clone(), ..self.to_label() }
    }

    /// The aliases that count toward [`Label::MAX_ALIASES`].
    pub fn chosen_aliases(&self) -> usize {
        self.aliases.iter().filter(|alias| !self.former_slugs.contains(alias)).count()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    by_id: Vec<Option<Value>>,
    /// By facet, then by key.
    ids: HashMap<String, HashMap<String, ValueId>>,
}

impl Vocabulary {
    pub fn get(&self, id: ValueId) -> Option<&Value> {
        self.by_id.get(id as usize)?.as_ref()
    }

    pub fn find(&self, facet: &str, text: &str) -> Option<ValueId> {
        self.ids.get(facet)?.get(&*fold(text.trim())).copied()
    }

    pub fn find_slug(&self, facet: &str, slug: &str) -> Option<(ValueId, &Value)> {
        self.iter().find(|(_, value)| value.slug == slug && value.facet == facet)
    }

    pub fn has_facet(&self, facet: &str) -> bool {
        self.ids.get(facet).is_some_and(|values| !values.is_empty())
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = (ValueId, &Value)> {
        self.by_id.iter().zip(0..).filter_map(|(value, id)| Some((id, value.as_ref()?)))
    }

    /// One more than the highest id, and so the id for a new value.
    pub fn limit(&self) -> ValueId {
        self.by_id.len() as ValueId
    }

    pub fn set(&mut self, id: ValueId, value: Value) {
        self.ids.entry(value.facet.clone()).or_default().insert(Value::key_of(&value.text), id);
        self.by_id.resize(self.by_id.len().max(id as usize + 1), None);
        self.by_id[id as usize] = Some(value);
    }

    pub fn remove(&mut self, id: ValueId) {
        if let Some(value) = self.by_id.get_mut(id as usize).and_then(Option::take) {
            self.ids.entry(value.facet).or_default().remove(&Value::key_of(&value.text));
        }
    }
}
