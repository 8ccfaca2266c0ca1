//! Attributes: cells that carry their own column name.

use super::cell::{name_key, trim};

const LONGEST_NAME: usize = 255;

/// What `*` stands for, if the column's key fits `pattern`.
pub fn wildcard<'a>(pattern: &str, key: &'a str) -> Option<&'a str> {
    let pattern = name_key(pattern);
    match pattern.split_once('*') {
        Some((before, after)) => key.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == key).then_some(""),
    }
}

/// The names and values in `color=Red|Blue,size=M`, or in `sku=a,size=S|sku=b,size=M`.
///
/// A comma that no `name=` follows is part of its value, and so is anything in quotes.
pub fn unpack(text: &str) -> Result<Vec<(&str, String)>, String> {
    let (mut name, mut rest) = named(text).ok_or("write attributes like `color=Red|Blue,size=M`")?;
    let mut pairs = Vec::new();
    loop {
        let (value, after) = quoted(rest).unwrap_or_else(|| {
            let mut ends = rest.match_indices(['|', ',']);
            let end = ends.find(|&(at, mark)| mark == "|" || named(&rest[at + 1..]).is_some());
            let (value, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
            (trim(value).to_owned(), after)
        });
        if !value.is_empty() {
            pairs.push((name, value));
        }
        let Some(next) = after.get(1..) else { return Ok(pairs) };
        (name, rest) = named(next).unwrap_or((name, next));
    }
}

/// Splits off a leading `name=`.
fn named(text: &str) -> Option<(&str, &str)> {
    let is_plain = |c: char| c.is_alphanumeric() || "_- ".contains(c);
    let (end, _) = text.char_indices().take(LONGEST_NAME).find(|&(_, c)| !is_plain(c))?;
    Some((text[..end].trim(), text[end..].strip_prefix('=')?)).filter(|(name, _)| !name.is_empty())
}

/// Splits off a leading value in quotes.
fn quoted(text: &str) -> Option<(String, &str)> {
    let inner = text.strip_prefix('"')?;
    let mut end = inner.find('"')?;
    while inner[end + 1..].starts_with('"') {
        end += 2 + inner[end + 2..].find('"')?;
    }
    let after = &inner[end + 1..];
    (after.is_empty() || after.starts_with(['|', ','])).then(|| (inner[..end].replace("\"\"", "\""), after))
}
