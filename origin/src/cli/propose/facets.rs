//! Which columns make good filters, and what separates the values in their cells.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::kinds;
use super::profile::{ELEMENT_MARK, Profile};
use super::proposal::{Facet, Proposal};
use super::survey::Survey;
use crate::catalog::model::Value;
use crate::catalog::read::cell::{is_figure, split};
use crate::catalog::read::objects::is_own_key;

/// Words in the names of columns that are filters even in a file too small for their values to repeat.
pub const USUAL: &str = "category,categories,tag,tags,color,colors,colour,colours,size,sizes,brand,type,genre,genres,material,materials,fabric,style,theme,format";
/// Words in the names of columns that hold amounts or prose.
pub const MEASURES: &str = "price,cost,amount,qty,quantity,count,total,weight,width,height,length,depth,text,note,notes,comment,comments,description";
const MOST_FACETS: usize = 16;
const MOST_RANGES: usize = 6;
/// The mean length, in characters, past which values are prose.
const LONGEST_MEAN: usize = 40;
const MOST_FIGURES: usize = 30;
/// Up to here, a file is too small to show whether values repeat.
const FEW_ROWS: usize = 12;

pub fn choose(survey: &Survey, others: &[&Profile], proposal: &mut Proposal) {
    let own = Vec::from_iter(survey.facets.values());
    let own_price = kinds::price(&own);
    for profile in own {
        let facet = match own_price {
            // Records name their facets, so a price of another name needs its currency to be known as one.
            Some(price) if price.name == profile.name => kinds::price_range(profile, proposal),
            _ => kinds::range(profile, proposal)
                .unwrap_or_else(|| kinds::of_values(profile, profile.values(ELEMENT_MARK).len())),
        };
        proposal.add_facet(Facet { name: profile.name.clone(), ..facet });
    }
    let mut others = Vec::from(others);
    let price = kinds::price(&others).filter(|_| own_price.is_none() && !survey.facets.contains_key("price"));
    if let Some((field, second)) = price.and_then(|price| kinds::second_price(&others, price)) {
        proposal.set_entry("columns", field, &second.name);
        others.retain(|column| column.name != second.name);
    }
    let mut ranges = HashMap::new();
    for column in others.iter().filter(|column| !survey.facets.contains_key(&column.key)) {
        let facet = match price {
            Some(price) if price.name == column.name => Some(kinds::price_range(column, proposal)),
            _ if ranges.len() < MOST_RANGES && column.filled * 50 >= survey.rows => kinds::range(column, proposal),
            _ => None,
        };
        ranges.extend(facet.map(|facet| (&column.name, facet)));
    }
    let worded = Vec::from_iter(others.iter().copied().filter(|column| !ranges.contains_key(&column.name)));
    let lists = choose_lists(survey, &worded, proposal);

    let mut rest = Vec::new();
    for column in others.iter() {
        match ranges.remove(&column.name).or_else(|| Some(kinds::of_values(column, *lists.get(&column.name)?))) {
            Some(facet) => proposal.add_facet(facet),
            None => rest.push(column.name.as_str()),
        }
    }
    // In JSON, a key that the configuration does not name counts as misspelt.
    if survey.is_json && rest.iter().any(|name| !is_own_key(name)) {
        proposal.set("fields", rest);
    }
}

/// Sets the separators, and gives the number of values of each column that is to be a list or a tree.
fn choose_lists(survey: &Survey, columns: &[&Profile], proposal: &mut Proposal) -> HashMap<String, usize> {
    let keywords = survey
        .columns
        .values()
        .filter(|column| column.suggests.is_some_and(|(field, _)| field == "keywords") && !column.is_nested);
    let lists: Vec<_> = columns.iter().copied().chain(keywords.clone()).collect();
    let marks = ["|", ";", ","];
    let separator = marks.into_iter().find(|mark| lists.iter().any(|column| is_list(column, mark))).unwrap_or("|");
    if separator != "|" {
        proposal.set("separator", separator);
    }
    let has_bars = separator == "|" && lists.iter().any(|column| is_list(column, "|"));
    let separator_of = |column: &Profile| {
        // Where a file has the default, a comma is more likely part of a value: `Smith, Jane`.
        let is_free = |mark: &str| !has_bars || mark != "," || is_named_list(column);
        let own = ["|", "\n", ";", ","].into_iter().find(|mark| is_list(column, mark) && is_free(mark));
        let has_separator = column.sample.keys().any(|cell| cell.contains(separator));
        own.unwrap_or(if has_separator { "|" } else { separator })
    };

    let mut facets: Vec<_> = columns
        .iter()
        .filter_map(|&column| Some((column, filter_values(column, separator_of(column), survey.rows)?)))
        .collect();
    facets.sort_by_key(|(column, _)| Reverse((column.has_word(USUAL), column.filled)));
    facets.truncate(MOST_FACETS);
    facets.retain(|(column, _)| !survey.facets.contains_key(&column.key));
    for column in
        facets.iter().map(|(column, _)| *column).chain(keywords).filter(|column| separator_of(column) != separator)
    {
        proposal.set_entry("separators", &column.name, separator_of(column));
    }
    facets.into_iter().map(|(column, values)| (column.name.clone(), values)).collect()
}

fn is_named_list(column: &Profile) -> bool {
    column.has_word("tags,keywords,categories,colors,colours,sizes,genres,materials,features")
}

/// In a list, a value that comes late in one cell comes first in another, or one that comes first also stands alone.
/// In `Smith, Jane` neither does.
fn is_list(column: &Profile, mark: &str) -> bool {
    let is_number = |cell: &str| is_figure(cell) && !cell.contains(", ");
    let cells =
        || column.sample.keys().filter(|cell| !cell.contains(ELEMENT_MARK) && (mark != "," || !is_number(cell)));
    let later: Vec<_> = cells().flat_map(|cell| split(cell, mark).skip(1)).collect();
    let first: HashSet<_> = cells().filter_map(|cell| split(cell, mark).next()).collect();
    let recurring = later.iter().filter(|value| first.contains(*value)).count();
    let leading =
        Vec::from_iter(cells().filter(|cell| cell.contains(mark)).filter_map(|cell| split(cell, mark).next()));
    let alone = leading.iter().filter(|value| column.sample.contains_key(&***value)).count();
    let is_short = later.iter().map(|value| value.chars().count()).sum::<usize>() <= later.len() * LONGEST_MEAN;
    let is_usual = column.has_word(USUAL);
    let is_telling = mark == "|" || is_named_list(column) || (mark != "," && is_usual);
    // `Oak, solid` beside `Oak` is one value with a remark, which starts in lower case.
    let is_capital = |value: &Cow<str>| value.starts_with(char::is_uppercase);
    let is_alike = later.iter().all(is_capital) || !leading.iter().any(is_capital);
    let stands_alone = is_usual && is_alike && (alone * 2 >= leading.len() || column.has_word("material,color,colour"));
    !later.is_empty() && is_short && (is_telling || stands_alone || recurring * 2 >= later.len())
}

/// The number of values, if the column makes a good filter.
pub fn filter_values(column: &Profile, separator: &str, rows: usize) -> Option<usize> {
    let values = column.values(separator);
    let (distinct, uses) = (values.len(), values.values().sum::<usize>());
    let is_usual = column.has_word(USUAL);
    let repeats = match rows {
        ..=FEW_ROWS => is_usual || distinct < uses,
        _ => distinct * 2 <= uses || (is_usual && distinct * 10 <= uses * 9),
    };
    let narrows = distinct > 1 || (distinct == 1 && (is_usual || (column.filled < rows && rows > FEW_ROWS)));
    let is_tree = kinds::is_tree(column);
    let name_length = |value: &String| value.rsplit(|c| is_tree && c == '>').next().unwrap_or_default().chars().count();
    let is_short = values.keys().map(name_length).sum::<usize>() <= distinct * LONGEST_MEAN
        && column
            .longest
            .split(ELEMENT_MARK)
            .flat_map(|cell| split(cell, separator))
            .chain(values.keys().map(Into::into))
            .all(|value| value.len() <= Value::MAX_BYTES);
    let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1000..2200).contains(&year));
    let is_step =
        |cell: &str| distinct <= MOST_FIGURES && cell.split(separator).all(|step| step.trim().parse::<u16>().is_ok());
    let is_wording = is_usual || column.is_mostly(|cell| !is_figure(cell) || is_year(cell) || is_step(cell));
    let is_data = column.is_nested || column.has_word(MEASURES) || column.is_mostly(|cell| cell.contains("://"));
    let is_title = column.translation.is_some() || column.has_word("title");
    ((repeats || is_tree) && narrows && is_short && is_wording && !is_data && !is_title && column.filled * 50 >= rows)
        .then_some(distinct)
}
