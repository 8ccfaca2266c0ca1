//! Bringing the stored values in line with the configured kinds of facet.
//!
//! An item's record holds texts, and the kind decides which values those give: a node and all above it, one value of a
//! list, or none in a range. So a facet can change its kind with no new import.

use facetgate_shared::rules::{FacetKind, FacetRule};

use super::draft::Draft;
use super::edit::Edit;
use super::{Change, ChangeError};
use crate::catalog::model::{Kinds, Value, Vocabulary};
use crate::catalog::store::ItemRow;

const BATCH: usize = 1024;

/// Also merges values that look the same. It changes nothing where the database suits the configuration.
pub struct AdoptKinds;

impl Vocabulary {
    pub fn needs_adoption(&self, facets: &[FacetRule]) -> bool {
        self.has_twins() || !self.suits(facets)
    }

    /// A facet that is no longer configured keeps its kind, and so its slugs.
    pub(super) fn kinds_with(&self, facets: &[FacetRule]) -> Kinds {
        let configured = facets.iter().filter(|_| !self.suits(facets)).map(|facet| (facet.name.clone(), facet.kind));
        self.kinds().clone().into_iter().chain(configured).collect()
    }
}

impl Change for AdoptKinds {
    type Outcome = ();

    async fn stage(self, edit: &mut Edit) -> Result<(), ChangeError> {
        let facets = edit.config.rules().facets;
        if !edit.draft.vocabulary.needs_adoption(&facets) {
            return Ok(());
        }
        let fresh = Draft::new(Vocabulary::new(edit.draft.vocabulary.kinds_with(&facets)), edit.writer.revision());
        let old = std::mem::replace(&mut edit.draft, fresh).vocabulary;
        (edit.draft.first_new, edit.draft.is_settled, edit.draft.has_other_changes) = (old.limit(), false, true);
        old.landings().for_each(|landing| _ = edit.draft.put_landing(landing.clone()));
        for (id, stored) in old.iter() {
            let value = converted(stored, &edit.draft);
            let vocabulary = &edit.draft.vocabulary;
            match vocabulary
                .find(&value.facet, &value.text)
                .and_then(|first| Some((first, vocabulary.get(first)?.clone())))
            {
                Some((first, mut kept)) => {
                    kept.absorb(value);
                    edit.draft.set(first, kept);
                    edit.writer.delete_value(id).await?;
                }
                None if value == *stored => edit.draft.vocabulary.set(id, value),
                None => edit.draft.set(id, value),
            }
        }
        // A node may have been stored with none above it.
        let nodes = edit.draft.vocabulary.iter().filter(|(_, value)| value.depth() > 0);
        for (facet, text) in Vec::from_iter(nodes.map(|(_, value)| (value.facet.clone(), value.text.clone()))) {
            edit.draft.id_of(&facet, &text);
        }

        let mut from = 0;
        loop {
            let rows = edit.writer.items_from(from, BATCH).await?;
            let Some(last) = rows.last() else { return Ok(()) };
            from = last.slot + 1;
            let mut changed = Vec::new();
            for row in rows {
                let values = edit.value_ids(&row.item()?.all_facets());
                // A new value can have taken a merged one's id.
                if values != row.values || values.iter().any(|value| edit.draft.changed.contains(value)) {
                    let (revision, stamp) = (edit.writer.revision(), edit.writer.stamp);
                    changed.push(ItemRow { values, revision, stamp, ..row });
                }
            }
            edit.writer.put_items(&changed).await?;
        }
    }
}

/// Where a value becomes a node below another, or stops being one, its slug is made anew and the old one redirects.
fn converted(stored: &Value, draft: &Draft) -> Value {
    let kind = draft.vocabulary.kind(&stored.facet);
    let is_node = kind == FacetKind::Tree;
    if is_node == stored.is_node {
        return stored.clone();
    }
    let mut value = Value { text: Value::text_of(kind, &stored.text).into_owned(), is_node, ..stored.clone() };
    if value.depth() != stored.depth() {
        let former = std::mem::take(&mut value.slug);
        value.former_slugs.extend(is_node.then_some(former));
        value.renamed = draft.revision;
    }
    value
}
