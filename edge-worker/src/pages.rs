//! What the origin serves: forwarded, or kept in the data centre's cache and refreshed behind a request.

use std::cell::RefCell;
use std::rc::Rc;

use facetgate_shared::challenge::Submission;
use facetgate_shared::gate::{Allowance, Freshness, Limit, Lookup, Method, Millis, Refreshes, Request, STALE_PATIENCE};
use facetgate_shared::protocol::{COUNT_PREFIX, DICTIONARY_HEADER, LIFETIME_HEADER, VERDICT_HEADER, has_etag};
use facetgate_shared::verdict::Verdict;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Response;
use worker::js_sys::Promise;

use crate::bindings::{Exchange, Result, now, settled, within};
use crate::cache::{self, Stored};
use crate::dictionary::confirmation;
use crate::limiter;
use crate::origin::{self, Failure, Outcome};
use crate::pass::pass;
use crate::reply::{self, amended, header};

/// How long a visitor waits for the origin when there is no copy to fall back on.
const PATIENCE: Millis = 10_000;
/// A fetch for the cache goes on this long, whether or not the visitor still waits.
const REFRESH_LIMIT: Millis = 25_000;

thread_local! {
    static REFRESHES: RefCell<Refreshes> = RefCell::default();
}

pub async fn direct(exchange: &Exchange, limit: Limit) -> Result<Response> {
    if limiter::admits(exchange, limit).await { forward(exchange).await } else { reply::too_many(exchange) }
}

async fn forward(exchange: &Exchange) -> Result<Response> {
    // A request body cannot be replayed. Ask the origin with a GET whether this path is its own, before sending
    // the body anywhere.
    let has_body = exchange.method() != Method::Read && exchange.request.body().is_some();
    let is_ours =
        exchange.target().starts_with(COUNT_PREFIX) || Submission::of(exchange.method(), exchange.target()).is_some();
    if has_body && !is_ours {
        match origin::get(exchange, exchange.target(), None, PATIENCE).await {
            Ok(response) if is_passed(&response) => return pass(exchange, Verdict::Pass).await,
            Ok(_) => {}
            Err(_) => return reply::unavailable(exchange),
        }
    }
    match origin::forward(exchange, PATIENCE).await {
        Ok(response) if is_passed(&response) => pass(exchange, Verdict::Pass).await,
        Ok(response) => amended(&response, response.status(), |headers| headers.delete(LIFETIME_HEADER)),
        Err(_) => reply::unavailable(exchange),
    }
}

/// Serves from the cache for as long as the origin allowed, and longer if the origin fails.
pub async fn cached(exchange: &Rc<Exchange>, lookup: Lookup) -> Result<Response> {
    let Some((stored, freshness)) = find(exchange, &lookup).await else { return miss(exchange, &lookup).await };
    let refreshing = refresh(exchange, &lookup, freshness).await;
    if freshness != Freshness::Expired {
        if let Some(etag) = header(&stored.response, DICTIONARY_HEADER) {
            confirmation(|state| state.observe(&etag, stored.asked_at));
        }
        return deliver(exchange, &stored.response, "hit");
    }
    let outcome = match refreshing {
        Some(fetching) => outcome_of(fetching, STALE_PATIENCE).await,
        None => Err(Failure::Unavailable),
    };
    match outcome {
        Ok(response) => deliver_fetched(exchange, &lookup, &response).await,
        Err(Failure::Unavailable) => deliver(exchange, &stored.response, "hit; detail=stale"),
        Err(Failure::Refused) => reply::unavailable(exchange),
    }
}

async fn find(exchange: &Exchange, lookup: &Lookup) -> Option<(Stored, Freshness)> {
    let stored = cache::get(&[exchange.site(), &lookup.key].concat()).await?;
    let freshness = Freshness::of(stored.asked_at, lifetime(&stored.response)?, now());
    let is_removed = lookup.denied && Some(stored.asked_at) <= confirmation(|state| state.confirmed_at());
    (!is_removed).then_some((stored, freshness))
}

/// Starts to fetch a cached page again, if that is due and allowed.
async fn refresh(exchange: &Rc<Exchange>, lookup: &Lookup, freshness: Freshness) -> Option<Promise> {
    if !REFRESHES.with_borrow_mut(|refreshes| refreshes.begin(&lookup.key, freshness, now())) {
        return None;
    }
    if !limiter::admits(exchange, lookup.limit.once_cached()).await {
        REFRESHES.with_borrow_mut(|refreshes| refreshes.end(&lookup.key));
        return None;
    }
    Some(exchange.spawn(fetch(exchange.clone(), lookup.key.clone(), true)))
}

async fn miss(exchange: &Rc<Exchange>, lookup: &Lookup) -> Result<Response> {
    if !limiter::admits(exchange, lookup.limit).await {
        return reply::too_many(exchange);
    }
    let outcome = outcome_of(exchange.spawn(fetch(exchange.clone(), lookup.key.clone(), false)), PATIENCE).await;
    let is_real = |response: &Response| lifetime(response).is_some() || is_passed(response);
    if lookup.limit == Limit::UnlessIndexable && !outcome.as_ref().is_ok_and(is_real) {
        limiter::count_afterwards(exchange).await;
    }
    match outcome {
        Ok(response) => deliver_fetched(exchange, lookup, &response).await,
        Err(_) => reply::unavailable(exchange),
    }
}

/// Asks the origin for `key` and updates the cache. Gives the response, or else whether our secret was refused.
async fn fetch(exchange: Rc<Exchange>, key: String, is_refresh: bool) -> JsValue {
    let asked_at = now();
    let outcome = origin::get(&exchange, &key, None, REFRESH_LIMIT).await;
    if is_refresh {
        REFRESHES.with_borrow_mut(|refreshes| refreshes.end(&key));
    }
    let response = match outcome {
        Ok(response) => response,
        Err(failure) => return (failure == Failure::Refused).into(),
    };
    let url = [exchange.site(), &key].concat();
    match lifetime(&response).filter(|_| response.status() == 200).and_then(|_| Response::clone(&response).ok()) {
        Some(copy) => exchange.afterwards(async move { cache::put(&url, &copy, asked_at).await }),
        None if is_refresh => exchange.afterwards(async move { cache::delete(&url).await }),
        None => {}
    }
    response.into()
}

/// Waits up to `patience` for a [`fetch`], which goes on regardless.
async fn outcome_of(fetching: Promise, patience: Millis) -> Outcome {
    let value: JsValue = within(patience, settled(fetching)).await.map_err(|_| Failure::Unavailable)?;
    match value.as_bool() {
        None => Ok(value.unchecked_into()),
        Some(true) => Err(Failure::Refused),
        Some(false) => Err(Failure::Unavailable),
    }
}

/// The key lacks the parameters that our dictionary ignores. But a redirect must keep them, and an origin with
/// another dictionary may not ignore them. In those cases the origin is asked again, for the visitor's own URL.
async fn deliver_fetched(exchange: &Exchange, lookup: &Lookup, response: &Response) -> Result<Response> {
    if is_passed(response) {
        return pass(exchange, Verdict::Pass).await;
    }
    // The origin was asked without the visitor's pass.
    if header(response, VERDICT_HEADER).as_deref() == Some(Verdict::Challenge.name()) {
        return direct(exchange, Limit::Always(Allowance::Pages)).await;
    }
    let has_more = exchange.target().contains('?') && exchange.target() != lookup.key;
    let may_differ = || {
        let etag = header(response, DICTIONARY_HEADER);
        (300..400).contains(&response.status()) || confirmation(|state| state.etag() != etag.as_deref())
    };
    if has_more && may_differ() && limiter::admits(exchange, Limit::Always(Allowance::Pages)).await {
        return forward(exchange).await;
    }
    deliver(exchange, response, "fwd=miss")
}

/// Whether the origin says that the path is another application's, which our copy does not know yet.
fn is_passed(response: &Response) -> bool {
    header(response, VERDICT_HEADER).as_deref() == Some(Verdict::Pass.name())
}

fn lifetime(response: &Response) -> Option<Millis> {
    Some(Millis::from(header(response, LIFETIME_HEADER)?.parse::<u32>().ok()?) * 1000)
}

/// Adapts a response that was fetched for everyone to this visitor.
fn deliver(exchange: &Exchange, response: &Response, outcome: &str) -> Result<Response> {
    let known = exchange
        .header("if-none-match")
        .zip(header(response, "etag"))
        .is_some_and(|(offered, etag)| has_etag(&offered, &etag));
    let status = if known && response.status() == 200 { 304 } else { response.status() };
    amended(response, status, |headers| {
        // The runtime decompresses the body if `Content-Encoding` is absent.
        if status == 304 || !exchange.accepts_gzip() {
            headers.delete("content-encoding")?;
            headers.delete("content-length")?;
        }
        if outcome.starts_with("hit") {
            headers.delete("server-timing")?;
            headers.delete("cache-status")?;
        }
        // The origin sets no cookies, and a load balancer's was meant for the Worker's own request.
        headers.delete("set-cookie")?;
        headers.delete(LIFETIME_HEADER)?;
        headers.set("vary", "accept-encoding")?;
        headers.append("cache-status", &format!("facetgate-edge; {outcome}"))
    })
}
