//! This isolate's copy of the dictionary, and how long the origin has vouched for it.
//!
//! Requests share plain data only. One that awaited another's future would fail, and any request can
//! vanish midway, so the "in progress" mark expires.

mod confirm;

use std::cell::RefCell;
use std::rc::Rc;

pub use confirm::{confirm, confirm_ahead, has_failed_within};
use facetgate_shared::dictionary::Compiled;
use facetgate_shared::protocol::EDGE_LIFETIME_SECONDS;
use worker::console_error;

use crate::bindings::{File, Time, Visit};

pub const CONFIRMATION_LASTS: Time = EDGE_LIFETIME_SECONDS as Time * 1000.0;

#[derive(Default)]
struct State {
    /// `None` makes the Worker a plain proxy.
    copy: Option<Rc<Compiled>>,
    /// Of the last file that we got, usable or not.
    etag: Option<String>,
    /// Whether that file, if it said so at all, was a guarded site's.
    of_a_guard: bool,
    has_read_asset: bool,
    /// When the origin was asked, the last time that it answered with our ETag.
    confirmed_at: Time,
    /// When a response last named another ETag, and which.
    doubt: Option<(Time, String)>,
    confirming_until: Time,
    /// After a failure, no new attempt starts before this.
    resting_until: Time,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub struct Held {
    pub dictionary: Rc<Compiled>,
    /// Only a confirmed copy may reject or redirect.
    pub confirmed: bool,
}

pub fn held(now: Time) -> Option<Held> {
    STATE.with_borrow(|state| {
        Some(Held { dictionary: state.copy.clone()?, confirmed: now < state.confirmed_at + CONFIRMATION_LASTS })
    })
}

pub fn was_of_a_guard() -> bool {
    STATE.with_borrow(|state| state.of_a_guard)
}

/// Each request that finds the isolate cold reads the asset itself, and the first to finish installs it.
pub async fn read_asset(visit: &Visit) {
    if STATE.with_borrow(|state| state.has_read_asset) {
        return;
    }
    let file = visit.dictionary_asset().await;
    if STATE.with_borrow_mut(|state| std::mem::replace(&mut state.has_read_asset, true)) {
        return;
    }
    match file {
        Ok(file) => install(file, None),
        Err(error) => web_sys::console::error_2(&"Cannot read the dictionary asset:".into(), &error),
    }
}

/// A file that cannot be used still replaces the copy, since the origin no longer vouches for that one.
fn install(file: File, etag: Option<String>) {
    let of_a_guard = Compiled::is_of_a_guard(&file);
    let copy =
        Compiled::decode(file).inspect_err(|error| console_error!("Forwarding every request, because {error}")).ok();
    STATE.with_borrow_mut(|state| {
        state.etag = copy.as_ref().map(Compiled::etag).or(etag);
        state.of_a_guard = of_a_guard || (state.of_a_guard && copy.is_none());
        state.copy = copy.map(Rc::new);
        state.confirmed_at = 0.0;
    });
}

/// Takes note of the ETag that an origin response from `at` names. Another than ours ends the
/// confirmation, so that the links on a new page work at once.
pub fn observe(etag: String, at: Time) {
    STATE.with_borrow_mut(|state| {
        if state.etag.as_ref() != Some(&etag) && at >= state.confirmed_at {
            state.confirmed_at = 0.0;
            if state.doubt.as_ref().is_none_or(|(doubted_at, _)| at >= *doubted_at) {
                state.doubt = Some((at, etag));
            }
        }
    });
}
