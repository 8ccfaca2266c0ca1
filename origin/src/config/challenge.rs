//! `[challenge]`: who gets a page that is not open to all.

use std::net::IpAddr;

use facetgate_shared::rules::ChallengeRules;
use ipnet::IpNet;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

use super::{Config, Secret};
use crate::decode::{Invalid, list};

/// Anyone with a pass can try keys against it, so a secret that signs passes must be too long to guess.
const SHORTEST_SECRET: usize = 32;
/// A served page costs far less than a guarded one.
const SERVED_BUDGET: f64 = 100.0;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Challenge {
    /// Whether a served site keeps its `usable` pages for people.
    usable: bool,
    /// For a served site, what `guard.budget` is for a guarded one.
    budget: Option<f64>,
    pass_rate: f64,
    pass_hours: f64,
    #[serde(deserialize_with = "list")]
    signed_in: Vec<String>,
    #[serde(deserialize_with = "networks")]
    allow: Vec<IpNet>,
    secret: Option<Secret>,
}

impl Default for Challenge {
    fn default() -> Self {
        let ChallengeRules { pass_rate, pass_seconds, signed_in, allow, .. } = ChallengeRules::default();
        let pass_hours = f64::from(pass_seconds) / 3600.0;
        Self { usable: false, budget: None, pass_rate, pass_hours, signed_in, allow, secret: None }
    }
}

/// Reads addresses, and networks such as `192.0.2.0/24`.
pub(super) fn networks<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<IpNet>, D::Error> {
    let read = |text: String| {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map_err(|_| D::Error::custom(format!("`{text}` is not an address, or a network such as 192.0.2.0/24")))
    };
    list(from)?.into_iter().map(read).collect()
}

/// Whether browsers send `Sec-Fetch-*` to this site.
fn is_trustworthy(site: &str) -> bool {
    Url::parse(site).is_ok_and(|url| match url.host() {
        _ if url.scheme() == "https" => true,
        Some(Host::Domain(name)) => name.rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

impl Config {
    /// `None` for a served site that challenges nobody.
    pub fn challenge_rules(&self) -> Option<ChallengeRules> {
        let challenge = &self.challenge;
        let served = challenge.usable.then(|| challenge.budget.unwrap_or(SERVED_BUDGET));
        Some(ChallengeRules {
            budget: self.guard.as_ref().map(|guard| guard.budget).or(served)?,
            pass_rate: challenge.pass_rate,
            pass_seconds: (challenge.pass_hours * 3600.0).ceil() as u32,
            signed_in: challenge.signed_in.clone(),
            allow: challenge.allow.clone(),
            plain_site: Some(self.site.url.clone()).filter(|url| !is_trustworthy(url)),
        })
    }

    /// The setting that passes are signed with, if one will do.
    pub fn pass_secret(&self) -> Option<&Secret> {
        let secret = self.challenge.secret.as_ref().or(self.edge.secret.as_ref());
        secret.filter(|secret| secret.0.len() >= SHORTEST_SECRET)
    }

    pub(super) fn check_challenge(&self) -> Result<(), Invalid> {
        let challenge = &self.challenge;
        for (key, number, least, most) in [
            ("challenge.budget", challenge.budget.unwrap_or(0.0), 0.0, 1e6),
            ("challenge.pass_rate", challenge.pass_rate, 0.01, 1e6),
            ("challenge.pass_hours", challenge.pass_hours, 0.001, 8760.0),
        ] {
            Invalid::unless((least..=most).contains(&number), key, || {
                format!("{number} is out of range; use {least} to {most}")
            })?;
        }
        Invalid::unless(self.guard.is_none() || challenge.budget.is_none(), "challenge.budget", || {
            "this is for a served site; set `guard.budget`".into()
        })?;
        Invalid::unless(challenge.secret.is_none() || self.pass_secret().is_some(), "challenge.secret", || {
            format!("use {SHORTEST_SECRET} characters or more, such as the output of `openssl rand -hex 32`")
        })?;
        challenge.signed_in.iter().try_for_each(|name| {
            let start = name.strip_suffix('*').unwrap_or(name);
            Invalid::unless(!start.is_empty() && !start.contains(['*', '=', ';', ' ']), "challenge.signed_in", || {
                format!("`{name}` is not a cookie's name, or the start of one and a `*`")
            })
        })
    }
}
