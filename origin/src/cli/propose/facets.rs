//! Which columns make good filters, and what separates the values in their cells.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::profile::{ELEMENT_MARK, Profile};
use super::proposal::Proposal;
use super::survey::Survey;
use crate::catalog::model::Value;
use crate::catalog::read::cell::{is_figure, split};
use crate::catalog::read::objects::is_own_key;

/// Words in the names of columns that are filters even in a file too small for their values to repeat.
pub const USUAL: &str = "category,categories,tag,tags,color,colors,colour,colours,size,sizes,brand,type,genre,genres,material,style,theme,format";
/// Words in the names of columns that hold amounts or prose.
pub const MEASURES: &str = "price,cost,amount,qty,quantity,count,total,weight,width,height,length,depth,text,note,notes,comment,comments,description";
const MOST_FACETS: usize = 16;
/// The mean length, in characters, past which values are prose.
const LONGEST_MEAN: usize = 40;
const MOST_FIGURES: usize = 30;
/// With more values than this, a facet's pages would swamp the items' own in a search engine.
const MOST_INDEXED: usize = 10_000;
/// Up to here, a file is too small to show whether values repeat.
const FEW_ROWS: usize = 12;

pub fn choose(survey: &Survey, others: &[&Profile], proposal: &mut Proposal) {
    for (name, profile) in &survey.facets {
        proposal.add_named_facet(name, name, profile.values(ELEMENT_MARK).len() <= MOST_INDEXED);
    }
    let keywords = survey
        .columns
        .values()
        .filter(|column| column.suggests.is_some_and(|(field, _)| field == "keywords") && !column.is_nested);
    let lists: Vec<_> = others.iter().copied().chain(keywords.clone()).collect();
    let marks = ["|", ";", ","];
    let separator = marks.into_iter().find(|mark| lists.iter().any(|column| is_list(column, mark))).unwrap_or("|");
    if separator != "|" {
        proposal.set("separator", separator);
    }
    let separator_of = |column: &Profile| {
        // Where a file has the default, a comma is more likely part of a value: `Smith, Jane`.
        let own = marks
            .into_iter()
            .find(|mark| is_list(column, mark) && (separator != "|" || *mark != "," || is_named_list(column)));
        let has_separator = column.sample.keys().any(|cell| cell.contains(separator));
        own.unwrap_or(if has_separator { "|" } else { separator })
    };

    let mut facets: Vec<_> = others
        .iter()
        .filter_map(|&column| Some((column, filter_values(column, separator_of(column), survey.rows)?)))
        .collect();
    let mut by_use: Vec<_> = facets.iter().map(|(column, _)| *column).collect();
    by_use.sort_by_key(|column| Reverse((column.has_word(USUAL), column.filled)));
    facets.retain(|(column, _)| by_use.iter().take(MOST_FACETS).any(|kept| kept.name == column.name));
    facets.retain(|(column, _)| !survey.facets.contains_key(&column.key));
    for (column, values) in &facets {
        proposal.add_facet(&column.name, *values <= MOST_INDEXED);
    }
    for column in
        facets.iter().map(|(column, _)| *column).chain(keywords).filter(|column| separator_of(column) != separator)
    {
        proposal.set_entry("separators", &column.name, separator_of(column));
    }

    // In JSON, a key that the configuration does not name counts as misspelt.
    let rest = others.iter().filter(|column| facets.iter().all(|(facet, _)| facet.name != column.name));
    if survey.is_json && rest.clone().any(|column| !is_own_key(&column.name)) {
        proposal.set("fields", rest.map(|column| column.name.as_str()).collect::<Vec<_>>());
    }
}

fn is_named_list(column: &Profile) -> bool {
    column.has_word("tags,keywords,categories,colors,colours,sizes,genres")
}

/// In a list, a value that comes late in one cell comes first in another. In `Smith, Jane` it does not.
fn is_list(column: &Profile, mark: &str) -> bool {
    let cells =
        || column.sample.keys().filter(|cell| !cell.contains(ELEMENT_MARK) && (mark != "," || !is_figure(cell)));
    let later: Vec<_> = cells().flat_map(|cell| split(cell, mark).skip(1)).collect();
    let first: HashSet<_> = cells().filter_map(|cell| split(cell, mark).next()).collect();
    let recurring = later.iter().filter(|value| first.contains(*value)).count();
    let is_short = later.iter().map(|value| value.chars().count()).sum::<usize>() <= later.len() * LONGEST_MEAN;
    let is_telling = mark == "|" || is_named_list(column) || (mark == ";" && column.has_word(USUAL));
    !later.is_empty() && is_short && (is_telling || recurring * 2 >= later.len())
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
    let is_short = values.keys().map(|value| value.chars().count()).sum::<usize>() <= distinct * LONGEST_MEAN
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
    (repeats && narrows && is_short && is_wording && !is_data && !is_title && column.filled * 50 >= rows)
        .then_some(distinct)
}
