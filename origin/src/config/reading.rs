//! The keys of `[guard]` that say what a URL means.

use std::collections::HashSet;

use facetgate_shared::dialect::{DIALECTS, Dialect, Reading};
use facetgate_shared::rules::GuardedFacet;

use super::guard::GuardSettings;
use super::{Config, Facet};
use crate::decode::Invalid;

impl GuardSettings {
    pub(super) fn reading(&self) -> Reading {
        let decoded = |paths: &[String]| {
            paths.iter().map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()).collect()
        };
        // A reverse proxy sees every request, so it can do without being told where to look and for what.
        let or_default = |given: Vec<String>, default: &[&str]| match self.upstream {
            Some(_) if given.is_empty() => default.iter().map(|text| text.to_string()).collect(),
            _ => given,
        };
        let distinctive = DIALECTS.iter().filter(|dialect| dialect.is_distinctive).map(|dialect| dialect.name);
        Reading {
            dialects: or_default(self.dialect.clone(), &Vec::from_iter(distinctive)),
            paths: or_default(decoded(&self.paths), &["/"]),
            open_filters: Some(self.open_filters),
            filters: self.filters.clone(),
            ignore: self.ignore.clone(),
            actions: decoded(&self.actions),
            records: decoded(&self.records),
        }
    }
}

impl Config {
    pub(super) fn guarded_facets(&self, reading: &Reading) -> Vec<GuardedFacet> {
        let is_woocommerce = reading.dialects.first().is_some_and(|name| name == "woocommerce");
        let facet = |facet: &Facet| {
            let param = facet.param.as_ref().unwrap_or(&facet.name);
            let prefix = if is_woocommerce && !param.starts_with("filter_") { "filter_" } else { "" };
            GuardedFacet { param: format!("{prefix}{param}"), complete: facet.complete }
        };
        self.facets.iter().map(facet).collect()
    }

    pub(super) fn check_reading(&self, reading: &Reading) -> Result<(), Invalid> {
        let are_known = reading.dialects.iter().all(|name| Dialect::named(name).is_some());
        Invalid::unless(are_known && !reading.dialects.is_empty(), "guard.dialect", || {
            format!("set it to one or more of `{}`", DIALECTS.each_ref().map(|dialect| dialect.name).join("`, `"))
        })?;
        Invalid::unless(!reading.paths.is_empty(), "guard.paths", || {
            "name the paths of the site's listings, such as [\"/shop\"]".into()
        })?;
        for path in &reading.paths {
            Invalid::unless(path.starts_with('/') && !path.contains(['?', '#', '*']), "guard.paths", || {
                format!("`{path}` is not a plain path; write it like \"/shop\", which covers all below it")
            })?;
        }
        Invalid::unless(
            reading.dialects.iter().collect::<HashSet<_>>().len() == reading.dialects.len(),
            "guard.dialect",
            || "a dialect is there twice; remove one".into(),
        )?;
        for (key, names) in [("guard.filters", &reading.filters), ("guard.ignore", &reading.ignore)] {
            names.iter().try_for_each(|name| check_name(name, key))?;
        }
        for action in reading.actions.iter().filter(|action| !action.starts_with('/')) {
            check_name(action.split_once('=').map_or(action, |(name, _)| name), "guard.actions")?;
        }
        let action_paths = reading.actions.iter().filter(|action| action.starts_with('/'));
        let patterns = action_paths.map(|path| ("guard.actions", path));
        for (key, path) in patterns.chain(reading.records.iter().map(|path| ("guard.records", path))) {
            Invalid::unless(path.starts_with('/') && !path.contains(['?', '#']), key, || {
                format!("`{path}` is not a path; write it like \"/item/*\", where * is any text")
            })?;
        }
        let mut seen = HashSet::new();
        self.guarded_facets(reading).iter().try_for_each(|GuardedFacet { param, .. }| {
            check_name(param, "facet.param")?;
            Invalid::unless(seen.insert(param), "facet.param", || format!("two facets use `{param}`; change one"))
        })
    }
}

fn check_name(name: &str, key: &str) -> Result<(), Invalid> {
    Invalid::unless(!name.is_empty() && !name.contains(['[', ']', '=', '&']), key, || {
        format!("`{name}` is not a bare name; for `f[format][]` or `format[]`, write \"format\"")
    })
}
