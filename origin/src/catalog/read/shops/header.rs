//! Which column of an export holds what.

use std::collections::HashMap;

use facetgate_shared::slug::slugify;

use super::keys::Key::{self, *};
use super::keys::{MAGENTO, MERCHANT, SHOPIFY, WOOCOMMERCE, WOOCOMMERCE_NAMES};
use crate::config::Shop;

pub struct Header {
    pub shop: Shop,
    pub names: Vec<String>,
    /// The names' slugs.
    pub slugs: Vec<String>,
    positions: HashMap<Key, usize>,
    /// The columns of each attribute's name and of its values.
    pub attributes: Vec<(usize, usize)>,
    pub language: Option<&'static str>,
}

impl Header {
    pub fn new(shop: Shop, names: &[String]) -> Self {
        let slugs = names.iter().map(|name| slugify(name.strip_prefix("g:").unwrap_or(name))).collect();
        let (positions, attributes) = Default::default();
        let mut header = Self { shop, names: names.to_vec(), slugs, positions, attributes, language: None };
        let keys = match shop {
            Shop::Shopify => SHOPIFY,
            Shop::Magento => MAGENTO,
            Shop::Merchant => MERCHANT,
            Shop::WooCommerce => &[],
        };
        header.positions = keys.iter().filter_map(|(key, slugs)| Some((*key, header.find(slugs)?))).collect();
        match shop {
            Shop::Shopify => header.attributes = header.pairs("option#-name", "option#-value"),
            Shop::WooCommerce => header.read_woocommerce(),
            Shop::Magento | Shop::Merchant => {}
        }
        header
    }

    pub fn position(&self, key: Key) -> Option<usize> {
        self.positions.get(&key).copied()
    }

    pub fn has(&self, key: Key) -> bool {
        self.positions.contains_key(&key)
    }

    pub fn key_at(&self, index: usize) -> Option<Key> {
        self.positions.iter().find(|(_, position)| **position == index).map(|(key, _)| *key)
    }

    /// The column with the first of `slugs` that any has.
    pub fn find(&self, slugs: &str) -> Option<usize> {
        slugs.split(' ').find_map(|wanted| self.slugs.iter().position(|slug| slug == wanted))
    }

    /// Whether it describes whole products. Any other table only updates some keys.
    pub fn is_export(&self) -> bool {
        let (has_any, finds) =
            (|keys: &[Key]| keys.iter().any(|key| self.has(*key)), |slugs| self.find(slugs).is_some());
        let has_attributes = !self.attributes.is_empty();
        self.has(Title)
            && match self.shop {
                Shop::Shopify => {
                    let is_telling = finds("body-html image-src product-image-url published-on-online-store")
                        || (self.has(Brand) && self.has(Price));
                    finds("handle url-handle") && (has_attributes || is_telling)
                }
                Shop::Magento => {
                    finds("sku") && (has_any(&[View, Published, Packed, Children]) || finds("attribute-set-code"))
                }
                Shop::WooCommerce => {
                    let is_priced = self.has(Kind) && self.has(Price) && has_any(&[Parent, Visibility, Published]);
                    has_any(&[Id, Sku]) && (is_priced || (has_attributes && has_any(&[Kind, Sku, Price])))
                }
                Shop::Merchant => {
                    // A table in our own terms has several of a feed's names too.
                    let is_ours = finds("image published keywords tags categories boost")
                        || self.names.iter().any(|name| name.contains('.'));
                    let is_offered = [Stock, Link, Image].into_iter().filter(|key| self.has(*key)).count() > 1;
                    self.has(Id)
                        && self.has(Price)
                        && (has_any(&[Parent, GoogleCategory, Images]) || (is_offered && !is_ours))
                }
            }
    }

    /// `#` stands for the pair's number.
    fn pairs(&self, name: &str, values: &str) -> Vec<(usize, usize)> {
        let pair = |(index, slug): (usize, &String)| {
            let number = Some(number_in(slug)).filter(|number| *slug == name.replace('#', number))?;
            Some((index, self.find(&values.replace('#', number))?))
        };
        self.slugs.iter().enumerate().filter_map(pair).collect()
    }

    fn read_woocommerce(&mut self) {
        let in_language = |line: &'static str| {
            let mut cells = line.split(';');
            let language = cells.next();
            let find = |names: &str| names.split('|').find_map(|name| self.find(&slugify(name)));
            let found = WOOCOMMERCE.into_iter().zip(cells).filter_map(|(key, names)| Some((key, find(names)?)));
            (language, HashMap::<_, _>::from_iter(found))
        };
        let mut all = WOOCOMMERCE_NAMES.lines().filter(|line| !line.starts_with('#')).map(in_language);
        let (_, mut positions) = all.next().unwrap_or_default();
        // A translation may leave some names in English.
        let gain = |found: &HashMap<Key, usize>| found.keys().filter(|key| !positions.contains_key(*key)).count();
        let (language, translated) = all.max_by_key(|(_, found)| gain(found)).unwrap_or_default();
        let is_translated =
            gain(&translated) * 2 > translated.len().min(10) || (positions.len() < 3 && gain(&translated) > 0);
        if is_translated {
            positions.extend(translated);
        }
        let is_known = positions.contains_key(&Title) && positions.contains_key(&Price);
        for (key, index) in self.by_order().unwrap_or_default() {
            // In an unknown language, a name may by chance be another language's name for something else.
            if !is_known || !positions.contains_key(&key) {
                positions.retain(|_, position| *position != index);
                positions.insert(key, index);
            }
        }
        self.language = language.filter(|_| is_translated && is_known);
        self.positions = positions;
        self.attributes = self.pairs("attribute-#-name", "attribute-#-value-s");
        if self.attributes.is_empty() {
            self.attributes = self.numbered_runs();
        }
    }

    /// A full export has its columns in one order in every language. The weight and the three lengths, each with a
    /// unit in brackets, show where it stands.
    fn by_order(&self) -> Option<Vec<(Key, usize)>> {
        let has_unit = |name: &String| name.ends_with([')', '）']);
        let weight = self.names.windows(4).position(|names| names.iter().all(has_unit))?;
        let has_gtin = self.slugs.get(3)?.contains("gtin");
        let name = 3 + usize::from(has_gtin);
        // Older versions have no column for low stock.
        if ![name + 14, name + 15].contains(&weight) || self.names.len() < weight + 20 {
            return None;
        }
        let start = [(Id, 0), (Kind, 1), (Sku, 2)];
        let texts = [(Title, 0), (Published, 1), (Visibility, 3), (Summary, 4), (Description, 5)];
        let terms = [(SaleFrom, 6), (SaleUntil, 7), (Stock, 10)];
        let end = [
            (SalePrice, 6),
            (Price, 7),
            (Categories, 8),
            (Tags, 9),
            (Images, 11),
            (Parent, 14),
            (Parts, 15),
            (Link, 18),
        ];
        let middle = texts.into_iter().chain(terms).map(|(key, offset)| (key, name + offset));
        Some(start.into_iter().chain(middle).chain(end.map(|(key, offset)| (key, weight + offset))).collect())
    }

    /// In any language, an attribute is a run of columns with one number: its name, its values, and two flags.
    fn numbered_runs(&self) -> Vec<(usize, usize)> {
        const STEMS: [&str; 6] = ["attri", "atri", "atry", "eigenschap", "атриб", "属性"];
        let columns = Vec::from_iter(self.slugs.iter().enumerate());
        // A download's columns end with its URL, and the first attribute's may follow.
        let runs = columns.chunk_by(|(_, one), (_, next)| number_in(one) == number_in(next) && !one.contains("url"));
        let is_attribute = |run: &&[(usize, &String)]| {
            let (index, slug) = run[0];
            let is_named = run.len() >= 2 && STEMS.iter().any(|stem| slug.contains(stem));
            !number_in(slug).is_empty() && !is_meta(&self.names[index]) && (is_named || run.len() >= 4)
        };
        runs.filter(is_attribute).map(|run| (run[0].0, run[1].0)).collect()
    }

    /// WooCommerce adds the columns of downloads, attributes and meta data as it meets them. Earlier rows lack them.
    pub fn fewest_cells(&self) -> usize {
        let last_fixed = self.positions.values().max().map_or(0, |last| last + 1);
        let is_added = |index: &usize| !number_in(&self.slugs[*index]).is_empty() || is_meta(&self.names[*index]);
        let first_added = (last_fixed..self.names.len()).find(is_added);
        first_added.filter(|_| self.shop == Shop::WooCommerce).unwrap_or(self.names.len())
    }
}

/// Such as `Meta: _color`.
fn is_meta(name: &str) -> bool {
    name.split_once([':', '：']).is_some_and(|(word, _)| number_in(word).is_empty())
}

/// The first run of digits.
pub fn number_in(name: &str) -> &str {
    name.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or_default()
}
