//! Field readers for JSON as other programs write it: `7` for `"7"`, one value for a list, `null` for nothing.

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub fn scalar_text(json: Value) -> Result<String, &'static str> {
    match json {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err("expected a string or a number"),
    }
}

pub fn text_list(json: Value) -> Result<Vec<String>, &'static str> {
    let entries = match json {
        Value::Array(entries) => entries,
        single => vec![single],
    };
    entries.into_iter().filter(|entry| !entry.is_null()).map(scalar_text).collect()
}

pub fn scalar<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    scalar_text(Value::deserialize(from)?).map_err(D::Error::custom)
}

pub fn optional_scalar<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(from)?.map(scalar_text).transpose().map_err(D::Error::custom)
}

pub fn texts<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(optional_list(from)?.unwrap_or_default())
}

pub fn optional_list<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    Option::deserialize(from)?.map(text_list).transpose().map_err(D::Error::custom)
}

pub fn lists_by_name<'de, D: Deserializer<'de>>(from: D) -> Result<IndexMap<String, Vec<String>>, D::Error> {
    let lists: IndexMap<String, Value> = or_default(from)?;
    let read = |(name, list)| match text_list(list) {
        Ok(list) => Ok((name, list)),
        Err(problem) => Err(D::Error::custom(format!("in `{name}`, {problem}"))),
    };
    lists.into_iter().map(read).collect()
}

pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// As serde would, except that it would also take a list for a struct, field by field.
pub fn object<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    let json = Option::deserialize(from)?.map_or(Value::Null, Value::Object);
    serde_json::from_value(json).map_err(D::Error::custom)
}

pub fn objects<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Option<Vec<T>>, D::Error> {
    let read = |all: Vec<Value>| all.into_iter().map(object).collect::<Result<_, _>>();
    Option::deserialize(from)?.map(read).transpose().map_err(D::Error::custom)
}

/// Accepts `3`, `3.0` and `"3"`.
pub fn whole_number<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let Some(json) = Option::deserialize(from)? else { return Ok(None) };
    let text = scalar_text(json).map_err(D::Error::custom)?;
    let number = text.trim().trim_end_matches(".0").parse();
    number.map(Some).map_err(|_| D::Error::custom(format!("`{text}` is not a whole number")))
}

/// A list, or one string with commas, which is how an environment variable carries a list.
pub fn list<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(joined) => {
            let entries =
                joined.split(',').map(|entry| entry.trim_matches(|c: char| c.is_whitespace() || "[]\"'".contains(c)));
            Ok(entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect())
        }
        json => text_list(json).map_err(D::Error::custom),
    }
}
