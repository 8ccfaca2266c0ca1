//! Proposed settings, and the commented file that holds them.

use std::fmt;

use facetgate_shared::rules::MAX_FACETS;
use facetgate_shared::slug::{fold, is_url_name, is_word_character, slugify};
use indexmap::IndexMap;
use toml::Value;

use crate::catalog::read::cell::name_key;
use crate::config::{DateOrder, RESERVED_FACETS};

const TEMPLATE: &str = include_str!("template.toml");

/// The default is the template as it stands.
#[derive(Default)]
pub struct Proposal {
    pub languages: Vec<String>,
    pub facets: Vec<Facet>,
    /// The keys of `[import]`.
    import: IndexMap<&'static str, Value>,
}

pub struct Facet {
    pub name: String,
    column: String,
    index: bool,
}

impl Proposal {
    pub(super) fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.import.insert(key, value.into());
    }

    /// Sets one entry of a setting that is a table.
    pub(super) fn set_entry(&mut self, key: &'static str, name: &str, text: &str) {
        if let Value::Table(table) = self.import.entry(key).or_insert_with(|| toml::Table::new().into()) {
            table.insert(name.into(), text.into());
        }
    }

    pub(super) fn set_date_order(&mut self, order: DateOrder) {
        self.set("date_order", if order == DateOrder::Dmy { "dmy" } else { "mdy" });
    }

    /// Names it after its column, as far as URLs allow.
    pub(super) fn add_facet(&mut self, column: &str, index: bool) {
        let folded = fold(column.trim());
        let is_plain = is_url_name(&folded) && folded.chars().all(|c| is_word_character(c) || "-_".contains(c));
        let stem = if is_plain { folded.into_owned() } else { slugify(column) };
        self.add_named_facet(if stem.is_empty() { "filter" } else { &stem }, column, index);
    }

    pub(super) fn add_named_facet(&mut self, stem: &str, column: &str, index: bool) {
        let is_free =
            |name: &String| !RESERVED_FACETS.contains(&&**name) && self.facets.iter().all(|facet| facet.name != *name);
        let name = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}"))).find(is_free);
        if let Some(name) = name.filter(|_| self.facets.len() < MAX_FACETS) {
            self.facets.push(Facet { name, column: column.to_owned(), index });
        }
    }

    /// The column that fills `field`, unless it is the one of that name.
    pub fn column(&self, field: &str) -> Option<&str> {
        self.import.get("columns")?.get(field)?.as_str()
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut section = "";
        for line in TEMPLATE.lines() {
            section = if line.starts_with('[') { line } else { section };
            let key = line.strip_prefix("# ").and_then(|line| line.split_once(" = ")).map(|(key, _)| key);
            match (section, key) {
                ("[site]", Some("languages")) if !self.languages.is_empty() => {
                    writeln!(f, "languages = {}  # the first is the fallback", Value::from(self.languages.clone()))?;
                }
                ("[import]", Some(key)) if self.import.contains_key(key) => {}
                _ if line == "[import]" => {
                    self.facets.iter().try_for_each(|facet| writeln!(f, "{facet}"))?;
                    writeln!(f, "{line}")?;
                    self.import.iter().try_for_each(|(key, value)| writeln!(f, "{key} = {value}"))?;
                }
                _ => writeln!(f, "{line}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Facet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "[[facet]]\nname = {}", Value::from(&*self.name))?;
        let words = self.column.replace('_', " ");
        let mut letters = words.chars();
        let label: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        writeln!(f, "label = {}", Value::from(label))?;
        if name_key(&self.column) != name_key(&self.name) {
            writeln!(f, "column = {}", Value::from(&*self.column))?;
        }
        if !self.index {
            writeln!(f, "index = false  # too many values for each to have a page in search engines")?;
        }
        Ok(())
    }
}
