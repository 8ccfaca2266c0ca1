//! Entries from a table of items, or of labels.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::cell::{name_key, split};
use super::entry::{Entries, Entry, ItemBuilder, text};
use super::input::{Input, Layout};
use super::located::Columns;
use super::mapping::{Mapping, Role, split_language};
use super::row::Row;
use super::table::Table;
use crate::catalog::model::{Label, Record};
use crate::config::Config;
use crate::decode::{Invalid, language_key};

type RowReader = Box<dyn FnMut(&Row) -> Result<Entry, Invalid>>;

pub fn entries(input: &Input, layout: Layout, config: &Config) -> Result<Entries> {
    let id = name_key(config.import.columns.get("id").map_or("id", String::as_str));
    let Some(table) = Table::open(input, layout, &config.import, &[id.clone()].into())? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let keys: Vec<_> = table.names.iter().map(|name| name_key(name)).collect();
    let has = |key: &str| keys.iter().any(|other| other == key);
    let reader = if has("facet") && has("value") && !has(&id) { labels(keys, config) } else { items(&table, config) };
    let mut read = reader.with_context(|| input.place(table.header_line).to_string())?;
    let input = input.clone();
    Ok(Box::new(table.rows.map(move |row| {
        let row = row?;
        read(&row).with_context(|| input.place(row.line).to_string())
    })))
}

fn items(table: &Table, config: &Config) -> Result<RowReader> {
    let (mut mapping, mut covered) = Mapping::for_header(config, &table.names)?;
    let mut columns = Vec::new();
    for (name, written) in table.names.iter().zip(&table.written_names) {
        // Two columns of one name fill one list, but cannot both be the title.
        let column = mapping.column(written);
        let is_single = |role: &Role| matches!(role, Role::Own(own, _) if *own != "keywords");
        ensure!(
            name == written || !column.roles.iter().any(is_single),
            "two columns are named `{written}`; rename one"
        );
        columns.push(if column.is_mapped { column } else { mapping.column(name) });
    }
    columns.iter().flat_map(|column| &column.roles).for_each(|role| mapping.cover(role, &mut covered));
    let (variants, has) = (&config.import.variants, |role| columns.iter().any(|column| column.roles.contains(&role)));
    if (variants.parent.is_some() && !has(Role::Parent)) || (variants.children.is_some() && !has(Role::Children)) {
        covered.has_attributes = false;
    }
    let covered = Arc::new(covered);
    Ok(Box::new(move |row| {
        let mut builder = ItemBuilder::default();
        for (column, text) in columns.iter().zip(row.cells()).filter(|(_, text)| !text.is_empty()) {
            builder.put(&mut mapping, column, text)?;
        }
        Ok(Entry { columns: Some(covered.clone()), ..builder.finish(&mut mapping, row.line)? })
    }))
}

fn labels(keys: Vec<String>, config: &Config) -> Result<RowReader> {
    let mut columns = Vec::new();
    for key in keys {
        columns.push(match split_language(&key) {
            Some(("label", tag)) => ("label".into(), Some(tag)),
            _ if ["facet", "value", "slug", "label", "aliases"].contains(&&*key) => (key, None),
            _ => bail!("a table of labels has no column `{key}`; use facet, value, slug, label, label.de and aliases"),
        });
    }
    let (separator, fallback) =
        (config.import.separator.clone(), config.site.languages.first().cloned().unwrap_or_default());
    let mut covered = Columns::default();
    for (_, language) in columns.iter().filter(|(key, _)| key == "label") {
        covered.add(&format!("label.{}", language_key(language.as_ref().unwrap_or(&fallback))));
    }
    if columns.iter().any(|(key, _)| key == "aliases") {
        covered.add("aliases");
    }
    let covered = Arc::new(covered);
    Ok(Box::new(move |row| {
        let (mut label, mut texts) = (Label::default(), Vec::new());
        for ((key, language), cell) in columns.iter().zip(row.cells()).filter(|(_, cell)| !cell.is_empty()) {
            match key.as_str() {
                "facet" => label.facet = cell.to_owned(),
                "value" => label.value = cell.to_owned(),
                "slug" => label.slug = Some(cell.to_owned()),
                "aliases" => label.aliases = Some(split(cell, &separator).map(Cow::into_owned).collect()),
                _ => texts.push((language.clone(), cell.to_owned())),
            }
        }
        label.label = text(texts, &fallback);
        Ok(Entry { columns: Some(covered.clone()), ..Entry::new(row.line, Record::Label(label.into())) })
    }))
}
