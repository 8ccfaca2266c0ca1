//! A product as any platform describes it, before the configuration says which attributes are facets.

use facetgate_shared::number::Number;
use indexmap::IndexMap;

use crate::catalog::model::{Moment, Value};
use crate::catalog::read::cell::name_key;
use crate::catalog::read::row::Row;

/// The names of the attributes that have a column of their own on some platform.
pub const CATEGORY: &str = "Category";
pub const BRAND: &str = "Brand";
pub const TYPE: &str = "Type";
pub const TAGS: &str = "Tags";
pub const AVAILABILITY: &str = "Availability";
pub const PRICE: &str = "Price";

#[derive(Default)]
pub struct Product {
    pub line: u64,
    pub row: u64,
    pub id: String,
    pub standing: Standing,
    pub title: String,
    pub description: String,
    pub is_html: bool,
    /// The main one first.
    pub images: Vec<String>,
    pub published: Option<Moment>,
    /// With variants, it holds only what they share.
    pub own: Offer,
    pub variants: Vec<Offer>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Standing {
    #[default]
    Listed,
    /// A draft, or hidden from the shop's listings.
    Unlisted,
    /// The file lacks its variants or its parts.
    Incomplete,
    /// The file has only a store view's row for it.
    View,
    /// A variant whose product the file lacks.
    Stray,
}

/// What can be bought: a variant, or a product that has none.
#[derive(Clone, Default)]
pub struct Offer {
    pub sku: String,
    pub price: Option<Number>,
    pub former_price: Option<Number>,
    pub image: Option<String>,
    pub link: Option<String>,
    pub attributes: Attributes,
    /// What else a variant says of itself. It can fill a facet, but is no reason to have one.
    pub details: Attributes,
}

/// Each attribute's name as it was first written, and its values, by the name's key.
#[derive(Clone, Default)]
pub struct Attributes(pub IndexMap<String, (String, Vec<String>)>);

/// Names with the same key are one attribute. Shops often have `Color` on some products and `Colour` on others.
pub fn attribute_key(name: &str) -> String {
    name_key(name).replace("colour", "color")
}

impl Attributes {
    pub fn add(&mut self, name: &str, values: impl IntoIterator<Item = impl Into<String>>) {
        let known = &mut self.0.entry(attribute_key(name)).or_insert_with(|| (name.to_owned(), Vec::new())).1;
        for value in values.into_iter().map(Into::into).filter(|value| !value.is_empty()) {
            if !known.contains(&value) {
                known.push(value);
            }
        }
    }

    /// For a name that the shop's owner chose. An option named `Price` must not pass for the price.
    pub fn add_custom(&mut self, name: &str, values: impl IntoIterator<Item = impl Into<String>>) {
        match [PRICE, AVAILABILITY, CATEGORY].iter().any(|own| own.eq_ignore_ascii_case(name)) {
            true => self.add(&format!("{name} option"), values),
            false => self.add(name, values),
        }
    }

    pub fn get(&self, name: &str) -> &[String] {
        self.0.get(&attribute_key(name)).map_or(&[], |(_, values)| values)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.values().map(|(name, values)| (name.as_str(), &values[..]))
    }
}

impl Product {
    pub(super) fn at(row: &Row, id: impl Into<String>, standing: Standing) -> Self {
        Self { line: row.line, row: row.number, id: id.into(), standing, ..Self::default() }
    }

    /// The product's own copy of what its variants give would make it match what no one variant has.
    pub(super) fn set_variants(&mut self, variants: Vec<Offer>) {
        if !variants.is_empty() {
            let is_varied = |key: &String| variants.iter().any(|variant| variant.attributes.0.contains_key(key));
            self.own.attributes.0.retain(|key, _| !is_varied(key));
            if variants.iter().any(|variant| variant.price.is_some()) {
                (self.own.price, self.own.former_price) = (None, None);
            }
        }
        self.variants = variants;
    }
}

/// A tree's value. A `>` within a name would start a level.
pub(super) fn path(levels: impl Iterator<Item = impl AsRef<str>>) -> String {
    let levels = levels.map(|level| level.as_ref().trim().replace('>', "›")).filter(|level| !level.is_empty());
    Vec::from_iter(levels).join(" > ")
}

/// Whether the values are short enough for a facet.
pub fn are_values(texts: &[String]) -> bool {
    texts.iter().all(|text| text.len() <= Value::MAX_BYTES)
}
