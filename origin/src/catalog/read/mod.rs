//! Records from files. A module imports only those declared above it.

pub mod cell;
mod located;

pub mod input;

pub mod date;

pub mod row;

mod delimited;
mod workbook;

pub mod table;

pub mod attributes;
pub mod mapping;

mod entry;

mod columns;
pub mod json;

pub mod objects;
mod variants;

#[cfg(test)]
pub mod tests;

use anyhow::{Context, Result, ensure};
use date::Calendar;
use entry::Entries;
use input::FileFormat;
pub use input::Input;
use json::Objects;
pub use located::{Columns, Located, Place, comparable};

use crate::catalog::model::Record;
use crate::config::{Config, Variants};

pub type Records = Box<dyn Iterator<Item = Result<Located>>>;

/// Streams the records of `input`. Stop at the first error.
///
/// A file is opened more than once, so it must stay until the last record is read.
pub fn records(input: &Input, config: &Config) -> Result<Records> {
    let mut all = entries(input, config)?;
    if config.import.variants != Variants::default() {
        all = variants::merged(all, input)?;
    }
    let (mut calendar, input, config) = (Calendar::new(config.import.date_order), input.clone(), config.clone());
    Ok(Box::new(all.map(move |entry| {
        let mut entry = entry?;
        let (place, is_unlisted) = (input.place(entry.line), entry.listed == Some(false));
        if let (Some(date), Record::Item(item), false) = (&entry.date, &mut entry.record, is_unlisted) {
            if calendar.is_unsure_of(date) {
                // A second reading costs less than holding back every record until a date settles the order.
                let ahead = entries(&input.quiet(), &config)?;
                calendar.look_ahead(ahead.filter_map(|entry| entry.map(|entry| entry.date).transpose()))?;
            }
            item.published = Some(calendar.read(date).with_context(|| place.to_string())?);
        }
        Ok(Located { record: entry.record, place, columns: entry.columns, is_unlisted })
    })))
}

/// Streams the records of an export, which no setting of `[import]` applies to.
pub fn exported_records(input: &Input) -> Result<Records> {
    ensure!(matches!(input.format()?, FileFormat::Json), "{} is not an export; use `facetgate import`", input.name);
    let mut objects = Objects::open(input)?.allowing_long_records();
    let read = |objects: &Objects| match serde_json::from_slice(objects.bytes()) {
        Ok(item) => anyhow::Ok(Record::Item(item)),
        Err(_) => Ok(Record::from_object(objects.parse()?)?),
    };
    Ok(Box::new(std::iter::from_fn(move || match objects.advance() {
        Ok(found) => found.then(|| {
            let place = objects.place();
            Ok(Located::whole(read(&objects).with_context(|| place.to_string())?, place))
        }),
        Err(error) => Some(Err(error)),
    })))
}

fn entries(input: &Input, config: &Config) -> Result<Entries> {
    match input.format()? {
        FileFormat::Json => objects::entries(input, config),
        FileFormat::Table(layout) => columns::entries(input, layout, config),
    }
}
