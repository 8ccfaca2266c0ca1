//! Records from files.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Located, Place};
use crate::config::Config;
use crate::model::{MAX_RECORD_BYTES, Record};

pub type Records = Box<dyn Iterator<Item = Result<Located>>>;

/// Streams the records of the file at `path`, which messages call `name`. `progress` advances by bytes read.
pub fn open(path: &Path, name: &str, _config: &Config, progress: &indicatif::ProgressBar) -> Result<Records> {
    let file = std::fs::File::open(path).with_context(|| format!("cannot open {name}"))?;
    let mut reader = BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(progress.wrap_read(file)),
    );
    let (file, mut line) = (Arc::<str>::from(name), 0);
    Ok(Box::new(std::iter::from_fn(move || {
        loop {
            line += 1;
            let place = Place { file: file.clone(), line };
            let mut text = String::new();
            let read = reader.by_ref().take(MAX_RECORD_BYTES as u64 + 1).read_line(&mut text);
            match read {
                Ok(0) => return None,
                Ok(_) if text.trim().is_empty() => continue,
                _ => {}
            }
            let record = || {
                ensure!(read? <= MAX_RECORD_BYTES, "the record is over {MAX_RECORD_BYTES} bytes; shorten it");
                Ok(Record::from_json(serde_json::from_str(&text)?)?)
            };
            return Some(record().with_context(|| place.to_string()).map(|record| Located { record, place }));
        }
    })))
}
