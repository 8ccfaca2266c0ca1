//! Magento 2: a row for each SKU, and further rows for store views. A product lists its variants or parts by SKU.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use facetgate_shared::number::Number;
use facetgate_shared::slug::fold;
use indexmap::IndexMap;

use super::keys::Key;
use super::markup::{has_tags, joined, with_paragraphs, without_codes, without_entities};
use super::product::{Attributes, CATEGORY, Offer, Product, Standing, path};
use super::sheet::Sheet;
use crate::catalog::read::attributes::unpack;
use crate::catalog::read::cell::split;
use crate::catalog::read::date::DateReadings;
use crate::catalog::read::row::Row;

/// The starts of the attributes that run the shop, and that it shows to no shopper.
const INTERNALS: &str = "has_options required_options quantity_and_stock_status links_ samples_ gift_ is_returnable \
    price_type price_view sku_type weight_type shipment_type cost msrp tax_class url_ custom_ options_container ts_ sw_";
/// The visibilities that keep a product off the shop's listings, in the languages that a word of them tells apart.
const INVISIBLE: [&str; 8] = ["not ", "nicht", "non ", "no ", "não", "niet", "niewid", "не "];
const SEARCH_ONLY: [&str; 8] = ["1", "3", "search", "suche", "recherche", "rechercher", "buscar", "ricerca"];

struct Catalog<'a> {
    sheet: &'a Sheet,
    /// Each SKU's rows, that of the default view first.
    rows: IndexMap<String, Vec<&'a Row>>,
    /// The names of the root categories.
    roots: HashSet<&'a str>,
}

pub fn products(sheet: &Sheet) -> Vec<Result<Product>> {
    let mut rows = sheet.groups(|row| sheet.cell(row, Key::Id).to_owned());
    rows.values_mut().for_each(|rows| rows.sort_by_key(|row| !sheet.cell(row, Key::View).is_empty()));
    let roots = sheet.rows.iter().filter_map(|row| sheet.cell(row, Key::Categories).split(['/', ',']).next());
    let catalog = Catalog { sheet, roots: roots.map(str::trim).filter(|root| !root.is_empty()).collect(), rows };
    let listed = sheet.rows.iter().flat_map(|row| records(sheet.cell(row, Key::Children)));
    let children: HashSet<_> = listed.filter_map(|mut record| record.shift_remove("sku")).collect();
    // A variant is no item, unless the shop lists it by itself too.
    let is_item = |sku: &String, rows: &[&Row]| {
        !children.contains(sku) || (!sheet.cell(rows[0], Key::Visibility).is_empty() && catalog.is_visible(rows[0]))
    };
    catalog.rows.iter().filter(|(sku, rows)| is_item(sku, rows)).map(|(sku, rows)| catalog.product(sku, rows)).collect()
}

/// The records in `sku=a,size=S|sku=b,size=M`. A name that comes again starts the next.
fn records(cell: &str) -> Vec<IndexMap<&str, String>> {
    let mut all = Vec::<IndexMap<_, _>>::new();
    for (name, value) in unpack(cell).unwrap_or_default() {
        match all.last_mut().filter(|last| !last.contains_key(name)) {
            Some(last) => drop(last.insert(name, value)),
            None => all.push([(name, value)].into()),
        }
    }
    all
}

impl Catalog<'_> {
    fn is_visible(&self, row: &Row) -> bool {
        let text = fold(self.sheet.setting(row, Key::Visibility));
        !SEARCH_ONLY.contains(&&*text) && !INVISIBLE.iter().any(|word| text.contains(word))
    }

    /// A product that is disabled by default may be enabled in a store view.
    fn is_enabled(&self, rows: &[&Row]) -> bool {
        let status = |row| self.sheet.setting(row, Key::Published);
        status(rows[0]).is_empty() || rows.iter().any(|row| status(row) == "1")
    }

    fn product(&self, sku: &str, rows: &[&Row]) -> Result<Product> {
        let (sheet, row) = (self.sheet, rows[0]);
        let cell = |key| sheet.cell(row, key);
        if sku.is_empty() {
            return Err(sheet.no_id(row));
        }
        if let Some(again) = rows[1..].iter().find(|row| sheet.cell(row, Key::View).is_empty()) {
            return Err(sheet.fault(again, Key::Id, format!("`{sku}` is repeated from line {}; remove one", row.line)));
        }
        if !self.is_enabled(rows) || !self.is_visible(row) {
            return Ok(Product::at(row, sku, Standing::Unlisted));
        }
        let mut product =
            Product::at(row, sku, if cell(Key::View).is_empty() { Standing::Listed } else { Standing::View });
        product.title = without_entities(cell(Key::Title));
        (product.description, product.is_html) = (joined(html(cell(Key::Summary)), html(cell(Key::Description))), true);
        let images = split(cell(Key::Image), ",").chain(split(cell(Key::Images), ","));
        product.images = images.filter_map(|image| self.image(&image)).collect();
        let created = DateReadings::parse(cell(Key::Created)).ok();
        product.published = created.and_then(|date| sheet.calendar.borrow_mut().read(&date).ok());
        product.own = sheet.offer(row)?;
        product.own.link =
            Some(cell(Key::Link)).filter(|key| !key.is_empty()).and_then(|key| sheet.in_shop(&format!("/{key}.html")));
        product.own.attributes.add(CATEGORY, self.categories(cell(Key::Categories)));
        self.add_attributes(row, &mut product.own.attributes)?;

        let children = records(cell(Key::Children));
        let parts = Vec::from_iter(
            split(cell(Key::Parts), ",").map(|part| part.split('=').next().unwrap_or_default().to_owned()),
        );
        let skus = Vec::from_iter(children.iter().filter_map(|child| child.get("sku")).chain(&parts));
        if !skus.is_empty()
            && !skus.iter().any(|sku| self.rows.contains_key(*sku))
            && product.standing == Standing::Listed
        {
            product.standing = Standing::Incomplete;
        }
        let mut variants = Vec::new();
        for child in &children {
            variants.extend(self.variant(child, &product.own)?);
        }
        for part in &parts {
            variants.extend(self.part(part)?);
        }
        if !cell(Key::Bundle).is_empty() {
            (product.own.price, product.own.former_price) = self.bundle_prices(row)?;
            // The shop's filters find a bundle by its parts.
            for sku in records(cell(Key::Bundle)).iter().filter_map(|choice| choice.get("sku")) {
                let details = self.part(sku)?.map(|part| part.details).unwrap_or_default();
                details.iter().for_each(|(name, values)| product.own.attributes.add(name, values));
            }
        }
        product.set_variants(variants);
        for Offer { details, attributes, .. } in &mut product.variants {
            details.0.retain(|key, _| !attributes.0.contains_key(key) && !product.own.attributes.0.contains_key(key));
        }
        Ok(product)
    }

    /// `None` if it is disabled, or the file lacks it.
    fn part(&self, sku: &str) -> Result<Option<Offer>> {
        let Some(rows) = self.rows.get(sku).filter(|rows| self.is_enabled(rows)) else { return Ok(None) };
        let image = self.image(self.sheet.cell(rows[0], Key::Image));
        let mut offer = Offer { image, ..self.sheet.offer(rows[0])? };
        self.add_attributes(rows[0], &mut offer.details)?;
        Ok(Some(offer))
    }

    /// One that the file lacks has the options that its parent's cell gives it, and its parent's price and stock.
    fn variant(&self, options: &IndexMap<&str, String>, parent: &Offer) -> Result<Option<Offer>> {
        let Some(sku) = options.get("sku") else { return Ok(None) };
        let offer = match self.rows.contains_key(sku) {
            true => self.part(sku)?,
            false => Some(Offer {
                sku: sku.clone(),
                price: parent.price,
                former_price: parent.former_price,
                ..Offer::default()
            }),
        };
        Ok(offer.map(|mut offer| {
            let chosen = options.iter().filter(|(name, _)| !["sku", "default", "price", "image"].contains(name));
            chosen.for_each(|(name, value)| offer.attributes.add_custom(name, [value]));
            offer
        }))
    }

    /// The lowest price, as the shop's listings show it: that of the cheapest choice in each required option.
    fn bundle_prices(&self, row: &Row) -> Result<(Option<Number>, Option<Number>)> {
        let amount = |number: Option<Number>| number.and_then(|number| number.to_string().parse::<f64>().ok());
        let is_fixed = self.sheet.cell(row, Key::BundlePricing) == "fixed";
        let base = amount(self.sheet.price(row, Key::Price)?).filter(|_| is_fixed).unwrap_or_default();
        let (mut required, mut optional) = (HashMap::<String, f64>::new(), None::<f64>);
        for choice in records(self.sheet.cell(row, Key::Bundle)) {
            let text = |name: &str| choice.get(name).map_or("", String::as_str);
            let own = text("price").parse().unwrap_or(0.0);
            let each = match is_fixed {
                true => Some(if text("price_type") == "percent" { base * own / 100.0 } else { own }),
                false if !self.rows.contains_key(text("sku")) => return Ok((None, None)),
                false => amount(self.part(text("sku"))?.and_then(|part| part.price)),
            };
            let Some(cost) = each.map(|each| each * text("default_qty").parse::<f64>().unwrap_or(1.0).max(1.0)) else {
                continue;
            };
            let lowest = match text("required") {
                "1" => required.entry(text("name").to_owned()).or_insert(cost),
                _ => optional.get_or_insert(cost),
            };
            *lowest = lowest.min(cost);
        }
        let total = base
            + if required.is_empty() && !is_fixed { optional.unwrap_or_default() } else { required.values().sum() };
        let number = |amount: f64| Number::parse(&format!("{amount:.2}"));
        // A bundle's special price is a percentage of its price.
        Ok(match amount(self.sheet.price(row, Key::SalePrice)?).filter(|percent| *percent < 100.0) {
            Some(percent) if self.sheet.is_on_sale(row)? => (number(total * percent / 100.0), number(total)),
            _ => (number(total), None),
        })
    }

    fn add_attributes(&self, row: &Row, attributes: &mut Attributes) -> Result<()> {
        let cell = self.sheet.cell(row, Key::Packed);
        let pairs = if cell.is_empty() { Ok(Vec::new()) } else { unpack(cell) };
        for (name, value) in pairs.map_err(|problem| self.sheet.fault(row, Key::Packed, problem))? {
            let is_start = |start: &str| {
                name.strip_prefix(start)
                    .is_some_and(|rest| start.ends_with('_') || rest.is_empty() || rest.starts_with('_'))
            };
            if !INTERNALS.split(' ').any(is_start) {
                attributes.add_custom(name, [without_entities(&value)]);
            }
        }
        Ok(())
    }

    /// Magento does not escape a comma in a name. But every path starts at a root, which no shopper sees.
    fn categories(&self, cell: &str) -> Vec<String> {
        let mut paths = Vec::<String>::new();
        for piece in cell.split(',') {
            let starts_path = piece.split('/').next().is_some_and(|first| self.roots.contains(first.trim()));
            match paths.last_mut() {
                Some(last) if last.ends_with('\\') => last.replace_range(last.len() - 1.., &format!(",{piece}")),
                Some(last) if !starts_path => last.extend([",", piece]),
                _ => paths.push(piece.to_owned()),
            }
        }
        paths.iter().map(|text| path(split(text, "/").skip(1))).collect()
    }

    /// An export names an image by its path within the shop's media.
    fn image(&self, name: &str) -> Option<String> {
        if name.is_empty() || name == "no_selection" || name.contains("://") {
            return name.contains("://").then(|| name.to_owned());
        }
        let path = format!("/media/catalog/product/{}", name.trim_start_matches('/'));
        self.sheet.in_shop(&path).or(Some(path))
    }
}

fn html(cell: &str) -> String {
    let text = without_codes(cell, "{{", "}}");
    if has_tags(&text) { text } else { with_paragraphs(&text) }
}
