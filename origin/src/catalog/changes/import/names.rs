//! Applying the records that are about values: labels, and listing records.

use std::collections::HashSet;

use facetgate_shared::route::Range;

use super::load::{ImportRun, refused};
use super::update::Update;
use crate::catalog::ChangeError;
use crate::catalog::changes::labels::editable;
use crate::catalog::model::{Label, Record, Value};
use crate::catalog::read::Located;
use crate::decode::Invalid;

impl ImportRun<'_> {
    /// A label record changes only what it gives or has an empty cell for, language by language.
    pub(super) fn load_labels(&mut self) -> Result<(), ChangeError> {
        let mut with_slugs = HashSet::new();
        for Located { record, place, columns, .. } in std::mem::take(&mut self.staged.labels) {
            let Record::Label(label) = record else { continue };
            let mut label = *label;
            // An export gives every slug. It may have the values of a facet that is no longer configured.
            let is_by_hand = label.slug.is_none();
            if is_by_hand {
                self.edit.check_facet(&label.facet, "facet").map_err(|invalid| refused(&place, invalid))?;
            }
            let (id, before) = self.edit.draft.value_of(&label);
            // An export of the first release can have two values that look the same.
            if !is_by_hand && !with_slugs.insert(id) {
                let (mut kept, twin) = (before.clone(), self.edit.draft.labelled(&before, label));
                kept.absorb(twin);
                self.edit.draft.set(id, kept);
                continue;
            }
            let mut edits = std::mem::take(&mut label.edits);
            if !before.slug.is_empty() || before.label.is_some() {
                let covers = |key: &str| columns.as_ref().is_some_and(|columns| columns.covers(key));
                if is_by_hand {
                    label.value.clone_from(&before.text);
                }
                if covers("aliases") && !before.edits.added.contains("aliases") {
                    label.aliases.get_or_insert_default();
                }
                // As it will be stored, since former slugs stay among the aliases whatever the record lists.
                let mut incoming = editable(&self.edit.draft.labelled(&before, label.clone()).to_label());
                let given = editable(&label);
                incoming.retain(|key, _| given.contains_key(key));
                let update = Update { incoming: &incoming, neutral: &[], edits, covers, fallback: &self.edit.fallback };
                let (name, stored) = (format!("{}/{}", before.facet, before.slug), editable(&before.to_label()));
                let mut after;
                (after, edits) = update.apply(&name, &stored, before.edits.clone(), &mut self.report);
                let text = after.shift_remove("label").map(serde_json::from_value).transpose();
                let swatch = after.get("swatch").and_then(|swatch| swatch.as_str()).map(String::from);
                label = Label { label: text.map_err(|error| refused(&place, error))?, swatch, ..label };
            }
            let after = Value { edits, ..self.edit.draft.labelled(&before, label) };
            if after != before {
                self.report.touched = self.report.touched.text(&serde_json::to_string(&before).unwrap_or_default());
                self.edit.draft.set(id, after);
            }
        }
        Ok(())
    }

    /// Runs after the items, whose values a listing record may name.
    pub(super) fn load_landings(&mut self) -> Result<(), ChangeError> {
        for (landing, place) in std::mem::take(&mut self.staged.landings) {
            let vocabulary = &self.edit.draft.vocabulary;
            for (facet, texts) in landing.listing.iter().filter(|_| !landing.is_blank()) {
                self.edit.check_facet(facet, "listing").map_err(|invalid| refused(&place, invalid))?;
                let kind = vocabulary.kind(facet);
                if kind.is_range() {
                    let is_range = matches!(&texts[..], [text] if Range::parse(0, kind, text).is_some());
                    Invalid::unless(is_range, "listing", || format!("give `{facet}` one range, such as \"20..50\""))
                        .map_err(|invalid| refused(&place, invalid))?;
                } else if let Some(text) = texts.iter().find(|text| vocabulary.find(facet, text).is_none()) {
                    self.report.waiting.add(|| format!("{facet}: {text}"));
                }
            }
            let texts = landing.listing.iter().flat_map(|(facet, texts)| texts.iter().map(move |text| (facet, text)));
            let values = Vec::from_iter(texts.filter_map(|(facet, text)| vocabulary.find(facet, text)));
            if self.edit.draft.put_landing(landing) {
                self.report.landings += 1;
                self.edit.writer.touch_listings(&values);
            }
        }
        Ok(())
    }
}
