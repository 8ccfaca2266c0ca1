//! Every value of every facet, and what else names values: the facets' kinds and the listing records.

use std::collections::{BTreeMap, HashMap};

use facetgate_shared::route::ValueId;
use facetgate_shared::rules::{FacetKind, FacetRule};
use facetgate_shared::slug::fold;

use super::{Landing, Value};

/// By facet: the kind by which the stored items got their values. A facet that is not here is a list.
pub type Kinds = BTreeMap<String, FacetKind>;

#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    kinds: Kinds,
    by_id: Vec<Option<Value>>,
    /// By facet, then by key.
    ids: HashMap<String, HashMap<String, ValueId>>,
    /// Whether two stored values have one key, as they can if an older release or another kind told them apart.
    has_twins: bool,
    /// By the keys of the listing's values.
    landings: BTreeMap<Vec<(String, String)>, Landing>,
}

impl Vocabulary {
    pub fn new(kinds: Kinds) -> Self {
        Self { kinds, ..Self::default() }
    }

    pub fn kinds(&self) -> &Kinds {
        &self.kinds
    }

    pub fn kind(&self, facet: &str) -> FacetKind {
        self.kinds.get(facet).copied().unwrap_or_default()
    }

    /// Whether the stored values suit these facets. A tree's slugs also depend on the other facets' names.
    pub fn suits(&self, facets: &[FacetRule]) -> bool {
        let has_tree = facets.iter().any(|facet| facet.kind == FacetKind::Tree);
        facets
            .iter()
            .all(|facet| self.kind(&facet.name) == facet.kind && (!has_tree || self.kinds.contains_key(&facet.name)))
    }

    pub fn has_twins(&self) -> bool {
        self.has_twins
    }

    pub fn get(&self, id: ValueId) -> Option<&Value> {
        self.by_id.get(id as usize)?.as_ref()
    }

    fn key(&self, facet: &str, text: &str) -> String {
        fold(&Value::text_of(self.kind(facet), text)).into_owned()
    }

    pub fn find(&self, facet: &str, text: &str) -> Option<ValueId> {
        self.ids.get(facet)?.get(&*fold(&Value::text_of(self.kind(facet), text))).copied()
    }

    /// The node above this one.
    pub fn parent_of(&self, value: &Value) -> Option<ValueId> {
        self.find(&value.facet, Value::ancestors_of(Some(&value.text).filter(|_| value.is_node)?).next_back()?)
    }

    pub fn find_slug(&self, facet: &str, slug: &str) -> Option<(ValueId, &Value)> {
        self.iter().find(|(_, value)| value.slug == slug && value.facet == facet)
    }

    pub fn has_facet(&self, facet: &str) -> bool {
        self.ids.get(facet).is_some_and(|values| !values.is_empty()) || self.kinds.contains_key(facet)
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = (ValueId, &Value)> {
        self.by_id.iter().zip(0..).filter_map(|(value, id)| Some((id, value.as_ref()?)))
    }

    /// One more than the highest id, and so the id for a new value.
    pub fn limit(&self) -> ValueId {
        self.by_id.len() as ValueId
    }

    pub fn set(&mut self, id: ValueId, mut value: Value) {
        value.is_node = self.kind(&value.facet) == FacetKind::Tree;
        let key = self.key(&value.facet, &value.text);
        self.has_twins |= *self.ids.entry(value.facet.clone()).or_default().entry(key).or_insert(id) != id;
        self.by_id.resize(self.by_id.len().max(id as usize + 1), None);
        self.by_id[id as usize] = Some(value);
    }

    pub fn remove(&mut self, id: ValueId) {
        if let Some(value) = self.by_id.get_mut(id as usize).and_then(Option::take) {
            let key = self.key(&value.facet, &value.text);
            self.ids.entry(value.facet).or_default().remove(&key);
        }
    }

    pub fn landings(&self) -> impl Iterator<Item = &Landing> {
        self.landings.values()
    }

    /// Replaces the record of the same listing. Says whether that changed anything.
    pub fn put_landing(&mut self, landing: Landing) -> bool {
        let texts = landing.listing.iter().flat_map(|(facet, texts)| texts.iter().map(move |text| (facet, text)));
        let mut key = Vec::from_iter(texts.map(|(facet, text)| (facet.clone(), self.key(facet, text))));
        key.sort_unstable();
        match landing.is_blank() {
            true => self.landings.remove(&key).is_some(),
            false => self.landings.insert(key, landing.clone()).is_none_or(|stored| stored != landing),
        }
    }
}
