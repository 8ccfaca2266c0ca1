//! The challenge at the origin: the shared rules with a clock, a key and metrics.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use facetgate_shared::challenge::{self, Admission, Doorkeeper, Grant, PassKey, Proof, Screening, Submission};
use facetgate_shared::gate::Millis;
use facetgate_shared::rules::ChallengeRules;
use facetgate_shared::verdict::Verdict;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use ring::hmac;

use super::Caller;
use crate::backends::metrics::Metrics;
use crate::catalog::store::Store;
use crate::config::Config;

/// What signs this site's passes, here and in its Worker. It does not give away the secret that it is made from.
pub async fn pass_key(config: &Config, store: &Store) -> Result<String> {
    let secret = match config.pass_secret() {
        Some(secret) => secret.expose().to_owned(),
        None => store.pass_secret().await.context("cannot read the key for passes from the database")?,
    };
    Ok(hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), b"facetgate passes")))
}

pub struct Door {
    keeper: Mutex<Doorkeeper>,
    rules: ChallengeRules,
    language: String,
    counts: DoorCounts,
}

struct DoorCounts {
    challenged: Counter,
    over_budget: Counter,
    listed: Counter,
    pass: Counter,
    signed_in: Counter,
    same_origin: Counter,
    form: Counter,
    work: Counter,
    refused: Counter,
}

impl DoorCounts {
    fn new(metrics: &Metrics) -> Self {
        let screened = |outcome| metrics.screenings.get_or_create_owned(&[("outcome", outcome)]);
        let posted = |outcome| metrics.passes.get_or_create_owned(&[("outcome", outcome)]);
        Self {
            challenged: screened("challenged"),
            over_budget: screened("over-budget"),
            listed: screened("listed"),
            pass: screened("pass"),
            signed_in: screened("signed-in"),
            same_origin: screened("same-origin"),
            form: posted("form"),
            work: posted("work"),
            refused: posted("refused"),
        }
    }
}

/// The wall clock, since other instances check the passes that we issue.
fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
}

impl Door {
    /// `None` for a site that challenges nobody.
    pub async fn open(config: &Config, store: &Store, metrics: &Metrics) -> Result<Option<Self>> {
        // Every site has the series, so that one dashboard suits all.
        let counts = DoorCounts::new(metrics);
        let Some(rules) = config.challenge_rules() else { return Ok(None) };
        metrics.budget.set(rules.budget);
        let keeper = Mutex::new(Doorkeeper::new(PassKey::new(pass_key(config, store).await?.as_bytes())));
        Ok(Some(Self { keeper, rules, language: config.fallback_language(), counts }))
    }

    /// Whether the visitor may have `target`, whose verdict is enforced.
    pub fn admits(&self, caller: Caller, target: &str, verdict: Verdict) -> bool {
        let now = now();
        let screening = self.keeper.lock().screen(&self.rules, &caller, target, verdict, now);
        let count = match screening {
            Screening::Challenged => &self.counts.challenged,
            Screening::OverBudget => &self.counts.over_budget,
            Screening::Admitted(Admission::Listed) => &self.counts.listed,
            Screening::Admitted(Admission::Pass(_)) => &self.counts.pass,
            Screening::Admitted(Admission::SignedIn) => &self.counts.signed_in,
            Screening::Admitted(Admission::SameOrigin(_)) => &self.counts.same_origin,
        };
        count.inc();
        matches!(screening, Screening::Admitted(_))
    }

    /// For a request whose URL is open to all.
    pub fn note_open(&self, caller: Caller) {
        if challenge::is_page_load(&caller) {
            self.keeper.lock().note_open_page(&caller, now());
        }
    }

    pub fn page(&self, caller: Caller, target: &str, verdict: Verdict) -> String {
        let now = now();
        let ticket = self.keeper.lock().ticket(now);
        challenge::page(&caller, &self.language, target, verdict, ticket)
    }

    pub fn redeem(&self, caller: Caller, form: Submission) -> Option<Grant> {
        let grant = self.keeper.lock().redeem(&self.rules, &caller, form, rand::random(), now());
        let count = match grant.as_ref().map(|grant| grant.proof) {
            Some(Proof::Form) => &self.counts.form,
            Some(Proof::Work) => &self.counts.work,
            None => &self.counts.refused,
        };
        count.inc();
        grant
    }
}
