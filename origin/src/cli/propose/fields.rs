//! Which columns are the id, the title and the other fields, and in which languages.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::facets::{MEASURES, USUAL};
use super::kinds::PRICES;
use super::profile::Profile;
use super::proposal::Proposal;
use super::survey::Survey;
use crate::catalog::read::cell::is_figure;
use crate::catalog::read::mapping::split_language;
use crate::catalog::read::objects::is_own_key;
use crate::catalog::read::shops::has_tags;
use crate::config::Import;

const LONGEST_TITLE: usize = 120;

/// Gives the columns that are left over.
pub fn assign<'a>(survey: &'a Survey, file: &str, proposal: &mut Proposal) -> Result<Vec<&'a Profile>> {
    let mut others: Vec<_> = survey.columns.values().collect();
    let mut languages = IndexSet::new();
    let mut has_plain_titles = survey.has_plain_titles;
    let is_own_format = survey.is_json && others.iter().all(|column| is_own_key(&column.name));
    for field in Import::FIELDS {
        let chosen = match field {
            _ if is_own_format => survey.column(field),
            "id" => id(survey),
            "title" => named(&others, field).or_else(|| likeliest_title(&others)),
            _ => named(&others, field),
        };
        if field == "id" && chosen.is_none() && !is_own_format {
            make_ids(survey, file, proposal)?;
            continue;
        }
        let Some(chosen) = chosen else {
            // A column that only has the field's name, such as `published` with yes and no, must not fill it.
            if survey.column(field).is_some() {
                proposal.set_entry("columns", field, "");
            }
            continue;
        };
        let stem = chosen.translation.as_ref().filter(|_| field != "id").map_or(&chosen.key, |(stem, _)| stem);
        if stem != field {
            proposal.set_entry("columns", field, if *stem == chosen.key { &chosen.name } else { stem });
        }
        proposal.has_titles |= field == "title";
        if field == "description" && !is_own_format && chosen.is_mostly(has_tags) {
            proposal.set("html_descriptions", true);
        }
        has_plain_titles |= field == "title" && !survey.is_json && chosen.translation.is_none();
        others.retain(|column| match &column.translation {
            Some((other, tag)) if other == stem && field != "id" => {
                languages.insert(tag.clone());
                false
            }
            // A name that is unique can be both the id and the title.
            _ => {
                column.name != chosen.name
                    || (field == "id" && column.suggests.is_some_and(|(other, _)| other == "title"))
            }
        });
        if let Some(order) = chosen.date_order.filter(|_| chosen.needs_date_order) {
            proposal.set_date_order(order);
        }
    }

    if let Some(position) = others.iter().position(|column| is_gallery(column)) {
        let gallery = others.remove(position);
        proposal.set_entry("columns", "images", &gallery.name);
        if survey.columns.values().all(|column| column.suggests.is_none_or(|(field, _)| field != "image")) {
            proposal.set_entry("columns", "image", &gallery.name);
        }
        let mark = ["|", ";", "\n", ","].into_iter().find(|mark| gallery.sample.keys().any(|cell| cell.contains(mark)));
        proposal.set_entry("separators", &gallery.name, mark.filter(|_| !survey.is_json).unwrap_or("|"));
    }

    let mut counted: Vec<_> = survey.languages.iter().collect();
    counted.sort_by_key(|(_, count)| Reverse(**count));
    languages.extend(counted.into_iter().map(|(tag, _)| tag.clone()));
    languages.retain(|tag| {
        tag != "api"
            && split_language(&format!("title.{tag}")).is_some_and(|(stem, found)| stem == "title" && found == *tag)
    });
    // Nothing says which language a plain title is in.
    if !languages.is_empty() && (has_plain_titles || languages.contains("en")) {
        languages.shift_insert(0, "en".into());
    }
    proposal.languages = languages.into_iter().collect();
    Ok(others)
}

fn is_gallery(column: &Profile) -> bool {
    let is_url = |cell: &String| ["http://", "https://", "/"].iter().any(|start| cell.starts_with(start));
    let is_named =
        ["images", "image urls", "photos", "pictures", "gallery", "additional images"].contains(&&*column.key);
    is_named && !column.is_nested && column.filled > 0 && column.sample.keys().all(is_url)
}

/// Makes ids of the title and of the column that differs most, so that few rows need a number.
fn make_ids(survey: &Survey, file: &str, proposal: &mut Proposal) -> Result<()> {
    let all = Vec::from_iter(survey.columns.values());
    let is_lasting = |column: &&Profile| {
        let is_changing = column.has_word(MEASURES) || column.has_word("stock,status,availability,updated");
        !column.is_nested && !is_changing && column.suggests.is_none() && column.mean_length() <= LONGEST_TITLE
    };
    let title = named(&all, "title").or_else(|| likeliest_title(&all));
    let mut others = Vec::from_iter(all.iter().copied().filter(is_lasting));
    others.retain(|column| column.sample.len() > 1 && title.is_none_or(|title| title.name != column.name));
    others.sort_by_key(|column| Reverse(column.sample.len()));
    let parts = Vec::from_iter(title.into_iter().chain(others).take(2).map(|column| column.name.as_str()));
    ensure!(
        !parts.is_empty(),
        "{file}: no column names its items; give each an `id`. In JSON, the items must not be wrapped in another object"
    );
    proposal.advice.push(format!(
        "No column is unique, so ids are made of {}. An item whose cells there change gets a new URL; a column `id` would keep it.",
        parts.join(" and ")
    ));
    proposal.set("id_from", parts);
    Ok(())
}

/// The column with the field's best name, among those whose cells fit.
fn named<'a>(columns: &[&'a Profile], field: &str) -> Option<&'a Profile> {
    let ranked = columns.iter().filter(|column| column.fits).filter_map(|&column| {
        let (_, rank) = column.suggests.filter(|(suggested, _)| *suggested == field)?;
        // A guess must not make the import fail.
        let is_safe = column.filled > 0 && (!column.needs_date_order || column.date_order.is_some());
        (rank == 0 || is_safe).then_some(((rank, column.translation.is_some()), column))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, column)| column)
}

fn id(survey: &Survey) -> Option<&Profile> {
    let unique = || survey.columns.values().filter(|column| column.identifies(survey.rows));
    let plausible = || {
        unique().filter(|column| {
            !column.has_word(MEASURES)
                && !column.has_word(PRICES)
                && column.suggests.is_none_or(|(field, _)| field == "title")
        })
    };
    named(&unique().collect::<Vec<_>>(), "id")
        // Its repeats are a fault to report, not a reason to take another column.
        .or_else(|| survey.column("id").or(survey.column("sku")).filter(|column| column.filled * 2 > survey.rows))
        .or_else(|| plausible().find(|column| column.has_word("id,no,nr,number,code,ref")))
        .or_else(|| plausible().find(|column| column.key == survey.columns[0].key))
        .or_else(|| plausible().find(|column| column.suggests.is_some()))
        .or_else(|| plausible().next())
        .or_else(|| unique().find(|column| column.suggests.is_some_and(|(field, _)| field == "link")))
}

/// Failing a telling name, the short text that differs most from row to row.
fn likeliest_title<'a>(columns: &[&'a Profile]) -> Option<&'a Profile> {
    let texts = columns.iter().copied().filter(|column| {
        let is_worded = column.is_mostly(|cell| !is_figure(cell) && !cell.contains("://") && !cell.contains('|'));
        let varies = column.sample.len() * 2 > column.sample.values().sum();
        let is_free = column.suggests.is_none() && !column.is_nested && !column.has_word(USUAL);
        is_free && is_worded && varies && column.mean_length() <= LONGEST_TITLE
    });
    texts.min_by_key(|column| Reverse((column.has_word("name,title"), column.sample.len())))
}
