//! Asking the origin whether our copy is current, through the data centre's cache.

use std::rc::Rc;
use std::time::Duration;

use facetgate_shared::protocol::DICTIONARY_PATH;
use web_sys::Response;
use worker::Delay;

use super::{CONFIRMATION_LASTS, STATE, install};
use crate::bindings::{File, Result, Time, Visit, now, within};
use crate::reply::header;
use crate::{cache, origin};

/// From this age on, a confirmation is renewed behind a request.
const RENEW_AFTER: Time = CONFIRMATION_LASTS / 2.0;
const LIMIT: Duration = Duration::from_secs(5);
const REST: Time = 500.0;
const POLL: Duration = Duration::from_millis(10);

fn is_younger_than(age: Time) -> bool {
    STATE.with_borrow(|state| now() < state.confirmed_at + age)
}

/// Whether the last attempt failed, no longer ago than `age`.
pub fn has_failed_within(age: Time) -> bool {
    STATE.with_borrow(|state| now() < state.resting_until - REST + age)
}

/// Marks a confirmation as in progress, unless one is, or one has just failed.
fn begin(now: Time) -> bool {
    STATE.with_borrow_mut(|state| {
        let may = now >= state.confirming_until.max(state.resting_until);
        if may {
            state.confirming_until = now + LIMIT.as_millis() as Time;
        }
        may
    })
}

/// Renews an aging confirmation after the response, so that no visitor waits for one.
pub fn confirm_ahead(visit: &Rc<Visit>, now: Time) {
    if STATE.with_borrow(|state| now >= state.confirmed_at + RENEW_AFTER) && begin(now) {
        let later = visit.clone();
        visit.afterwards(async move { _ = attempt(&later, RENEW_AFTER).await });
    }
}

/// Waits until the copy is confirmed or replaced. `false` if the origin does not vouch for any.
pub async fn confirm(visit: &Rc<Visit>) -> bool {
    // Counted in polls: twice the time of one attempt, in case the request that made it has vanished.
    for _ in 0..2 * LIMIT.as_millis() / POLL.as_millis() {
        if is_younger_than(CONFIRMATION_LASTS) {
            return true;
        }
        if begin(now()) {
            return attempt(visit, CONFIRMATION_LASTS).await;
        }
        if STATE.with_borrow(|state| now() < state.resting_until) {
            break;
        }
        Delay::from(POLL).await;
    }
    false
}

/// Takes the data centre's confirmation if it is younger than `wanted_age`, and asks the origin otherwise.
async fn attempt(visit: &Rc<Visit>, wanted_age: Time) -> bool {
    let work = async {
        adopt_shared(visit).await;
        if is_younger_than(wanted_age) { Ok(()) } else { ask_origin(visit).await }
    };
    let confirmed = within(LIMIT, work).await.is_ok();
    STATE.with_borrow_mut(|state| {
        state.confirming_until = 0.0;
        state.resting_until = if confirmed { 0.0 } else { now() + REST };
    });
    confirmed
}

/// The cache holds the last confirmation, which is only an ETag and a time, and the file apart from it.
fn cache_url(visit: &Visit, file: Option<&str>) -> String {
    format!("{}{DICTIONARY_PATH}/{}", visit.site(), file.map_or("confirmed", |etag| etag.trim_matches('"')))
}

async fn adopt_shared(visit: &Visit) -> Option<()> {
    let shared = cache::get(&cache_url(visit, None)).await?;
    let etag = header(&shared.response, "etag")?;
    let is_useful = || {
        STATE.with_borrow(|state| {
            let overtaken = state.doubt.as_ref().is_some_and(|(at, named)| *at >= shared.asked_at && *named != etag);
            !overtaken && shared.asked_at > state.confirmed_at && now() < shared.asked_at + CONFIRMATION_LASTS
        })
    };
    if is_useful() && STATE.with_borrow(|state| state.etag.as_ref() != Some(&etag)) {
        let file = File::of(&cache::get(&cache_url(visit, Some(&etag))).await?.response).await.ok()?;
        install(file, Some(etag.clone()));
    }
    is_useful().then(|| STATE.with_borrow_mut(|state| state.confirmed_at = shared.asked_at))
}

async fn ask_origin(visit: &Rc<Visit>) -> Result<()> {
    let (ours, asked_at) = (STATE.with_borrow(|state| state.etag.clone()), now());
    let response = origin::get(visit, DICTIONARY_PATH, ours.as_deref(), LIMIT).await.map_err(|_| "no response")?;
    // A proxy that compresses the file makes its ETag weak.
    let etag = header(&response, "etag").ok_or("no ETag")?.trim_start_matches("W/").to_owned();
    let file = match response.status() {
        304 if ours.as_ref() == Some(&etag) => None,
        200 => {
            let copy = Response::clone(&response)?;
            install(File::of(&response).await?, Some(etag.clone()));
            Some(copy)
        }
        _ => return Err("the origin does not confirm".into()),
    };
    STATE.with_borrow_mut(|state| state.confirmed_at = asked_at);

    let (confirmation, later) = (Response::new_with_opt_str(Some("confirmed"))?, visit.clone());
    confirmation.headers().set("etag", &etag)?;
    visit.afterwards(async move {
        if let Some(file) = file {
            cache::put(&cache_url(&later, Some(&etag)), &file, asked_at).await;
        }
        cache::put(&cache_url(&later, None), &confirmation, asked_at).await;
    });
    Ok(())
}
