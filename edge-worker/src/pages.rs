//! What the origin serves: forwarded, or kept in the data centre's cache and revalidated behind a request.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use facetgate_shared::protocol::{COUNT_PREFIX, DICTIONARY_HEADER, LIFETIME_HEADER, VERDICT_HEADER, has_etag};
use facetgate_shared::verdict::Verdict;
use web_sys::Response;

use crate::bindings::{Result, Time, Visit, now};
use crate::cache::{self, Stored};
use crate::dictionary;
use crate::origin::{self, Failure};
use crate::reply::{self, amended, header};

const LIMIT: Duration = Duration::from_secs(10);
/// With an old copy to fall back on, a visitor should not wait long.
const LIMIT_WITH_STALE: Duration = Duration::from_millis(1200);

thread_local! {
    /// The cache collapses nothing, so this keeps a hot page to one revalidation at a time in each isolate.
    static REVALIDATING_UNTIL: RefCell<BTreeMap<String, Time>> = const { RefCell::new(BTreeMap::new()) };
}

/// `exists` if the dictionary has the page.
pub async fn forward(visit: &Visit, exists: bool) -> Result<Response> {
    // A body can be sent only once, so the origin is first asked whose it is.
    if !visit.is_read() && visit.request.body().is_some() && !(exists && visit.target().starts_with(COUNT_PREFIX)) {
        match origin::get(visit, visit.target(), None, LIMIT).await {
            Ok(response) if is_passed(&response) => return origin::pass(visit, Verdict::Pass).await,
            Ok(_) => {}
            Err(_) => return reply::unavailable(visit),
        }
    }
    match checked(origin::forward(visit, LIMIT).await, exists) {
        Ok(response) if is_passed(&response) => origin::pass(visit, Verdict::Pass).await,
        Ok(response) => amended(&response, response.status(), |headers| headers.delete(LIFETIME_HEADER)),
        Err(_) => reply::unavailable(visit),
    }
}

/// Serves what has this canonical `target`, from the cache for as long as the origin allowed.
pub async fn cached(visit: &Rc<Visit>, target: &str) -> Result<Response> {
    let url = [visit.site(), target].concat();
    let stored = cache::get(&url).await;
    if let Some(Stored { response, asked_at }) = &stored {
        let (age, lifetime) = (now() - asked_at, lifetime(response).unwrap_or(0.0));
        if age < lifetime {
            header(response, DICTIONARY_HEADER).into_iter().for_each(|etag| dictionary::observe(etag, *asked_at));
            if age >= lifetime / 2.0 && begin_revalidating(&url) {
                let later = visit.clone();
                visit.afterwards(async move { _ = fetch(&later, url, LIMIT).await });
            }
            return deliver(visit, response, "hit");
        }
    }
    match (fetch(visit, url, if stored.is_some() { LIMIT_WITH_STALE } else { LIMIT }).await, stored) {
        (Ok(response), _) if is_passed(&response) => origin::pass(visit, Verdict::Pass).await,
        (Ok(response), _) => deliver(visit, &response, "fwd=miss"),
        (Err(Failure::Unreachable), Some(stale)) => deliver(visit, &stale.response, "hit; detail=stale"),
        (Err(_), _) => reply::unavailable(visit),
    }
}

/// Asks the origin, and updates the entry at `url` after the response.
async fn fetch(visit: &Visit, url: String, limit: Duration) -> std::result::Result<Response, Failure> {
    let asked_at = now();
    // With the visitor's own parameters: the page ignores them, but a redirect must keep them.
    let response = checked(origin::get(visit, visit.target(), None, limit).await, true)?;
    let copy = lifetime(&response).filter(|_| response.status() == 200).and_then(|_| Response::clone(&response).ok());
    visit.afterwards(async move {
        match copy {
            Some(copy) => cache::put(&url, &copy, asked_at).await,
            None => cache::delete(&url).await,
        }
    });
    Ok(response)
}

/// Sorts out the responses that are a failure of the origin, or of something between it and us.
fn checked(outcome: std::result::Result<Response, Failure>, exists: bool) -> std::result::Result<Response, Failure> {
    let response = outcome?;
    let named = header(&response, DICTIONARY_HEADER);
    // A balancer or tunnel with no origin behind it may answer 404 to everything.
    let stranger_denies = exists && named.is_none() && matches!(response.status(), 404 | 410);
    named.into_iter().for_each(|etag| dictionary::observe(etag, now()));
    if response.status() >= 500 || stranger_denies { Err(Failure::Unreachable) } else { Ok(response) }
}

/// Whether the path is another application's, which our copy does not know yet.
fn is_passed(response: &Response) -> bool {
    header(response, VERDICT_HEADER).as_deref() == Some(Verdict::Pass.name())
}

fn lifetime(response: &Response) -> Option<Time> {
    Some(Time::from(header(response, LIFETIME_HEADER)?.parse::<u32>().ok()?) * 1000.0)
}

fn begin_revalidating(url: &str) -> bool {
    let now = now();
    REVALIDATING_UNTIL.with_borrow_mut(|until| {
        until.retain(|_, until| now < *until);
        !until.contains_key(url) && until.insert(url.to_owned(), now + LIMIT_WITH_STALE.as_millis() as Time).is_none()
    })
}

/// Fits a response that was fetched for everyone to this visitor.
fn deliver(visit: &Visit, response: &Response, outcome: &str) -> Result<Response> {
    let known = visit
        .header("if-none-match")
        .zip(header(response, "etag"))
        .is_some_and(|(offered, etag)| has_etag(&offered, &etag));
    let status = if known && response.status() == 200 { 304 } else { response.status() };
    amended(response, status, |headers| {
        // Without this header the runtime unpacks the body.
        if status == 304 || !visit.accepts_gzip() {
            headers.delete("content-encoding")?;
            headers.delete("content-length")?;
        }
        if outcome.starts_with("hit") {
            headers.delete("server-timing")?;
            headers.delete("cache-status")?;
        }
        headers.delete(LIFETIME_HEADER)?;
        headers.set("vary", "accept-encoding")?;
        headers.append("cache-status", &format!("facetgate-edge; {outcome}"))
    })
}
