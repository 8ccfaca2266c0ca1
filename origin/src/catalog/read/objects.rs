//! Entries from JSON: records in our own format, or flat objects whose keys are read like columns.

use std::rc::Rc;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use serde_json::{Map, Value};

use super::cell::trim;
use super::date::Written;
use super::entry::{Builder, Entries, Entry};
use super::json::Objects;
use super::mapping::{Column, Mapping, Role};
use super::source::Source;
use crate::config::{Config, Import};
use crate::model::{Invalid, Item, Record, from_json};

/// The parts of a record that no single column can hold.
pub const NESTED: [&str; 4] = ["facets", "fields", "boost_period", "pins"];

pub fn entries(source: &Source, config: &Config, progress: &ProgressBar) -> Result<Entries> {
    let mut reader =
        Reader { objects: Objects::open(source, progress)?, mapping: Mapping::new(config), is_flat: false };
    Ok(Box::new(std::iter::from_fn(move || match reader.objects.advance() {
        Ok(found) => found.then(|| reader.entry().with_context(|| reader.objects.place().to_string())),
        Err(error) => Some(Err(error)),
    })))
}

pub fn is_own_key(key: &str) -> bool {
    Import::FIELDS.contains(&key) || NESTED.contains(&key)
}

pub fn is_label(object: &Map<String, Value>) -> bool {
    object.contains_key("facet") && !object.contains_key("id")
}

struct Reader {
    objects: Objects,
    mapping: Mapping,
    /// Whether an object so far had a foreign key that the configuration maps.
    is_flat: bool,
}

impl Reader {
    fn entry(&mut self) -> Result<Entry> {
        let line = self.objects.line;
        if !self.is_flat
            && let Ok(item) = serde_json::from_slice(self.objects.bytes())
        {
            return Ok(Entry::new(line, Record::Item(item)));
        }
        let mut object = self.objects.parse()?;
        if is_label(&object) {
            return Ok(Entry::new(line, Record::from_json(object.into())?));
        }
        self.is_flat = self.is_flat || object.keys().any(|key| !is_own_key(key) && self.mapping.column(key).is_mapped);
        let has_nested = object.get("facets").is_some_and(Value::is_object);
        let stray = object.keys().find(|key| !is_own_key(key) && !self.mapping.column(key).is_mapped);
        if let Some(key) = stray.filter(|_| has_nested || !self.is_flat) {
            let problem = format!(
                "unknown field; use one of {}, {}, or map the key in `import.columns` or `import.fields`",
                Import::FIELDS.join(", "),
                NESTED.join(", ")
            );
            return Err(Invalid::new(key, problem).into());
        }
        if self.is_flat {
            return Ok(self.flat(object, line)?);
        }
        let date = object.shift_remove("published").as_ref().and_then(cell).map(|text| Written::parse(&text));
        let date = date.transpose().map_err(|problem| Invalid::new("published", problem))?;
        Ok(Entry { date, ..Entry::new(line, Record::from_json(object.into())?) })
    }

    fn flat(&mut self, mut object: Map<String, Value>, line: u64) -> Result<Entry, Invalid> {
        let mut builder = Builder::default();
        let mut nested: Map<_, _> = NESTED.into_iter().filter_map(|key| object.shift_remove_entry(key)).collect();
        if !nested.is_empty() {
            nested.insert("id".into(), "".into());
            *builder.item = from_json::<Item>(nested.into())?;
        }
        for (key, json) in object.iter().filter(|(_, json)| !json.is_null()) {
            let column = self.mapping.column(key);
            for role in &column.roles {
                self.put(&mut builder, &column, role, json, true)?;
            }
        }
        builder.finish(&mut self.mapping, line)
    }

    fn put(
        &mut self,
        builder: &mut Builder,
        column: &Rc<Column>,
        role: &Role,
        json: &Value,
        may_split: bool,
    ) -> Result<(), Invalid> {
        match (role, json) {
            (Role::Field(name), _) => drop(builder.item.fields.insert(name.clone(), json.clone())),
            (Role::Own(own, None), Value::Object(translations)) if Import::TRANSLATED.contains(own) => {
                for (tag, json) in translations {
                    self.put(builder, column, &Role::Own(own, Some(tag.clone())), json, may_split)?;
                }
            }
            (Role::Facet(_) | Role::Own("keywords" | "image" | "link", _), Value::Array(entries)) => {
                entries.iter().try_for_each(|json| self.put(builder, column, role, json, false))?;
            }
            (_, Value::Array(_) | Value::Object(_)) => {
                return Err(Invalid::new(&column.name, "expected a string or a number; map another key"));
            }
            _ => {
                if let Some(text) = cell(json) {
                    builder.put_as(&mut self.mapping, column, role, &text, may_split)?;
                }
            }
        }
        Ok(())
    }
}

/// The value as a table's cell would hold it, unless that is empty.
pub fn cell(json: &Value) -> Option<String> {
    match json {
        Value::Null => None,
        Value::String(text) => Some(trim(text).to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}
