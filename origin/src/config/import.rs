//! `[import]`: how a table's columns become records.

use std::collections::BTreeMap;

use encoding_rs::Encoding;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::decode::{Invalid, Text, list};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    /// The platform whose exports are read by its own rules.
    pub shop: Option<Shop>,
    /// The shop's own address, for links to its products and for images that an export names by path.
    pub shop_url: Option<String>,
    /// The column for each field whose column has another name; `""` for none.
    #[serde(deserialize_with = "columns")]
    pub columns: BTreeMap<String, String>,
    /// For a table with no ids: the columns whose cells make one.
    #[serde(deserialize_with = "list")]
    pub id_from: Vec<String>,
    /// Whether a column's descriptions are HTML.
    pub html_descriptions: bool,
    /// Between the values in a cell.
    pub separator: String,
    /// By column, where it differs from `separator`.
    pub separators: BTreeMap<String, String>,
    /// By column, what stands between the levels of a path. Each level becomes a value.
    pub levels: BTreeMap<String, String>,
    /// The columns that go to `fields`. Without it, all that have no other use.
    pub fields: Option<Vec<String>>,
    /// By column, the text that it must have, unless it is empty, for the item to be imported.
    pub only: BTreeMap<String, String>,
    /// Of a table with no byte order mark. UTF-8 is `None`.
    #[serde(deserialize_with = "encoding")]
    pub encoding: Option<&'static Encoding>,
    /// Between the cells of a row.
    pub delimiter: Option<char>,
    pub sheet: Option<String>,
    pub date_order: Option<DateOrder>,
    /// For a column in which no number shows it.
    pub decimal_mark: Option<DecimalMark>,
    /// Texts that count as an empty cell in a range facet, such as `n/a`.
    #[serde(deserialize_with = "list")]
    pub blanks: Vec<String>,
    pub attributes: Attributes,
    pub variants: Variants,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shop {
    Shopify,
    WooCommerce,
    Magento,
    /// A feed for Google Merchant Center.
    Merchant,
}

impl Shop {
    /// As `import.shop` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shopify => "shopify",
            Self::WooCommerce => "woocommerce",
            Self::Magento => "magento",
            Self::Merchant => "merchant",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    #[serde(alias = "DMY")]
    Dmy,
    #[serde(alias = "MDY")]
    Mdy,
}

/// Cells that carry their own column name. Each attribute is read like a column of that name.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Attributes {
    /// The columns that hold a name; `*` stands for what pairs each with its column in `values`.
    pub names: Option<String>,
    pub values: Option<String>,
    /// Columns of the form `color=Red|Blue,size=M`.
    #[serde(deserialize_with = "list")]
    pub packed: Vec<String>,
}

impl Attributes {
    pub fn is_used(&self) -> bool {
        self.names.is_some() || !self.packed.is_empty()
    }
}

/// Rows that are no items themselves, but add their values to another row's item.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variants {
    /// The column in which a variant names its parent.
    pub parent: Option<String>,
    /// The columns by which it does so: the first by its bare text, any as `column:text`. Default: the id.
    #[serde(deserialize_with = "list")]
    pub keys: Vec<String>,
    /// The packed column in which a parent names its variants, as `sku=a,size=S|sku=b,size=M`.
    pub children: Option<String>,
    /// Columns in which a set names its parts, as `a=2,b=1` or `sku=a,…|sku=b,…`. They stay items of their own.
    #[serde(deserialize_with = "list")]
    pub parts: Vec<String>,
    /// A row with text in this column repeats the row that has the same id.
    pub view: Option<String>,
}

impl Default for Import {
    fn default() -> Self {
        Self {
            shop: None,
            shop_url: None,
            columns: BTreeMap::new(),
            id_from: Vec::new(),
            html_descriptions: false,
            separator: "|".into(),
            separators: BTreeMap::new(),
            levels: BTreeMap::new(),
            fields: None,
            only: BTreeMap::new(),
            encoding: None,
            delimiter: None,
            sheet: None,
            date_order: None,
            decimal_mark: None,
            blanks: Vec::new(),
            attributes: Attributes::default(),
            variants: Variants::default(),
        }
    }
}

impl Import {
    /// The fields that a column can fill.
    pub const FIELDS: [&str; 11] =
        ["id", "title", "description", "keywords", "image", "link", "published", "boost", "views", "uses", "withdrawn"];
    /// Further fields, which need an entry in `columns`. Otherwise a column of that name goes to `fields`.
    pub const OPTIONAL_FIELDS: [&str; 3] = ["images", "former_price", "sale_price"];
    /// Those that can have a column for each language.
    pub const TRANSLATED: [&str; 3] = ["title", "description", "keywords"];

    pub fn all_fields() -> impl Iterator<Item = &'static str> {
        Self::FIELDS.into_iter().chain(Self::OPTIONAL_FIELDS)
    }

    /// How many tests a row must pass to be listed. A shop's own rules are one.
    pub fn conditions(&self) -> usize {
        self.only.len() + usize::from(self.shop.is_some())
    }

    fn check_shop(&self) -> Result<(), Invalid> {
        let has_recipe = !self.only.is_empty() || self.attributes.is_used() || self.variants != Variants::default();
        Invalid::unless(self.shop.is_none() || !has_recipe, "import.shop", || {
            "it takes the place of `import.only`, `import.attributes` and `import.variants`; remove those".into()
        })?;
        let is_address = |url: &String| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        Invalid::unless(self.shop_url.as_ref().is_none_or(is_address), "import.shop_url", || {
            "set it to the shop's address, such as \"https://shop.example\"".into()
        })
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        self.check_shop()?;
        for (field, column) in &self.columns {
            let known = match field.split_once('.') {
                Some((field, _)) => Self::TRANSLATED.contains(&field),
                None => Self::all_fields().any(|known| known == field),
            };
            Invalid::unless(known, "import.columns", || {
                let fields = Vec::from_iter(Self::all_fields()).join(", ");
                format!("`{field}` is not a field; use one of {fields}. A facet names its own `column`")
            })?;
            Invalid::unless(field != "id" || !column.is_empty(), "import.columns.id", || "name a column".into())?;
        }
        let filled = |texts: &BTreeMap<_, String>| texts.values().all(|text| !text.is_empty());
        for (key, filled) in [
            ("import.separator", !self.separator.is_empty()),
            ("import.separators", filled(&self.separators)),
            ("import.levels", filled(&self.levels)),
        ] {
            Invalid::unless(filled, key, || "it is empty; write the text between values, such as \"|\"".into())?;
        }
        let usable = |c: char| c == '\t' || (c.is_ascii_punctuation() && c != '"');
        Invalid::unless(self.delimiter.is_none_or(usable), "import.delimiter", || {
            "use one punctuation mark, or \"\\t\" for a tab".into()
        })?;
        let stars = |pattern: &Option<String>| pattern.as_ref().map(|pattern| pattern.matches('*').count());
        let (names, values) = (stars(&self.attributes.names), stars(&self.attributes.values));
        Invalid::unless(names == values && names <= Some(1), "import.attributes", || {
            "give both `names` and `values`, such as \"Attribute * name\" and \"Attribute * value(s)\"".into()
        })
    }
}

/// TOML reads an unquoted `title.de` as a table.
fn columns<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let mut flat = BTreeMap::new();
    for (field, columns) in BTreeMap::<String, Text>::deserialize(from)? {
        match columns {
            Text::Plain(column) => drop(flat.insert(field, column)),
            Text::ByLanguage(all) => flat.extend(all.iter().map(|(tag, name)| (format!("{field}.{tag}"), name.into()))),
        }
    }
    Ok(flat)
}

fn encoding<'de, D: Deserializer<'de>>(from: D) -> Result<Option<&'static Encoding>, D::Error> {
    let label = String::deserialize(from)?;
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        D::Error::custom(format!("`{label}` is not an encoding; use one such as windows-1252, shift_jis or utf-16le"))
    })?;
    Ok(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8))
}
