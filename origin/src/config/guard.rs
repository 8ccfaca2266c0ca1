//! `[guard]`: the gate in front of a site that we do not serve.

use std::collections::HashSet;

use facetgate_shared::rules::{self, Dialect, GuardedFacet};
use serde::Deserialize;

use super::{Config, Facet};
use crate::decode::{Invalid, list};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    dialect: Option<Dialect>,
    #[serde(deserialize_with = "list")]
    paths: Vec<String>,
    mode: Enforcement,
    max_age_hours: f64,
    /// Whether the site may write a value as a numeric id. By default only Drupal does.
    ids: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Enforcement {
    Shadow,
    Enforce,
}

impl Default for Guard {
    fn default() -> Self {
        Self { dialect: None, paths: Vec::new(), mode: Enforcement::Shadow, max_age_hours: 48.0, ids: None }
    }
}

impl Config {
    pub(super) fn guard_rules(&self) -> Option<rules::Guard> {
        let guard = self.guard.as_ref()?;
        let dialect = guard.dialect?;
        let facet = |facet: &Facet| {
            let param = facet.param.as_ref().unwrap_or(&facet.name);
            let prefix = if dialect == Dialect::Woocommerce && !param.starts_with("filter_") { "filter_" } else { "" };
            GuardedFacet { param: format!("{prefix}{param}"), complete: facet.complete }
        };
        let decoded = |path: &String| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
        Some(rules::Guard {
            dialect,
            paths: guard.paths.iter().map(decoded).collect(),
            enforce: guard.mode == Enforcement::Enforce,
            max_age_seconds: (guard.max_age_hours * 3600.0) as i64,
            ids: guard.ids.unwrap_or(dialect == Dialect::Drupal),
            facets: self.facets.iter().map(facet).collect(),
        })
    }

    pub(super) fn check_guard(&self) -> Result<(), Invalid> {
        let Some(guard) = &self.guard else { return Ok(()) };
        let rules = self.guard_rules().ok_or_else(|| {
            Invalid::new("guard.dialect", "set it to \"woocommerce\", \"drupal\", \"blacklight\" or \"query\"")
        })?;
        Invalid::unless(!guard.paths.is_empty(), "guard.paths", || {
            "name the paths of the site's listings, such as [\"/shop\"]".into()
        })?;
        for path in &guard.paths {
            Invalid::unless(path.starts_with('/') && !path.contains(['?', '#', '*']), "guard.paths", || {
                format!("`{path}` is not a plain path; write it like \"/shop\", which covers all below it")
            })?;
        }
        Invalid::unless(guard.max_age_hours >= 0.0, "guard.max_age_hours", || "use 0 or more hours".into())?;
        let mut seen = HashSet::new();
        rules.facets.iter().try_for_each(|GuardedFacet { param, .. }| {
            Invalid::unless(!param.is_empty() && !param.contains(['[', ']', '=', '&']), "facet.param", || {
                format!("`{param}` is not a bare name; for `f[format][]` or `format[]`, write \"format\"")
            })?;
            Invalid::unless(seen.insert(param), "facet.param", || format!("two facets use `{param}`; change one"))
        })
    }
}
