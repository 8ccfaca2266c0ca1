//! The keys of `[guard]` that say what a URL means.

use std::collections::HashSet;

use facetgate_shared::dialect::{DIALECTS, Reading};
use facetgate_shared::rules::GuardedFacet;

use super::guard::Guard;
use super::{Config, Facet};
use crate::decode::Invalid;

impl Guard {
    pub(super) fn reading(&self) -> Reading {
        let decoded = |paths: &[String]| {
            paths.iter().map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()).collect()
        };
        // A reverse proxy sees every request, so it can do without being told where to look and for what.
        let or_default = |given: Vec<String>, default: &[&str]| match self.upstream {
            Some(_) if given.is_empty() => default.iter().map(|text| text.to_string()).collect(),
            _ => given,
        };
        Reading {
            dialects: or_default(self.dialect.clone(), &DIALECTS[..3]),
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
        let are_known = reading.dialects.iter().all(|name| DIALECTS.contains(&name.as_str()));
        Invalid::unless(are_known && !reading.dialects.is_empty(), "guard.dialect", || {
            format!("set it to one or more of `{}`", DIALECTS.join("`, `"))
        })?;
        Invalid::unless(!reading.paths.is_empty(), "guard.paths", || {
            "name the paths of the site's listings, such as [\"/shop\"]".into()
        })?;
        for path in &reading.paths {
            Invalid::unless(path.starts_with('/') && !path.contains(['?', '#', '*']), "guard.paths", || {
                format!("`{path}` is not a plain path; write it like \"/shop\", which covers all below it")
            })?;
        }
        let mut seen = HashSet::new();
        self.guarded_facets(reading).iter().try_for_each(|GuardedFacet { param, .. }| {
            Invalid::unless(!param.is_empty() && !param.contains(['[', ']', '=', '&']), "facet.param", || {
                format!("`{param}` is not a bare name; for `f[format][]` or `format[]`, write \"format\"")
            })?;
            Invalid::unless(seen.insert(param), "facet.param", || format!("two facets use `{param}`; change one"))
        })
    }
}
