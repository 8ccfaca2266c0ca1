//! Settings that only change how pages read.

use serde::Deserialize;

use super::Config;
use crate::decode::{Invalid, Text};

/// `[[field]]`: what pages call one of the items' `fields`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldLabel {
    pub name: String,
    pub label: Text,
}

impl Config {
    pub(super) fn check_titles(&self) -> Result<(), Invalid> {
        let mut titles = self.facets.iter().filter_map(|facet| facet.title.as_ref());
        titles.try_for_each(|title| check_pattern(title, "facet.title", ["{value}", "{category}"]))?;
        check_pattern(&self.site.title, "site.title", ["{heading}", "{site}"])
    }
}

/// Without its `needed` placeholder, a pattern would give many pages the same title.
fn check_pattern(patterns: &Text, key: &str, [needed, optional]: [&str; 2]) -> Result<(), Invalid> {
    patterns.versions().into_iter().try_for_each(|pattern| {
        let has_others = pattern.replace(needed, "").replace(optional, "").contains(['{', '}']);
        Invalid::unless(pattern.contains(needed) && !has_others, key, || {
            format!("{pattern:?} must have {needed}, and may have {optional}, but no other placeholder")
        })
    })
}
