//! What one column's cells have in common.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use crate::catalog::model::Item;
use crate::catalog::read::cell::{check_computed, flag, name_key, split, whole_number};
use crate::catalog::read::date::DateReadings;
use crate::catalog::read::mapping::split_language;
use crate::config::{DateOrder, Import};

/// Stands between the elements of a JSON list, which need no splitting.
pub const ELEMENT_MARK: &str = "\u{1f}";
const SAMPLE_BYTES: usize = 4 << 20;

/// The keys of the usual names for each field's column, best first.
const NAMES: [(&str, &str); 11] = [
    ("id", "id,sku,item id,product id,uuid,code,ref,reference,key,isbn,ean,gtin,upc,handle,slug,artikelnummer"),
    (
        "title",
        "title,name,product name,product title,item name,product,item,titel,titre,título,titolo,nom,nombre,nome,naam,bezeichnung,название,名称,商品名",
    ),
    ("description", "description,summary,abstract,beschreibung,descripción,descrizione,описание"),
    ("keywords", "keywords"),
    ("image", "image,image url,image link,photo,picture,thumbnail,thumbnail url"),
    ("link", "link,url,product url,permalink"),
    (
        "published",
        "published,published at,date published,publication date,release date,released,date,date added,created,created at,datum",
    ),
    ("boost", "boost"),
    ("views", "views"),
    ("uses", "uses"),
    ("withdrawn", "withdrawn"),
];

pub struct Profile {
    pub name: String,
    pub key: String,
    /// The field that the name suggests, and how well: 0 is the field's own name.
    pub suggests: Option<(&'static str, usize)>,
    /// The name's stem and language, if it is like `title.de`.
    pub translation: Option<(String, String)>,
    /// Whether every cell could fill the suggested field.
    pub fits: bool,
    pub date_order: Option<DateOrder>,
    pub needs_date_order: bool,
    pub filled: usize,
    /// Whether some cell is a JSON object, or a list of them.
    pub is_nested: bool,
    /// Whether the file stores numbers as such, as JSON and workbooks do.
    pub has_typed_numbers: bool,
    /// One that a workbook's format shows.
    pub currency: Option<&'static str>,
    /// Until a cell repeats, or is no possible id.
    hashes: Option<HashSet<u64>>,
    /// How often each of the first cells occurs.
    pub sample: HashMap<String, usize>,
    sample_bytes: usize,
    pub longest: String,
}

impl Profile {
    pub fn new(name: &str) -> Self {
        let key = name_key(name);
        let suggestion = |key: &str| {
            NAMES.iter().find_map(|(field, names)| Some((*field, names.split(',').position(|name| name == key)?)))
        };
        // `name_de` is a translation; `product_id`, `item_no` and `title_alt` are not.
        let translation = split_language(&key).filter(|(stem, tag)| {
            let is_language = key.contains('.')
                || (tag.split('-').next().is_some_and(|code| code.len() == 2) && !["id", "no", "nr"].contains(&&**tag));
            is_language && suggestion(stem).is_some_and(|(field, _)| Import::TRANSLATED.contains(&field))
        });
        Self {
            name: name.to_owned(),
            suggests: suggestion(translation.as_ref().map_or(&key, |(stem, _)| stem)),
            translation: translation.map(|(stem, tag)| (stem.to_owned(), tag)),
            key,
            fits: true,
            date_order: None,
            needs_date_order: false,
            filled: 0,
            is_nested: false,
            has_typed_numbers: false,
            currency: None,
            hashes: Some(HashSet::new()),
            sample: HashMap::new(),
            sample_bytes: 0,
            longest: String::new(),
        }
    }

    /// Takes a cell that is not empty.
    pub fn add(&mut self, text: &str) {
        self.filled += 1;
        // The import will name the cell. It says nothing of the column.
        if check_computed(text).is_err() {
            return;
        }
        self.fits = self.fits && self.check(text);
        let is_id = || Item { id: text.into(), ..Item::default() }.validated().is_ok();
        self.hashes.take_if(|hashes| !(hashes.insert(xxh3_64(text.as_bytes())) && is_id()));
        if text.len() > self.longest.len() {
            text.clone_into(&mut self.longest);
        }
        if self.sample_bytes < SAMPLE_BYTES {
            match self.sample.get_mut(text) {
                Some(count) => *count += 1,
                None => {
                    self.sample.insert(text.to_owned(), 1);
                    self.sample_bytes += text.len() + size_of::<(String, usize)>();
                }
            }
        }
    }

    fn check(&mut self, text: &str) -> bool {
        let Some((field, rank)) = self.suggests else { return false };
        let mut item = Item { id: "id".into(), ..Item::default() };
        match field {
            "image" | "link" if rank > 0 && !text.contains('/') => return false,
            "image" => item.image = Some(text.into()),
            "link" => item.link = Some(text.into()),
            "boost" | "views" | "uses" => {
                let Ok(number) = whole_number(text) else { return false };
                *(if field == "boost" { &mut item.boost } else { &mut item.views }) = Some(number);
            }
            "withdrawn" => return flag(text).is_ok(),
            "published" => {
                let Ok(date) = DateReadings::parse(text) else { return false };
                self.needs_date_order |= date.needs_order() && date.customary_order().is_none();
                return date.settles().is_none_or(|order| *self.date_order.get_or_insert(order) == order);
            }
            _ => return true,
        }
        item.validated().is_ok()
    }

    pub fn identifies(&self, rows: usize) -> bool {
        self.filled == rows && self.hashes.is_some() && !self.is_nested
    }

    pub fn has_word(&self, words: &str) -> bool {
        self.key.split(|c: char| !c.is_alphanumeric()).any(|word| words.split(',').any(|known| known == word))
    }

    /// How often each value occurs in the sample.
    pub fn values(&self, separator: &str) -> HashMap<String, usize> {
        let mut values = HashMap::new();
        for (cell, count) in &self.sample {
            for value in cell.split(ELEMENT_MARK).flat_map(|element| split(element, separator)) {
                *values.entry(value.to_lowercase()).or_default() += count;
            }
        }
        values
    }

    pub fn mean_length(&self) -> usize {
        self.sample.keys().map(|cell| cell.chars().count()).sum::<usize>() / self.sample.len().max(1)
    }

    /// Whether over half of the distinct cells pass `test`.
    pub fn is_mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        self.sample.keys().filter(|cell| test(cell)).count() * 2 > self.sample.len()
    }
}
