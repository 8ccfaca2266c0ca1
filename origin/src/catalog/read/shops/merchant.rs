//! Google Merchant: a row for each offer. Those with one `item_group_id` are the variants of a product.

use anyhow::Result;

use super::feed::REPEAT_MARK;
use super::keys::Key;
use super::markup::{has_tags, without_entities};
use super::product::{AVAILABILITY, BRAND, CATEGORY, Offer, Product, Standing, attribute_key, path};
use super::sheet::Sheet;
use crate::catalog::read::cell::split;
use crate::catalog::read::row::Row;

/// The starts of the attributes that steer advertising, shipping or accounting, or that a feed's format adds.
const INTERNALS: &str = "ads- adwords- custom-label cost-of-goods auto-pricing shipping tax identifier-exists \
    excluded- included- shopping-ads promotion-id pause expiration-date availability-date min- max- transit- \
    ships-from mobile-link canonical-link link-template external-seller installment subscription-cost loyalty \
    unit-pricing sell-on-google quantity inventory store-code pickup- adult is-bundle multipack lifestyle-image \
    virtual-model video- structured- short-title display-ads fb- guid pubdate updated published author content";
/// Those in which `/` stands between values, as in `Red/Black`.
const SLASHED: [&str; 2] = ["color", "material"];
/// Those that name one offer, and so say nothing of a product with variants.
const CODES: [&str; 2] = ["gtin", "mpn"];

pub fn products(sheet: &Sheet) -> Vec<Result<Product>> {
    let is_attribute = |index: &usize| {
        let is_internal = INTERNALS.split(' ').any(|start| sheet.header.slugs[*index].starts_with(start));
        sheet.header.key_at(*index).is_none() && !is_internal && !sheet.header.slugs[*index].is_empty()
    };
    let columns = Vec::from_iter((0..sheet.header.names.len()).filter(is_attribute));
    // The first of a group often has the group's id as its own, and no `item_group_id`.
    let groups = sheet.groups(|row| match sheet.cell(row, Key::Parent) {
        "" => sheet.cell(row, Key::Id).to_owned(),
        group => group.to_owned(),
    });
    groups.into_iter().map(|(id, rows)| product(sheet, &id, &rows, &columns)).collect()
}

fn product(sheet: &Sheet, id: &str, rows: &[&Row], columns: &[usize]) -> Result<Product> {
    for (index, row) in rows.iter().enumerate() {
        let own = sheet.cell(row, Key::Id);
        if own.is_empty() {
            return Err(sheet.no_id(row));
        }
        if let Some(first) = rows[..index].iter().find(|other| sheet.cell(other, Key::Id) == own) {
            return Err(sheet.fault(row, Key::Id, format!("`{own}` is repeated from line {}; remove one", first.line)));
        }
    }
    let first = rows[0];
    let mut product = Product::at(first, id, Standing::Listed);
    product.title = without_entities(shared_title(&Vec::from_iter(rows.iter().map(|row| sheet.cell(row, Key::Title)))));
    let description = sheet.cell(first, Key::Description);
    product.is_html = has_tags(description);
    product.description = if product.is_html { description.to_owned() } else { without_entities(description) };
    product.images = [Key::Image, Key::Images].into_iter().flat_map(|key| urls(sheet, first, key)).collect();

    let mut offers = rows.iter().map(|row| offer(sheet, row, columns)).collect::<Result<Vec<_>>>()?;
    if rows.len() == 1 {
        product.own = Offer { image: None, ..offers.remove(0) };
    } else {
        product.own.link.clone_from(&offers[0].link);
        offers.iter_mut().for_each(|offer| offer.attributes.0.retain(|key, _| !CODES.contains(&key.as_str())));
        for (name, values) in offers[0].attributes.clone().iter().filter(|(name, _)| *name != AVAILABILITY) {
            if offers.iter().all(|offer| offer.attributes.get(name) == values) {
                product.own.attributes.add(name, values);
                offers.iter_mut().for_each(|offer| drop(offer.attributes.0.shift_remove(&attribute_key(name))));
            }
        }
    }
    product.own.attributes.add(CATEGORY, rows.iter().flat_map(|row| categories(sheet, row)));
    product.variants = offers;
    Ok(product)
}

fn offer(sheet: &Sheet, row: &Row, columns: &[usize]) -> Result<Offer> {
    let mut offer = sheet.offer(row)?;
    offer.image = urls(sheet, row, Key::Image).into_iter().next();
    offer.link = urls(sheet, row, Key::Link).into_iter().next();
    offer.attributes.add(BRAND, [without_entities(sheet.cell(row, Key::Brand))]);
    for &index in columns {
        let (name, slug) = (&sheet.header.names[index], sheet.header.slugs[index].as_str());
        let name = if CODES.contains(&slug) { slug.to_uppercase() } else { name.trim_start_matches("g:").to_owned() };
        let separator = if SLASHED.contains(&slug) { "/" } else { REPEAT_MARK };
        let values = split(row.cell(index), REPEAT_MARK)
            .flat_map(|text| Vec::from_iter(split(&text, separator).map(String::from)));
        offer.attributes.add_custom(&name, values);
    }
    Ok(offer)
}

/// The cells of every column with the key's name, since an attribute may be repeated.
fn repeats<'a>(sheet: &'a Sheet, row: &'a Row, key: Key) -> impl Iterator<Item = &'a str> {
    let slugs = &sheet.header.slugs;
    let wanted = sheet.header.position(key).map(|index| &slugs[index]);
    let columns = (0..slugs.len()).filter(move |index| Some(&slugs[*index]) == wanted);
    columns.flat_map(|index| row.cell(index).split(REPEAT_MARK)).map(str::trim).filter(|text| !text.is_empty())
}

/// A comma separates two only where another URL follows, since image services put commas in theirs.
fn urls(sheet: &Sheet, row: &Row, key: Key) -> Vec<String> {
    let marked = |text: &str| text.replace(", http", ",http").replace(",http", &format!("{REPEAT_MARK}http"));
    repeats(sheet, row, key)
        .flat_map(|text| Vec::from_iter(marked(text).split(REPEAT_MARK).map(String::from)))
        .collect()
}

/// The shop's own, or else Google's, unless that is only a number.
fn categories(sheet: &Sheet, row: &Row) -> Vec<String> {
    let mut texts = Vec::from_iter(repeats(sheet, row, Key::Categories));
    if sheet.is_table {
        let is_list = |text: &str| text.split(',').all(|piece| piece.contains('>')) && !text.contains(", ");
        texts = texts.into_iter().flat_map(|text| text.split(if is_list(text) { "," } else { REPEAT_MARK })).collect();
    }
    if texts.is_empty() {
        texts.extend(repeats(sheet, row, Key::GoogleCategory).filter(|text| text.parse::<u64>().is_err()));
    }
    texts.into_iter().map(|text| path(without_entities(text).split('>'))).collect()
}

/// `Shirt`, of `Shirt - Red` and `Shirt - Blue`. Failing whole words that all start with, the first.
fn shared_title<'a>(titles: &[&'a str]) -> &'a str {
    const JOINERS: [char; 9] = [' ', '-', '–', ',', '/', '(', '|', ':', '·'];
    let first = titles[0];
    let is_shared = |start: &&str| {
        titles
            .iter()
            .all(|title| title.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(JOINERS)))
    };
    let starts = first.rmatch_indices(JOINERS).map(|(at, _)| &first[..at]);
    let shared = std::iter::once(first).chain(starts).find(is_shared).unwrap_or_default();
    if shared == first {
        return first;
    }
    // `Shirt - Red - Size` is cut where the options begin.
    let cut = [" - ", " – ", " | ", ", ", " ("]
        .iter()
        .filter_map(|mark| first.rmatch_indices(mark).map(|(at, _)| at).find(|at| *at <= shared.len()))
        .max();
    let title = cut.map_or(shared, |at| &first[..at]).trim_end_matches(JOINERS);
    // One word, such as the brand in `Acme red shirt`, does not name the product.
    if title.is_empty() || (cut.is_none() && title.len() * 2 < first.len()) { first } else { title }
}
