//! Records from files. A module imports only those declared above it.

pub(super) mod source;

pub(super) mod cell;
pub(super) mod date;

pub(super) mod row;

mod delimited;
mod workbook;

pub(super) mod table;

pub(super) mod attributes;
pub(super) mod mapping;

mod entry;

mod columns;
pub(super) mod json;

pub(super) mod objects;
mod variants;

#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result};
use date::Calendar;
use entry::Entries;
use indicatif::ProgressBar;
use source::Format;
pub use source::Source;

use super::Located;
use crate::config::{Config, Variants};
use crate::model::Record;

pub type Records = Box<dyn Iterator<Item = Result<Located>>>;

/// Streams the records of the file at `path`, which messages call `name`. `progress` advances by bytes read.
///
/// The file is opened more than once, so it must stay until the last record is read. Stop at the first error.
pub fn open(path: &Path, name: &str, config: &Config, progress: &ProgressBar) -> Result<Records> {
    records(Source::file(path, name)?, config, progress)
}

/// As [`open`], for any source. With [`Source::memory`], this is what a fuzzer calls.
pub fn records(source: Source, config: &Config, progress: &ProgressBar) -> Result<Records> {
    let mut all = entries(&source, config, progress)?;
    if config.import.variants != Variants::default() {
        all = variants::merged(all, &source)?;
    }
    let (mut calendar, config) = (Calendar::new(config.import.date_order), config.clone());
    Ok(Box::new(all.filter(|entry| !matches!(entry, Ok(entry) if entry.listed == Some(false))).map(move |entry| {
        let mut entry = entry?;
        let place = source.place(entry.line);
        if let (Some(date), Record::Item(item)) = (&entry.date, &mut entry.record) {
            if calendar.is_unsure_of(date) {
                // A second reading costs less than holding back every record until a date settles the order.
                let ahead = entries(&source, &config, &ProgressBar::hidden())?;
                calendar.look_ahead(ahead.filter_map(|entry| entry.map(|entry| entry.date).transpose()))?;
            }
            item.published = Some(calendar.read(date).with_context(|| place.to_string())?);
        }
        Ok(Located { record: entry.record, place })
    })))
}

fn entries(source: &Source, config: &Config, progress: &ProgressBar) -> Result<Entries> {
    match source.format()? {
        Format::Json => objects::entries(source, config, progress),
        Format::Table(layout) => columns::entries(source, layout, config, progress),
    }
}
