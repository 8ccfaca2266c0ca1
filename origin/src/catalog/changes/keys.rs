//! A record as a set of keys, each of which a change may set, clear or leave alone.
//!
//! A key is what one column of a table fills: `title.de`, `facets.color`, `fields.price`, `image`.

use indexmap::IndexMap;
use serde_json::Value;

use crate::catalog::model::{Edits, Object};
use crate::catalog::read::comparable;
use crate::decode::language_key;

/// The parts of a record that have a key for each language.
pub const TRANSLATED: [&str; 4] = ["title", "description", "keywords", "label"];

/// By key: the name that it has within its part of the record, and its value.
type Members<'a> = IndexMap<String, (&'a str, &'a Value)>;

/// The keys of one part of a record. A text with no language is in the `fallback` language.
fn members<'a>(part: &str, value: &'a Value, fallback: &'a str) -> Members<'a> {
    let is_translated = TRANSLATED.contains(&part);
    let member = |name: &'a str, value: &'a Value| {
        if !is_translated {
            return Some((format!("{part}.{name}"), (name, value)));
        }
        let is_blank =
            value.as_str().is_some_and(|text| text.trim().is_empty()) || value.as_array().is_some_and(Vec::is_empty);
        (!is_blank).then(|| (format!("{part}.{}", language_key(name)), (name, value)))
    };
    match value {
        Value::Object(all) if is_translated || matches!(part, "facets" | "fields") => {
            all.iter().filter_map(|(name, value)| member(name, value)).collect()
        }
        _ if is_translated => member(fallback, value).into_iter().collect(),
        _ => [(part.to_owned(), ("", value))].into(),
    }
}

/// A record's values by key.
pub struct Keys<'a>(Members<'a>);

impl<'a> Keys<'a> {
    pub fn of(record: &'a Object, fallback: &'a str) -> Self {
        Self(record.iter().flat_map(|(part, value)| members(part, value, fallback)).collect())
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// A field may be `Price` in one file and `price` in another.
    pub fn has_in_any_spelling(&self, key: &str) -> bool {
        let is_field = |key: &str| key.starts_with("fields.");
        self.has(key)
            || (is_field(key) && self.0.keys().any(|other| is_field(other) && comparable(other) == comparable(key)))
    }

    /// The keys that were set, changed or cleared on the way to `after`.
    pub fn differences<'k>(&'k self, after: &'k Keys) -> impl Iterator<Item = &'k str> {
        let new = after.0.keys().filter(|key| !self.has(key));
        self.0.keys().filter(|key| self.get(key) != after.get(key)).chain(new).map(String::as_str)
    }
}

/// `incoming`, with those keys of `stored` that it lacks and that `stays` picks.
pub fn merged(stored: &Object, incoming: &Object, stays: impl Fn(&str) -> bool, fallback: &str) -> Object {
    let mut result = incoming.clone();
    for (part, whole) in stored {
        let old = members(part, whole, fallback);
        let given = incoming.get(part).map(|value| members(part, value, fallback)).unwrap_or_default();
        let staying = old.keys().filter(|key| !given.contains_key(*key) && stays(key)).count();
        if staying == 0 {
            continue;
        }
        if staying == old.len() && given.is_empty() {
            result.insert(part.clone(), whole.clone());
            continue;
        }
        // In the stored order, so that two files which each cover some keys do not reorder them by turns.
        let mut all = old;
        all.retain(|key, _| given.contains_key(key) || stays(key));
        all.extend(given);
        result.insert(part.clone(), all.into_values().map(|(name, value)| (name, value.clone())).collect());
    }
    result
}

impl Edits {
    /// Records that an editor made `after` of `before`.
    pub fn note(&mut self, before: &Keys, after: &Keys) {
        for key in before.differences(after) {
            if !before.has(key) {
                self.changed.remove(key);
                self.added.insert(key.to_owned());
            } else if !self.added.contains(key) {
                self.changed.insert(key.to_owned());
            } else if !after.has(key) {
                self.added.remove(key);
            }
        }
    }

    /// A text with no language is in the first one, which may have been another when an editor added it.
    pub fn follow_plain_texts(&mut self, record: &Object, fallback: &str) {
        for part in TRANSLATED.into_iter().filter(|part| record.get(*part).is_some_and(|text| !text.is_object())) {
            let marks = self.added.len();
            self.added.retain(|key| key.split_once('.').is_none_or(|(of, _)| of != part));
            if self.added.len() < marks {
                self.added.insert(format!("{part}.{}", language_key(fallback)));
            }
        }
    }

    /// Drops the edits that a program has undone by replacing the whole record.
    pub fn outlast_replacement(&mut self, before: &Keys, after: &Keys) {
        self.added.retain(|key| after.has(key));
        self.changed.retain(|key| before.get(key) == after.get(key));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::catalog::model::to_object;

    fn merge(stored: Value, incoming: Value, cleared: &[&str]) -> Value {
        merged(&to_object(&stored), &to_object(&incoming), |key| !cleared.contains(&key), "en").into()
    }

    #[test]
    fn a_plain_text_is_the_first_languages_and_a_tag_has_many_spellings() {
        let translated = merge(json!({"title": "Mug"}), json!({"title": {"pt-BR": "Caneca"}}), &[]);
        assert_eq!(translated, json!({"title": {"en": "Mug", "pt-BR": "Caneca"}}));
        assert_eq!(
            merge(translated.clone(), json!({"title": "Cup"}), &[])["title"],
            json!({"en": "Cup", "pt-BR": "Caneca"})
        );
        assert_eq!(
            merge(translated.clone(), json!({"title": {"pt_br": "Copo"}}), &[])["title"],
            json!({"en": "Mug", "pt_br": "Copo"})
        );
        assert_eq!(merge(translated, json!({"title": "Cup"}), &["title.pt-br"])["title"], "Cup");
    }

    #[test]
    fn fields_keep_their_order_when_only_some_are_given() {
        let fields =
            merge(json!({"fields": {"a": 1, "b": 2, "c": 3}}), json!({"fields": {"d": 0, "b": 9}}), &["fields.c"]);
        assert_eq!(fields["fields"].to_string(), r#"{"a":1,"b":9,"d":0}"#);
    }
}
