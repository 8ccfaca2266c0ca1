//! The settings of the challenge.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChallengeRules {
    /// Requests a second that get through with no pass, because they come from the site's own pages.
    pub budget: f64,
    /// Requests a second for each pass.
    pub pass_rate: f64,
    pub pass_seconds: u32,
    /// The names of cookies that mark a signed-in user. A `*` at the end stands for any rest.
    pub signed_in: Vec<String>,
    /// Addresses that always get through.
    pub allow: Vec<IpNet>,
    /// The site's scheme and host, if browsers send it no `Sec-Fetch-*`: it is on plain HTTP, and not on loopback.
    pub plain_site: Option<String>,
}

/// No rate is NaN: the configuration refuses it.
impl Eq for ChallengeRules {}

impl Default for ChallengeRules {
    fn default() -> Self {
        Self {
            budget: 5.0,
            pass_rate: 2.0,
            pass_seconds: 86_400,
            // WordPress, and Drupal with and without TLS.
            signed_in: ["wordpress_logged_in_*", "SSESS*", "SESS*"].map(String::from).into(),
            allow: Vec::new(),
            plain_site: None,
        }
    }
}

impl ChallengeRules {
    pub(crate) fn is_session_cookie(&self, name: &str) -> bool {
        self.signed_in
            .iter()
            .any(|known| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start)))
    }
}
