//! One reading of a file, with no configuration to go by.

use anyhow::{Context, Result, ensure};
use facetgate_shared::slug::fold;
use indexmap::IndexMap;
use serde_json::Value;

use super::profile::{ELEMENT_MARK, Profile};
use crate::catalog::model::{Label, Removed};
use crate::catalog::read::Input;
use crate::catalog::read::input::{FileFormat, Layout};
use crate::catalog::read::json::Objects;
use crate::catalog::read::objects::{NESTED, cell};
use crate::catalog::read::table::Table;
use crate::config::Import;
use crate::decode::language_key;

/// More keys, facets or languages than this are not looked at.
const MAX_NAMES: usize = 1000;

#[derive(Default)]
pub struct Survey {
    pub is_json: bool,
    pub rows: usize,
    pub columns: IndexMap<String, Profile>,
    /// What records in our own format have under `facets`.
    pub facets: IndexMap<String, Profile>,
    /// How many JSON texts each language has.
    pub languages: IndexMap<String, usize>,
    pub has_plain_titles: bool,
}

impl Survey {
    pub fn of(input: &Input, import: &Import) -> Result<Self> {
        let mut survey = Self::default();
        match input.format()? {
            FileFormat::Json => survey.read_objects(input)?,
            FileFormat::Table(layout) => survey.read_table(input, layout, import)?,
        }
        ensure!(
            !survey.columns.is_empty() || !survey.facets.is_empty(),
            "{} is empty; name a file that has items, or leave out --from",
            input.name
        );
        Ok(survey)
    }

    pub fn column(&self, key: &str) -> Option<&Profile> {
        self.columns.values().find(|column| column.key == key)
    }

    fn read_table(&mut self, input: &Input, layout: Layout, import: &Import) -> Result<()> {
        let landmarks = ["id".into(), "sku".into()].into();
        let Some(table) = Table::open(input, layout, import, &landmarks)? else {
            return Ok(());
        };
        let mut columns: Vec<_> = table.names.iter().map(|name| Profile::new(name)).collect();
        for row in table.rows {
            self.rows += 1;
            columns
                .iter_mut()
                .zip(row?.cells())
                .filter(|(_, text)| !text.is_empty())
                .for_each(|(column, text)| column.add(text));
        }
        self.columns = table.names.into_iter().zip(columns).collect();
        Ok(())
    }

    fn read_objects(&mut self, input: &Input) -> Result<()> {
        self.is_json = true;
        let mut objects = Objects::open(input)?;
        while objects.advance()? {
            let object = objects.parse().with_context(|| objects.place().to_string())?;
            if Removed::matches(&object) {
                continue;
            }
            if Label::matches(&object) {
                add(&mut self.facets, &fold(object["facet"].as_str().unwrap_or_default().trim()), &Value::Null);
                object.get("label").into_iter().for_each(|label| self.count_languages(label));
                continue;
            }
            self.rows += 1;
            for (name, json) in object.get("facets").and_then(Value::as_object).into_iter().flatten() {
                add(&mut self.facets, &fold(name.trim()), json);
            }
            for (key, json) in object.iter().filter(|(key, _)| !NESTED.contains(&key.as_str())) {
                let field =
                    add(&mut self.columns, key, json).and_then(|column| column.suggests).map(|(field, _)| field);
                self.has_plain_titles |= field == Some("title") && json.is_string();
                if field.is_some_and(|field| Import::TRANSLATED.contains(&field)) {
                    self.count_languages(json);
                }
            }
        }
        Ok(())
    }

    fn count_languages(&mut self, text: &Value) {
        for tag in text.as_object().into_iter().flat_map(|translations| translations.keys()) {
            if self.languages.len() < MAX_NAMES {
                *self.languages.entry(language_key(tag)).or_default() += 1;
            }
        }
    }
}

fn add<'a>(profiles: &'a mut IndexMap<String, Profile>, name: &str, json: &Value) -> Option<&'a Profile> {
    if !profiles.contains_key(name) && profiles.len() < MAX_NAMES {
        profiles.insert(name.to_owned(), Profile::new(name));
    }
    let profile = profiles.get_mut(name)?;
    let elements = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    profile.is_nested |= elements.iter().any(|element| element.is_object() || element.is_array());
    let field = profile.suggests.map_or("", |(field, _)| field);
    profile.fits &= match json {
        Value::Object(_) => Import::TRANSLATED.contains(&field),
        Value::Array(_) => !profile.is_nested && ["keywords", "image", "link"].contains(&field),
        _ => true,
    };
    let text = elements.iter().filter_map(cell).collect::<Vec<_>>().join(ELEMENT_MARK);
    if !text.is_empty() {
        profile.add(&text);
    }
    Some(profile)
}
