//! The challenge at the edge. Each isolate counts for itself, and the platform's limiter for a whole data centre.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::net::IpAddr;

use facetgate_shared::challenge::{self, Doorkeeper, PassKey, Quota, Screening, Submission, Visitor};
use facetgate_shared::rules::{ChallengeRules, Rules};
use facetgate_shared::verdict::Verdict;
use web_sys::Response;
use worker::console_error;

use crate::bindings::{Exchange, Result, now, random};
use crate::reply;

/// A rate limiter that allows each key one request a second: see `wrangler.toml`.
const LIMITER: &str = "BUDGET";

thread_local! {
    static KEEPER: RefCell<Option<Doorkeeper>> = const { RefCell::new(None) };
    static TURN: Cell<u32> = const { Cell::new(0) };
}

impl Visitor for Exchange {
    fn header(&self, name: &'static str) -> Option<Cow<'_, str>> {
        Exchange::header(self, name).map(Cow::Owned)
    }

    fn address(&self) -> Option<IpAddr> {
        self.client()?.parse().ok()
    }

    fn is_https(&self) -> bool {
        self.site().starts_with("https:")
    }
}

fn with_keeper<T>(exchange: &Exchange, work: impl FnOnce(&mut Doorkeeper) -> T) -> Result<T> {
    KEEPER.with_borrow_mut(|keeper| match keeper {
        Some(keeper) => Ok(work(keeper)),
        None => Ok(work(keeper.insert(Doorkeeper::new(key(exchange)?)))),
    })
}

fn key(exchange: &Exchange) -> Result<PassKey> {
    if let Some(key) = exchange.variable("PASS_KEY") {
        return Ok(PassKey::new(key.as_bytes()));
    }
    console_error!("PASS_KEY is not set, so a pass holds only in the isolate that gave it. Deploy with `worker-vars`.");
    Ok(PassKey::new(&random::<32>()?))
}

/// By this isolate's own counts.
pub fn screen(exchange: &Exchange, rules: &ChallengeRules, verdict: Verdict) -> Result<Screening> {
    with_keeper(exchange, |keeper| keeper.screen(rules, exchange, exchange.target(), verdict, now()))
}

/// For a request whose URL is open to all.
pub fn note_open(exchange: &Exchange) -> Result<()> {
    match challenge::is_page_load(exchange) {
        true => with_keeper(exchange, |keeper| keeper.note_open_page(exchange, now())),
        false => Ok(()),
    }
}

/// Whether the data centre has room in one of `quotas`, or there are none. The limiter's rate is fixed when the
/// Worker is deployed, so a quota of five a second takes five keys in turn.
pub async fn has_room(exchange: &Exchange, quotas: &[Quota]) -> bool {
    for Quota { name, per_second } in quotas {
        let keys = (per_second.ceil() as u32).max(1);
        // Hashed, so that quotas whose requests alternate do not each get only some of their keys.
        let turn = TURN.replace(TURN.get().wrapping_add(1)).wrapping_mul(0x9e37_79b9);
        let key = (u64::from(turn) * u64::from(keys)) >> 32;
        if !exchange.exceeds_limit(LIMITER, format!("{} {name} {key}", exchange.site())).await {
            return true;
        }
    }
    quotas.is_empty()
}

fn html(exchange: &Exchange, rules: &Rules, target: &str, verdict: Verdict) -> Result<String> {
    let ticket = with_keeper(exchange, |keeper| keeper.ticket(now()))?;
    Ok(challenge::page(exchange, &rules.languages[0], target, verdict, ticket))
}

pub fn page(exchange: &Exchange, rules: &Rules, verdict: Verdict) -> Result<Response> {
    reply::challenge(verdict, html(exchange, rules, exchange.target(), verdict)?)
}

pub async fn redeem(
    exchange: &Exchange,
    rules: &Rules,
    challenge: &ChallengeRules,
    form: Submission<'_>,
) -> Result<Response> {
    let number = u64::from_le_bytes(random()?);
    match with_keeper(exchange, |keeper| keeper.redeem(challenge, exchange, form, number, now()))? {
        Some(grant) if has_room(exchange, &grant.proof.quotas()).await => reply::grant(&grant),
        _ => reply::refused_form(html(exchange, rules, form.target, Verdict::Challenge)?),
    }
}
