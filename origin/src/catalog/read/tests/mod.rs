mod json;
pub mod mutations;
mod numbers;
mod shapes;
mod shops;
mod values;
mod workbooks;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Input, records};
use crate::config::Config;

/// Two languages, the facet `color`, and `import` as the keys of `[import]`.
fn config(import: &str) -> Config {
    let site = "[site]\nurl = 'https://example.com'\nlanguages = ['en', 'pt-BR']\n[[facet]]\nname = 'color'";
    Config::parse(&format!("{site}\n[import]\n{import}"), Path::new(Config::FILE), Default::default()).unwrap()
}

fn try_read(bytes: &[u8], config: &Config) -> Result<Value> {
    let located = records(&Input::memory(bytes, "file"), config)?;
    located
        .filter(|located| !located.as_ref().is_ok_and(|located| located.is_unlisted))
        .map(|located| Ok(json!(located?.record)))
        .collect()
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>, import: &str) -> Value {
    try_read(bytes.as_ref(), &config(import))
        .map_err(|error| format!("{error:#} in {:?}", String::from_utf8_lossy(bytes.as_ref())))
        .unwrap()
}

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, import: &str, parts: &[&str]) {
    let message = format!("{:#}", try_read(bytes.as_ref(), &config(import)).unwrap_err());
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}
