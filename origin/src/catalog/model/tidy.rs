//! Checks that several kinds of record share.

use std::collections::HashSet;

use facetgate_shared::number::Number;
use facetgate_shared::slug::{fold, plain_text};

use super::{Facets, Value};
use crate::decode::Invalid;

const MAX_VALUES: usize = 1000;
pub(super) const IMAGE_STARTS: &[&str] = &["http:", "https:", "data:image/"];
pub(super) const LINK_STARTS: &[&str] = &["http:", "https:", "mailto:", "tel:"];

/// Folds the facets' names, trims their values, and drops empty and repeated values.
pub(super) fn tidy_facets(facets: Facets, key: &str) -> Result<Facets, Invalid> {
    let count: usize = facets.values().map(Vec::len).sum();
    Invalid::unless(count <= MAX_VALUES, key, || {
        format!("{count} values are too many; an item can have {MAX_VALUES}")
    })?;
    let mut tidy = Facets::with_capacity(facets.len());
    for (name, values) in facets {
        let kept = values.iter().map(|value| value.trim()).filter(|value| !plain_text(value).is_empty());
        tidy.entry(fold(name.trim()).into_owned()).or_default().extend(kept.map(str::to_owned));
    }
    tidy.retain(|_, values| !values.is_empty());
    for values in tidy.values_mut() {
        values.iter().try_for_each(|value| Value::check_text(value, key))?;
        if values.len() > 1 {
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(Value::key_of(value)));
        }
    }
    Ok(tidy)
}

/// Parsed as a browser would, so that no spelling of a script URL gets through. A relative URL is fine.
pub(super) fn checked_url(url: Option<String>, key: &str, starts: &[&str]) -> Result<Option<String>, Invalid> {
    let Some(url) = url.as_deref().map(str::trim).filter(|url| !url.is_empty()) else { return Ok(None) };
    let allowed = match url::Url::parse(url) {
        Ok(parsed) => starts.iter().any(|start| parsed.as_str().starts_with(start)),
        Err(error) => error == url::ParseError::RelativeUrlWithoutBase,
    };
    Invalid::unless(allowed, key, || format!("use a path, or a URL that starts with one of {}", starts.join(" ")))?;
    Ok(Some(url.to_owned()))
}

pub(super) fn checked_price(price: Option<String>, key: &str) -> Result<Option<String>, Invalid> {
    let Some(price) = price.as_deref().map(str::trim).filter(|price| !price.is_empty()) else { return Ok(None) };
    let number =
        Number::parse(price).ok_or_else(|| Invalid::new(key, format!("`{price}` is not a number such as 19.90")))?;
    Ok(Some(number.to_string()))
}
