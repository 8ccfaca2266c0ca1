//! A shop's table that is no full export, such as `SKU,Regular price`. It is put in our own terms, and read as any table.

use anyhow::{Context, Result, bail, ensure};

use super::keys::Key;
use super::product::AVAILABILITY;
use super::sheet::Sheet;
use crate::catalog::read::columns::{items, read_rows};
use crate::catalog::read::entry::Entries;
use crate::catalog::read::faults::collect_all;
use crate::catalog::read::located::Subject;
use crate::catalog::read::mapping::Mapping;
use crate::catalog::read::number::exact;
use crate::catalog::read::row::Row;
use crate::config::{Config, Shop};

/// Stands for a column whose cells are left out.
const UNUSED: &str = "";

pub fn entries(sheet: Sheet, config: &Config) -> Result<Entries> {
    let names = our_names(&sheet, config).with_context(|| sheet.input.name.to_string())?;
    let is_by_sku = |row: &Row| !sheet.cell(row, Key::Sku).is_empty() || !sheet.header.has(Key::Id);
    // Shopify's rows for further images have neither.
    let is_image = |row: &Row| sheet.header.shop == Shop::Shopify && sheet.header.has(Key::Sku) && row.filled() == 1;
    let mut all: Entries = Box::new(std::iter::empty());
    for (key, subject) in [(Key::Id, Subject::ItemOrSku), (Key::Sku, Subject::Sku)] {
        let Some(id) = sheet.header.position(key) else { continue };
        let name = |(index, name): (usize, &String)| match name.as_str() {
            _ if index == id => "id".to_owned(),
            UNUSED => format!("column {}", index + 1),
            name => name.to_owned(),
        };
        let header = Vec::from_iter(names.iter().enumerate().map(name));
        let reader = items(&header, &header, config, |columns| {
            (columns.subject, columns.lacks_title) = (subject, true);
            if sheet.header.shop == Shop::WooCommerce
                && sheet.header.has(Key::Price)
                && !sheet.header.has(Key::SalePrice)
            {
                columns.has_regular_price = true;
                columns.add("former_price");
            }
        })?;
        let rows = sheet.rows.iter().filter(|row| is_by_sku(row) == (key == Key::Sku) && !is_image(row));
        let rows = collect_all(rows.map(|row| in_our_terms(&sheet, row, &names, key)))?;
        all = Box::new(all.chain(read_rows(&sheet.input, reader, Box::new(rows.into_iter().map(Ok)))));
    }
    Ok(all)
}

fn our_names(sheet: &Sheet, config: &Config) -> Result<Vec<String>> {
    let (header, mut mapping) = (&sheet.header, Mapping::new(config));
    ensure!(header.has(Key::Price) || !header.has(Key::SalePrice), "it has sale prices only; add the regular ones");
    let price = config.price_facet().map_or("price", |id| &config.facets[id].name);
    let name = |(index, name): (usize, &String)| {
        Ok(String::from(match header.key_at(index) {
            None => name,
            Some(Key::Title) => "title",
            Some(Key::Price) => price,
            Some(Key::SalePrice | Key::FormerPrice) => "former_price",
            key if key == sheet.stock_key() => "availability",
            Some(Key::Id | Key::Sku | Key::Kind | Key::Parent | Key::SaleFrom | Key::SaleUntil | Key::SalePeriod) => {
                UNUSED
            }
            Some(Key::Quantity | Key::Tracked | Key::Backorders) => UNUSED,
            Some(key) if key != Key::Published && mapping.column(name).is_mapped => name,
            Some(_) => bail!("the column `{name}` is read only from a full export; export all columns, or remove it"),
        }))
    };
    header.names.iter().enumerate().map(name).collect()
}

fn in_our_terms(sheet: &Sheet, row: &Row, names: &[String], id: Key) -> Result<Row> {
    let offer = sheet.offer(row)?;
    let spelled = |price: Option<_>| price.as_ref().map(ToString::to_string).as_deref().map(exact).unwrap_or_default();
    let mut ours = Row { line: row.line, number: row.number, ..Row::default() };
    for (index, name) in names.iter().enumerate() {
        match sheet.header.key_at(index) {
            Some(Key::Sku) if id == Key::Sku => ours.push(&offer.sku),
            Some(Key::Id) if id == Key::Id => ours.push(sheet.cell(row, id)),
            Some(Key::Price) => ours.push(&spelled(offer.price)),
            Some(Key::SalePrice) => ours.push(&spelled(offer.former_price)),
            Some(Key::FormerPrice) => ours.push(&spelled(sheet.price(row, Key::FormerPrice)?)),
            Some(_) if name == "availability" => ours.push(&offer.attributes.get(AVAILABILITY).concat()),
            _ if name == UNUSED => ours.push(""),
            _ => {
                ours.push(row.cell(index));
                ours.numeric.extend(row.numeric.iter().filter(|(column, _)| *column == index));
            }
        }
    }
    Ok(ours)
}
