//! Which columns are ranges or trees, how a list's values are ordered, and which sorts the data supports.

use std::collections::BTreeSet;

use super::profile::{ELEMENT_MARK, Profile};
use super::proposal::{Facet, Kind, Proposal};
use crate::catalog::read::date::DateReadings;
use crate::catalog::read::number::{Author, Notation, NumberReadings};
use crate::catalog::read::unit::{currency, is_unit};

pub const PRICES: &str =
    "price,preis,verkaufspreis,prix,precio,prezzo,prijs,preço,cena,цена,pris,hinta,fiyat,価格,价格,가격";
const FORMER: &str = "former,old,was,compare,original,previous";
const SALES: &str = "sale,special,discounted,reduced,promo";
/// Words in the names of amounts that a shopper does not pay.
const OTHER_PRICES: &str =
    "cost,purchase,wholesale,trade,supplier,shipping,delivery,tax,vat,margin,deposit,fee,discount";
const YEARS: &str = "year,jahr,baujahr,jahrgang,année,año,anno,jaar,ano,rok,год,年,vintage";
const QUANTITIES: &str = "weight,width,height,length,depth,diameter,volume,capacity,area,power,duration,distance,\
    mileage,rating,pages,gewicht,breite,höhe,länge,tiefe,poids,peso";
const SIZES: &str =
    "size,sizes,größe,grösse,groesse,taille,pointure,talla,taglia,maat,tamanho,rozmiar,размер,storlek,サイズ";
/// Words in the names of dates that only the file's keeper cares about.
const BOOKKEEPING: &str = "updated,modified,changed,synced,exported,imported";
const MOST_BLANKS: usize = 5;
/// A listing shows this many of a facet's values, unless `show` says otherwise.
const SHOWN: usize = 50;
/// With more values than this, a facet's pages would swamp the items' own in a search engine.
const MOST_INDEXED: usize = 10_000;

/// What a column of numbers is like.
struct Numbers {
    unit: Option<String>,
    /// The few texts that stand in place of a number.
    blanks: Vec<String>,
    /// Whether every other cell can be read with no further setting.
    is_clear: bool,
}

fn numbers(column: &Profile) -> Option<Numbers> {
    let (mut read, mut blanks, mut blank_cells) = (Vec::new(), Vec::new(), 0);
    for (cell, count) in column.sample.iter().filter(|_| !column.is_nested) {
        match cell.split([ELEMENT_MARK.chars().next()?, '|']).map(NumberReadings::parse).collect::<Option<Vec<_>>>() {
            Some(numbers) => read.extend(numbers),
            None if blanks.len() == MOST_BLANKS => return None,
            None => {
                blanks.push(cell.clone());
                blank_cells += count;
            }
        }
    }
    blanks.sort();
    let mut notation = Notation::default();
    let author = if column.has_typed_numbers { Author::Program } else { Author::Person };
    read.iter().for_each(|number| notation.learn_mark(number, author));
    let is_clear = read.iter().all(|number| notation.read(number, author).is_ok());
    let unit = read.iter().filter_map(|number| number.unit.clone()).max();
    let is_numeric = !read.is_empty() && blank_cells * 2 < column.filled;
    is_numeric.then_some(Numbers { unit, blanks, is_clear })
}

/// A unit in the name, as in `weight_kg` and `Price (€)`.
fn named_unit(column: &Profile) -> Option<&str> {
    column
        .key
        .split([' ', '(', ')', '[', ']', ','])
        .skip(1)
        .filter(|word| is_unit(word))
        .last()
        .filter(|word| *word != "in" || column.key.ends_with("(in)"))
}

/// The column of what an item costs, sales apart.
pub fn price<'a>(columns: &[&'a Profile]) -> Option<&'a Profile> {
    let is_priced = |column: &&Profile| {
        let has_currency = |numbers: Numbers| column.currency.or_else(|| currency(&numbers.unit?)).is_some();
        let is_other = column.has_word(FORMER) || column.has_word(OTHER_PRICES);
        !is_other && numbers(column).is_some_and(|numbers| column.has_word(PRICES) || has_currency(numbers))
    };
    let rank = |column: &&Profile| (!column.has_word(PRICES), column.has_word(SALES), column.key.len());
    columns.iter().copied().filter(is_priced).min_by_key(rank)
}

/// What a column such as `currency` has, where prices are bare numbers.
pub fn currencies(columns: &[&Profile]) -> BTreeSet<&'static str> {
    let named = columns.iter().filter(|column| column.has_word("currency,währung,devise,moneda,valuta"));
    named.flat_map(|column| column.sample.keys()).filter_map(|cell| currency(cell)).collect()
}

/// A column of reductions beside the `price`, and the field that it fills.
pub fn second_price<'a>(columns: &[&'a Profile], price: &Profile) -> Option<(&'static str, &'a Profile)> {
    [("sale_price", SALES), ("former_price", FORMER)].into_iter().find_map(|(field, words)| {
        let is_named =
            |column: &&Profile| column.name != price.name && column.has_word(PRICES) && column.has_word(words);
        let is_read = |column: &&Profile| column.filled == 0 || numbers(column).is_some_and(|it| it.blanks.is_empty());
        Some((field, columns.iter().copied().filter(is_named).find(is_read)?))
    })
}

/// A price is proposed also where the import will ask about a cell, since a shop without prices is no better.
pub fn price_range(column: &Profile, proposal: &mut Proposal) -> Facet {
    let Numbers { unit, blanks, .. } =
        numbers(column).unwrap_or(Numbers { unit: None, blanks: Vec::new(), is_clear: false });
    // A text with a digit is more likely a mistyped price than the lack of one.
    proposal.add_blanks(blanks.into_iter().filter(|text| !text.contains(char::is_numeric)));
    let currency = unit.as_deref().or(named_unit(column)).and_then(currency).or(column.currency);
    Facet { name: "price".into(), ..Facet::new(&column.name, Kind::Price(currency.map(String::from))) }
}

/// Years, measures and dates.
pub fn range(column: &Profile, proposal: &mut Proposal) -> Option<Facet> {
    let is_year = |cell: &str| {
        cell.strip_suffix(".0").unwrap_or(cell).parse().is_ok_and(|year: u16| (1000..2200).contains(&year))
    };
    if column.sample.len() < 2 || column.has_word(PRICES) || column.has_word(OTHER_PRICES) || column.has_word(SIZES) {
        return None;
    }
    let is_of_years = column.has_word(YEARS) && column.is_mostly(is_year);
    if !(is_of_years || column.has_word(QUANTITIES) || named_unit(column).is_some_and(|unit| currency(unit).is_none()))
    {
        return is_of_dates(column).then(|| Facet::new(&column.name, Kind::Dates));
    }
    let Numbers { unit, blanks, .. } = numbers(column).filter(|numbers| numbers.is_clear)?;
    // A text such as `c. 1900` would be lost, so only a stray one may be.
    let lost = blanks.iter().filter(|text| text.contains(char::is_numeric)).map(|text| column.sample[text]);
    if lost.sum::<usize>() * 1000 > column.filled {
        return None;
    }
    proposal.add_blanks(blanks);
    let unit = unit.filter(|_| named_unit(column).is_none());
    Some(Facet { unit, ..Facet::new(&column.name, if is_of_years { Kind::Years } else { Kind::Numbers }) })
}

/// Whole dates, in an order that the column settles.
fn is_of_dates(column: &Profile) -> bool {
    let has_three_parts =
        |cell: &&String| cell.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() >= 3;
    let has_year = |cell: &&String| cell.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
    let read =
        |cell| Some(cell).filter(has_three_parts).filter(has_year).and_then(|cell| DateReadings::parse(cell).ok());
    let Some(dates) = column.sample.keys().map(read).collect::<Option<Vec<_>>>() else { return false };
    let orders = Vec::from_iter(dates.iter().filter_map(DateReadings::settles));
    let is_settled = match orders.first() {
        Some(first) => orders.iter().all(|order| order == first),
        None => dates.iter().all(|date| !date.needs_order() || date.customary_order().is_some()),
    };
    is_settled && !column.has_word(BOOKKEEPING)
}

/// Paths such as `Men > Shirts`, but not `> 10 kg` or `5 > 3`.
pub fn is_tree(column: &Profile) -> bool {
    let is_path = |cell: &str| {
        let is_name = |level: &str| level.contains(char::is_alphabetic) && !level.contains('<');
        cell.contains('>') && cell.split('>').all(is_name)
    };
    let is_named = column.has_word("category,categories,kategorie,kategorien,catégorie,catégories,path,breadcrumb");
    column.is_mostly(is_path) || column.sample.keys().any(|cell| is_path(cell) && (is_named || cell.contains(" > ")))
}

/// A list or a tree with this many values.
pub fn of_values(column: &Profile, values: usize) -> Facet {
    let is_natural = column.has_word(SIZES)
        || column.is_mostly(|cell| {
            let is_size = |cell: &str| ["xs", "s", "m", "l", "xl", "xxl"].contains(&&*cell.to_lowercase());
            cell.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit()) || is_size(cell)
        });
    let index = values <= MOST_INDEXED;
    let kind = match is_tree(column) {
        true => Kind::Tree,
        false => Kind::List { is_natural, a_to_z: index && !is_natural && values > SHOWN },
    };
    Facet { index, ..Facet::new(&column.name, kind) }
}
