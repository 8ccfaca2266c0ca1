//! `[guard]`: the gate in front of a site that we do not serve.

use facetgate_shared::rules;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Config;
use super::check::address;
use crate::decode::{Invalid, list};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// The site's own server, as a scheme and a host. With it, `serve` is a reverse proxy for the site.
    pub upstream: Option<String>,
    /// Requests a second past `open_filters` that reach the site without a pass.
    pub budget: f64,
    /// For how long the upstream may be silent.
    pub timeout_seconds: u64,
    mode: Option<Enforcement>,
    max_age_hours: f64,
    /// No longer needed, but a configuration that has it still loads.
    #[serde(rename = "ids")]
    _ids: IgnoredAny,

    // These make up the `Reading`, which describes them.
    #[serde(deserialize_with = "list")]
    pub(super) dialect: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub(super) paths: Vec<String>,
    pub(super) open_filters: usize,
    #[serde(deserialize_with = "list")]
    pub(super) filters: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub(super) ignore: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub(super) actions: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub(super) records: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Enforcement {
    Shadow,
    Enforce,
}

impl Default for GuardSettings {
    fn default() -> Self {
        Self {
            upstream: None,
            budget: rules::ChallengeRules::default().budget,
            timeout_seconds: 60,
            mode: None,
            max_age_hours: 48.0,
            _ids: IgnoredAny,
            dialect: Vec::new(),
            paths: Vec::new(),
            open_filters: 1,
            filters: Vec::new(),
            ignore: Vec::new(),
            actions: Vec::new(),
            records: Vec::new(),
        }
    }
}

impl Config {
    pub(super) fn guard_rules(&self) -> Option<rules::Guard> {
        let guard = self.guard.as_ref()?;
        let reading = guard.reading();
        // Shadow mode is there to find wrong 404s. A proxy with no facets gives no 404, so it starts enforcing.
        let only_challenges = guard.upstream.is_some() && self.facets.is_empty();
        Some(rules::Guard {
            enforce: guard.mode.map_or(only_challenges, |mode| mode == Enforcement::Enforce),
            max_age_seconds: (guard.max_age_hours * 3600.0) as i64,
            facets: self.guarded_facets(&reading),
            challenge: self.challenge_rules()?,
            reading,
        })
    }

    pub(super) fn check_guard(&mut self) -> Result<(), Invalid> {
        let Some(guard) = &mut self.guard else { return Ok(()) };
        guard.upstream = guard.upstream.as_ref().map(|url| address(url, "guard.upstream")).transpose()?;
        Invalid::unless((0.0..=1e6).contains(&guard.budget), "guard.budget", || {
            "use 0 to 1000000 requests a second".into()
        })?;
        Invalid::unless((1..=86_400).contains(&guard.timeout_seconds), "guard.timeout_seconds", || {
            "use 1 to 86400".into()
        })?;
        Invalid::unless(guard.max_age_hours >= 0.0, "guard.max_age_hours", || "use 0 or more hours".into())?;
        let reading = guard.reading();
        self.check_reading(&reading)
    }
}
