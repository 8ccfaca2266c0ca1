//! One request: judge its URL, decide, and carry the action out.

use std::rc::Rc;

use facetgate_shared::dictionary::Compiled;
use facetgate_shared::gate::{Action, Forwarding, Millis, Request, Trust, decide, plan_forwarding};
use facetgate_shared::rules::Mode;
use facetgate_shared::verdict::{Ruling, Verdict, judge};
use web_sys::Response;
use worker::console_log;

use crate::bindings::{Exchange, Result, now};
use crate::pass::pass;
use crate::{confirm, dictionary, pages, reply};

pub struct Judged {
    dictionary: Rc<Compiled>,
    ruling: Ruling,
}

impl Judged {
    /// `None` without a usable dictionary.
    fn of(exchange: &Exchange) -> Option<Self> {
        dictionary::copy().map(|dictionary| Self { ruling: judge(&*dictionary, exchange.target()), dictionary })
    }

    /// Judges again only if the dictionary has been replaced since.
    fn updated(judged: Option<Self>, exchange: &Exchange) -> Option<Self> {
        let is_current = |judged: &Self| dictionary::copy().is_some_and(|copy| Rc::ptr_eq(&copy, &judged.dictionary));
        judged.filter(is_current).or_else(|| Self::of(exchange))
    }

    fn action(&self, exchange: &Exchange, now: Millis) -> Action<'_> {
        let mode = dictionary::mode();
        decide(&self.ruling, dictionary::confirmation(|state| state.trust(mode, now)), exchange)
    }

    /// `None` if the action takes I/O.
    fn own_response(&self, action: Action) -> Option<Result<Response>> {
        Some(match action {
            Action::Reject(rejection) => reply::rejection(rejection, &self.dictionary),
            Action::Redirect { location, permanent } => reply::redirect(location, if permanent { 301 } else { 302 }),
            Action::RefuseMethod { allowed } => reply::wrong_method(allowed),
            Action::Block(verdict) => reply::guarded(verdict),
            Action::Serve | Action::Unsure | Action::Report(_) | Action::Pass => return None,
        })
    }
}

/// The response, if it takes no I/O; else the ruling, for [`answer`].
pub fn answer_at_once(exchange: &Rc<Exchange>) -> std::result::Result<Response, Option<Box<Judged>>> {
    let (judged, now) = (Judged::of(exchange).ok_or(None)?, now());
    if let Some(Ok(response)) = judged.own_response(judged.action(exchange, now)) {
        confirm::renew(exchange, now);
        return Ok(response);
    }
    Err(Some(Box::new(judged)))
}

pub async fn answer(exchange: &Rc<Exchange>, mut judged: Option<Judged>) -> Result<Response> {
    dictionary::read_asset(exchange).await;
    judged = Judged::updated(judged, exchange);
    let needs_confirmation = |judged: &Judged| decide(&judged.ruling, Trust::RulesAndData, &**exchange).turns_away();
    if judged.as_ref().is_some_and(needs_confirmation) {
        confirm::wait(exchange).await;
        judged = Judged::updated(judged, exchange);
    }
    confirm::renew(exchange, now());

    let Some(judged) = judged else {
        return match dictionary::mode() {
            Mode::Serve => forward(exchange, None).await,
            Mode::Guard => pass(exchange, Verdict::Pass).await,
        };
    };
    let action = judged.action(exchange, now());
    match (judged.own_response(action), action) {
        (Some(response), _) => response,
        (None, Action::Pass) => pass(exchange, Verdict::Pass).await,
        (None, Action::Report(verdict)) => {
            console_log!("Passed in shadow mode: {} {}", verdict.name(), exchange.target());
            pass(exchange, verdict).await
        }
        (None, _) => forward(exchange, Some(&judged)).await,
    }
}

async fn forward(exchange: &Rc<Exchange>, judged: Option<&Judged>) -> Result<Response> {
    let judged = judged.map(|judged| (&*judged.dictionary, &judged.ruling));
    match plan_forwarding(judged, exchange.target(), exchange.method()) {
        Forwarding::Cached(lookup) => pages::cached(exchange, lookup).await,
        Forwarding::Direct(limit) => pages::direct(exchange, limit).await,
        Forwarding::Hidden => reply::unknown(),
    }
}
