//! A record with what it says about other rows, and how cells fill one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use facetgate_shared::slug::{fold, slugify};
use serde_json::Value;

use super::attributes::unpack;
use super::cell::{flag, name_key, split, whole_number};
use super::date::DateReadings;
use super::located::Columns;
use super::mapping::{MappedColumn, Mapping, Role};
use super::number::Author;
use crate::catalog::model::{Item, Record, TextFormat};
use crate::decode::{Invalid, Keywords, Text, language_key};

/// Leaves room in an id for the number that tells repeats apart.
const MADE_ID_BYTES: usize = 200;

pub type Entries = Box<dyn Iterator<Item = Result<Entry>>>;

/// One record of a file, with what the import must know about it beside its content.
pub struct Entry {
    pub line: u64,
    /// Its number in a spreadsheet, if it is from a table.
    pub row: Option<u64>,
    pub record: Record,
    /// `None` for a whole record.
    pub columns: Option<Arc<Columns>>,
    /// Becomes `published` once the file's order of day and month is known.
    pub date: Option<DateReadings>,
    /// Whether the price is a sale price, and the former price the regular one. That holds only if it is lower.
    pub has_sale_price: bool,
    /// What `import.only` says of it, if anything.
    pub listed: Option<bool>,
    pub relations: Relations,
}

/// How a shop's row refers to other rows, so that variants can be folded into their product.
#[derive(Default)]
pub struct Relations {
    /// What a variant may call this row.
    pub names: Vec<String>,
    pub parent: Option<String>,
    /// By id.
    pub children: Vec<String>,
    /// Texts that may be the ids of a set's parts.
    pub parts: Vec<String>,
    pub is_view: bool,
}

impl Entry {
    pub fn new(line: u64, record: Record) -> Self {
        Self {
            line,
            row: None,
            record,
            columns: None,
            date: None,
            has_sale_price: false,
            listed: None,
            relations: Relations::default(),
        }
    }

    pub fn author(&self) -> Author {
        if self.columns.is_none() { Author::Program } else { Author::Person }
    }
}

/// Texts by language; `None` is a column that names none.
type ByLanguage<T> = Vec<(Option<String>, T)>;

#[derive(Default)]
pub struct ItemBuilder {
    pub item: Box<Item>,
    titles: ByLanguage<String>,
    descriptions: ByLanguage<String>,
    keywords: ByLanguage<String>,
    sale_price: Option<String>,
    id_parts: BTreeMap<usize, String>,
    /// The cells of paired columns, each with what pairs it.
    attribute_names: BTreeMap<String, String>,
    attribute_values: Vec<(String, Rc<MappedColumn>, String)>,
    date: Option<DateReadings>,
    listed: Option<bool>,
    relations: Relations,
}

impl ItemBuilder {
    /// Takes a cell that is not empty. `may_split` is false for an element of a list, which is one value already.
    pub fn put_as(
        &mut self,
        mapping: &mut Mapping,
        column: &Rc<MappedColumn>,
        role: &Role,
        text: &str,
        may_split: bool,
    ) -> Result<(), Invalid> {
        let invalid = |problem| Invalid::new(&column.name, problem);
        let values = || {
            let (list, whole) = if may_split { (text, None) } else { ("", Some(Cow::from(text))) };
            split(list, &column.separator).chain(whole)
        };
        match role {
            Role::Own("keywords", language) => {
                self.keywords.extend(values().map(|word| (language.clone(), word.into_owned())));
            }
            Role::Own("image" | "link", _) if column.is_list && may_split => {
                return values().try_for_each(|url| self.put_as(mapping, column, role, &url, false));
            }
            Role::Own("images", _) => self.item.images.extend(values().map(Cow::into_owned)),
            Role::Range(facet) => {
                let list = self.item.facets.entry(facet.clone()).or_default();
                match column.separator.contains([',', '.', ' ']) {
                    true => list.push(text.to_owned()),
                    false => list.extend(values().map(Cow::into_owned)),
                }
            }
            Role::IdPart(position) => drop(self.id_parts.insert(*position, slugify(text))),
            Role::Own(own, language) => self.put_own(own, language, text).map_err(invalid)?,
            Role::Facet(facet) => {
                let list = self.item.facets.entry(facet.clone()).or_default();
                match &column.levels {
                    Some(mark) => values().for_each(|path| list.extend(split(&path, mark).map(Cow::into_owned))),
                    None => list.extend(values().map(Cow::into_owned)),
                }
            }
            Role::Field(name) => match self.item.fields.get_mut(name) {
                Some(Value::String(earlier)) => earlier.extend([", ", text]),
                _ => drop(self.item.fields.insert(name.clone(), text.into())),
            },
            Role::AttributeName(pair) => drop(self.attribute_names.insert(pair.clone(), text.to_owned())),
            Role::AttributeValues(pair) => self.attribute_values.push((pair.clone(), column.clone(), text.to_owned())),
            Role::Packed | Role::Children => {
                for (name, value) in unpack(text).map_err(invalid)? {
                    if *role == Role::Children && name_key(name) == mapping.id_key {
                        self.relations.children.push(value);
                    } else {
                        self.put_attribute(mapping, name, &value, *role == Role::Packed)?;
                    }
                }
            }
            Role::Parts => self.relations.parts.extend(text.split([',', '|']).map(|pair| {
                let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
                if name_key(name) == mapping.id_key { value } else { name }.trim().to_owned()
            })),
            Role::Parent => self.relations.parent = Some(text.to_owned()),
            Role::Key { prefix, first } => {
                self.relations.names.push(format!("{prefix}:{text}"));
                self.relations.names.extend(first.then(|| text.to_owned()));
            }
            Role::View => self.relations.is_view = true,
            Role::Only { wanted, .. } => self.listed = Some(self.listed != Some(false) && fold(text) == **wanted),
        }
        Ok(())
    }

    fn put_own(&mut self, own: &str, language: &Option<String>, text: &str) -> Result<(), String> {
        let item = &mut self.item;
        match own {
            "id" => item.id = text.to_owned(),
            "title" => self.titles.push((language.clone(), text.to_owned())),
            "description" => self.descriptions.push((language.clone(), text.to_owned())),
            "image" => drop(item.image.get_or_insert_with(|| text.to_owned())),
            "link" => drop(item.link.get_or_insert_with(|| text.to_owned())),
            "former_price" => item.former_price = Some(text.to_owned()),
            "sale_price" => self.sale_price = Some(text.to_owned()),
            "published" => self.date = Some(DateReadings::parse(text)?),
            "boost" => item.boost = Some(whole_number(text)?),
            "views" => item.views = Some(whole_number(text)?),
            "uses" => item.uses = Some(whole_number(text)?),
            "withdrawn" => item.withdrawn = Some(flag(text)?),
            _ => return Err(format!("a column cannot fill `{own}`")),
        }
        Ok(())
    }

    /// An attribute is a facet's value or, if `may_show`, a field. It never becomes the id or the title.
    fn put_attribute(&mut self, mapping: &mut Mapping, name: &str, value: &str, may_show: bool) -> Result<(), Invalid> {
        let column = mapping.column(name);
        let applies = |role: &&Role| role.facet().is_some() || (may_show && matches!(role, Role::Field(_)));
        column.roles.iter().filter(applies).try_for_each(|role| self.put_as(mapping, &column, role, value, false))
    }

    pub fn finish(mut self, mapping: &mut Mapping, line: u64) -> Result<Entry, Invalid> {
        let names = std::mem::take(&mut self.attribute_names);
        // An attribute that is named and has no value is an empty cell of its facet.
        for name in names.values() {
            for role in &mapping.column(name).roles {
                if let Some(facet) = role.facet() {
                    self.item.facets.entry(facet.clone()).or_default();
                }
            }
        }
        for (pair, column, text) in std::mem::take(&mut self.attribute_values) {
            let name =
                names.get(&pair).ok_or_else(|| Invalid::new(&column.name, "the attribute has no name; give it one"))?;
            split(&text, &column.separator).try_for_each(|value| self.put_attribute(mapping, name, &value, true))?;
        }
        let Self { mut item, date, listed, relations, .. } = self;
        if item.id.is_empty() && !self.id_parts.is_empty() {
            item.id = made_id(self.id_parts, mapping);
        }
        Invalid::unless(!item.id.is_empty() || relations.parent.is_some(), &mapping.id_key, || {
            "the id is empty; give the row one, or delete it if it holds totals, units or a note".into()
        })?;
        let has_sale_price = self.sale_price.is_some();
        if let Some((facet, sale)) = mapping.price_facet.clone().zip(self.sale_price) {
            item.former_price = item.facets.insert(facet, vec![sale]).and_then(|mut regular| regular.pop());
        }
        let fallback = mapping.languages.first().map_or("en", String::as_str);
        item.title = text(self.titles, fallback);
        item.description = text(self.descriptions, fallback);
        if item.description.is_some() && mapping.import.html_descriptions {
            item.description_format = Some(TextFormat::Html);
        }
        // One column may fill both the image and the further ones.
        item.images.retain(|url| Some(url) != item.image.as_ref());
        item.keywords = keywords(self.keywords, fallback);
        Ok(Entry { date, has_sale_price, listed, relations, ..Entry::new(line, Record::Item(item)) })
    }
}

/// Rows with the same parts are numbered in the order of the file. No slug has `--`, so no other row can have that id.
fn made_id(parts: BTreeMap<usize, String>, mapping: &mut Mapping) -> String {
    let mut id = slugify(&Vec::from_iter(parts.into_values()).join("-"));
    id.truncate(id.floor_char_boundary(MADE_ID_BYTES));
    let count = mapping.made_ids.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
    if *count > 1 || id.is_empty() { format!("{id}--{count}") } else { id }
}

/// Beside translations, the text with no language is the fallback's.
pub fn text(mut all: ByLanguage<String>, fallback: &str) -> Option<Text> {
    if all.iter().all(|(language, _)| language.is_none()) {
        return all.into_iter().next().map(|(_, text)| Text::Plain(text));
    }
    if all.iter().flat_map(|(language, _)| language).any(|tag| language_key(tag) == language_key(fallback)) {
        all.retain(|(language, _)| language.is_some());
    }
    Some(Text::ByLanguage(
        all.into_iter().map(|(tag, text)| (tag.unwrap_or_else(|| fallback.to_owned()), text)).collect(),
    ))
}

fn keywords(all: ByLanguage<String>, fallback: &str) -> Option<Keywords> {
    if all.iter().all(|(language, _)| language.is_none()) {
        return (!all.is_empty()).then(|| Keywords::Plain(all.into_iter().map(|(_, word)| word).collect()));
    }
    let mut by_language = indexmap::IndexMap::<String, Vec<String>>::new();
    for (language, word) in all {
        by_language.entry(language.unwrap_or_else(|| fallback.into())).or_default().push(word);
    }
    Some(Keywords::ByLanguage(by_language))
}
