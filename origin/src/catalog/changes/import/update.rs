//! What one imported record makes of the stored one.

use super::Report;
use crate::catalog::changes::keys::{Keys, merged};
use crate::catalog::model::{Edits, Object};

pub(super) struct Update<'a, C> {
    pub incoming: &'a Object,
    /// The keys for which the record says "none", such as a boost of 0. That counts as giving a value.
    pub neutral: &'a [String],
    /// The edits that the record brings along, if it is from an export.
    pub edits: Edits,
    /// Whether the file speaks of a key. If so, a record that gives it no value clears it.
    pub covers: C,
    pub fallback: &'a str,
}

impl<C: Fn(&str) -> bool> Update<'_, C> {
    /// The new record, and the edits that outlast the import. `name` is how the report names the record.
    pub fn apply(self, name: &str, stored: &Object, mut edits: Edits, report: &mut Report) -> (Object, Edits) {
        let is_neutral = |key: &str| self.neutral.iter().any(|neutral| neutral == key);
        let [old, given] = [stored, self.incoming].map(|record| Keys::of(record, self.fallback));
        edits.follow_plain_texts(stored, self.fallback);
        let is_given = |key: &str| given.has_in_any_spelling(key) || is_neutral(key);
        let stays = |key: &str| !is_given(key) && (edits.added.contains(key) || !(self.covers)(key));
        let after = merged(stored, self.incoming, stays, self.fallback);

        let new = Keys::of(&after, self.fallback);
        for key in old.differences(&new) {
            report.note_change(key);
            if edits.contains(key) {
                report.overwritten.add(|| format!("{key} of {name}"));
            }
        }
        edits.added.retain(|key| !is_given(key));
        edits.changed.retain(|key| !is_given(key) && !(self.covers)(key));
        edits.added.extend(self.edits.added.into_iter().filter(|key| new.has(key)));
        edits.changed.extend(self.edits.changed);
        (after, edits)
    }
}
