//! Requests for a site that we do not serve. It must work without us, so whatever is not sure passes.

use std::rc::Rc;

use facetgate_shared::guard::Finding;
use facetgate_shared::verdict::Verdict;
use web_sys::Response;
use worker::console_log;

use crate::bindings::{Result, Time, Visit, now};
use crate::{dictionary, origin, reply};

fn has_origin(visit: &Visit) -> bool {
    visit.variable("ORIGIN_URL").is_some()
}

/// Whether the site is a guarded one, as far as can be told without a usable dictionary.
pub fn is_evident(visit: &Visit) -> bool {
    dictionary::was_of_a_guard() || visit.variable("GUARD").is_some_and(|guard| guard == "true") || !has_origin(visit)
}

fn verdict_of(visit: &Visit, finding: &Finding) -> Option<Verdict> {
    finding.reason_at((now() / 1000.0) as i64).filter(|_| visit.is_read()).map(Verdict::from)
}

/// The verdict with which the Worker would answer by itself.
pub fn rejects(visit: &Visit, finding: &Finding) -> Option<Verdict> {
    verdict_of(visit, finding).filter(|_| finding.enforced)
}

/// Whether a rejection should wait for a confirmation. With no origin running, the copy in hand decides.
pub fn can_confirm(visit: &Visit) -> bool {
    has_origin(visit) && !dictionary::has_failed_within(dictionary::CONFIRMATION_LASTS)
}

pub async fn answer(visit: &Rc<Visit>, finding: Option<&Finding>) -> Result<Response> {
    /// An origin may be off for days, and need not be asked twice a second.
    const REST: Time = 2000.0;
    if has_origin(visit) && !dictionary::has_failed_within(REST) {
        dictionary::confirm_ahead(visit, now());
    }
    match finding.and_then(|finding| Some((verdict_of(visit, finding)?, finding.enforced))) {
        Some((verdict, true)) => reply::guarded(verdict),
        Some((verdict, false)) => {
            console_log!("Passed in shadow mode: {} {}", verdict.name(), visit.target());
            origin::pass(visit, verdict).await
        }
        None => origin::pass(visit, Verdict::Pass).await,
    }
}
