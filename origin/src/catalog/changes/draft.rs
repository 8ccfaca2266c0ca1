//! The values that an edit adds or changes.

use std::collections::BTreeSet;

use facetgate_shared::route::ValueId;
use facetgate_shared::rules::FacetKind;
use facetgate_shared::slug::slugify;
use indexmap::IndexSet;

use crate::catalog::model::{Label, Landing, Revision, Value, Vocabulary};

/// The vocabulary during one edit. New values get their slugs at the end, so that a label record
/// has the same effect wherever it stands in a file.
pub(super) struct Draft {
    pub vocabulary: Vocabulary,
    pub changed: BTreeSet<ValueId>,
    /// Whether the kinds or the listing records are to be stored again.
    pub has_other_changes: bool,
    pub is_settled: bool,
    /// Values from this id on are new, so no link has their slugs yet.
    pub first_new: ValueId,
    pub revision: Revision,
}

impl Draft {
    pub fn new(vocabulary: Vocabulary, revision: Revision) -> Self {
        let (changed, first_new) = (BTreeSet::new(), vocabulary.limit());
        Self { vocabulary, changed, has_other_changes: false, is_settled: true, first_new, revision }
    }

    /// The id of the value with this text, which is added if it is new.
    pub fn id_of(&mut self, facet: &str, text: &str) -> ValueId {
        let mut last = 0;
        self.with_ids_of(facet, text, |id| last = id);
        last
    }

    /// Calls `take` with the id of each node above this value, and then with its own. Adds those that are new.
    pub fn with_ids_of(&mut self, facet: &str, text: &str, mut take: impl FnMut(ValueId)) {
        let kind = self.vocabulary.kind(facet);
        let text = Value::text_of(kind, text);
        if kind == FacetKind::Tree {
            Value::ancestors_of(&text).for_each(|above| take(self.find_or_add(facet, above)));
        }
        take(self.find_or_add(facet, &text));
    }

    fn find_or_add(&mut self, facet: &str, text: &str) -> ValueId {
        self.vocabulary.find(facet, text).unwrap_or_else(|| {
            let id = self.vocabulary.limit();
            self.set(id, Value { facet: facet.to_owned(), text: text.to_owned(), ..Value::default() });
            id
        })
    }

    /// The value that `label` is for, which is added if it is new.
    pub fn value_of(&mut self, label: &Label) -> (ValueId, Value) {
        let id = self.id_of(&label.facet, &label.value);
        (id, self.vocabulary.get(id).cloned().unwrap_or_default())
    }

    /// `value` with the label's text. It keeps its slug and its aliases where `label` has none.
    pub fn labelled(&self, value: &Value, label: Label) -> Value {
        let label = suited(label, value, self.vocabulary.kind(&value.facet));
        let (mut value, mut former_slugs) = (value.clone(), label.former_slugs);
        // An export leaves this one unsaid.
        if value.slug.is_empty() && former_slugs.is_empty() && label.slug.is_some() {
            let natural = slugify(&label.value);
            former_slugs.extend(label.aliases.iter().flatten().find(|alias| **alias == natural).cloned());
        }
        if let Some(slug) = label.slug.filter(|slug| *slug != value.slug) {
            let former = std::mem::replace(&mut value.slug, slug);
            if !former.is_empty() {
                former_slugs.push(former);
                value.renamed = self.revision;
            }
        }
        let all: IndexSet<String> = value.former_slugs.drain(..).chain(former_slugs).collect();
        value.former_slugs = all.into_iter().filter(|former| *former != value.slug).collect();
        if let Some(aliases) = label.aliases.filter(|aliases| *aliases != value.other_names()) {
            value.aliases = aliases;
        }
        Value { text: label.value, label: label.label, swatch: label.swatch, ..value }
    }

    /// Says whether that changed anything.
    pub fn put_landing(&mut self, landing: Landing) -> bool {
        let changed = self.vocabulary.put_landing(landing);
        self.has_other_changes |= changed;
        changed
    }

    pub fn set(&mut self, id: ValueId, value: Value) {
        if self.vocabulary.get(id) != Some(&value) {
            self.vocabulary.set(id, value);
            self.changed.insert(id);
            self.is_settled = false;
        }
    }
}

/// `label` with its text and names in the form that a value of this kind has.
fn suited(mut label: Label, value: &Value, kind: FacetKind) -> Label {
    label.value = Value::text_of(kind, &label.value).into_owned();
    if kind != FacetKind::Tree {
        let names = label.slug.iter_mut().chain(label.aliases.iter_mut().flatten()).chain(&mut label.former_slugs);
        names.filter(|name| name.contains('/')).for_each(|name| *name = slugify(name));
    } else if let Some(flat) = label.slug.take_if(|slug| value.depth() > 0 && *slug == slugify(&label.value)) {
        // The record is from when the facet was a list.
        label.former_slugs.push(flat);
    } else if let Some(slug) = label.slug.as_mut().filter(|_| !value.slug.is_empty()) {
        *slug = [split_slug(&value.slug).0, split_slug(slug).1].concat();
    }
    label
}

/// A node's slug up to and with its last slash, and the rest.
pub(super) fn split_slug(slug: &str) -> (&str, &str) {
    slug.split_at(slug.rfind('/').map_or(0, |at| at + 1))
}

impl Value {
    /// Takes over what `twin` has and this value lacks. The twin's URLs then lead here.
    pub(super) fn absorb(&mut self, twin: Value) {
        let names =
            twin.other_names().into_iter().chain([twin.slug]).filter(|name| !name.is_empty() && *name != self.slug);
        let all: IndexSet<String> = self.former_slugs.drain(..).chain(names).collect();
        self.former_slugs = all.into_iter().collect();
        (self.label, self.swatch) = (self.label.take().or(twin.label), self.swatch.take().or(twin.swatch));
    }
}
