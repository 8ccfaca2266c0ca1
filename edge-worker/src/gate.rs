//! What becomes of one request.

use std::rc::Rc;

use facetgate_shared::dictionary::{Compiled, Dictionary};
use facetgate_shared::protocol::{DICTIONARY_PATH, Service};
use facetgate_shared::route::{Lexicon, Page, split_target};
use facetgate_shared::verdict::{Ruling, Verdict, judge};
use web_sys::Response;

use crate::bindings::{Result, Time, Visit, now};
use crate::dictionary::{self, Held};
use crate::{guard, origin, pages, reply};

pub struct Judged {
    held: Held,
    ruling: Ruling,
}

impl Judged {
    /// `None` without a usable dictionary.
    fn of(visit: &Visit, now: Time) -> Option<Self> {
        dictionary::held(now).map(|held| Self { ruling: judge(&*held.dictionary, visit.target()), held })
    }

    /// Whether the answer would be the Worker's own, which takes a confirmed copy.
    fn turns_away(&self, visit: &Visit) -> bool {
        match &self.ruling {
            Ruling::Guarded(finding) => guard::rejects(visit, finding).is_some() && guard::can_confirm(visit),
            ruling => matches!(ruling, Ruling::Reject(_) | Ruling::Redirect { .. } | Ruling::Home { .. }),
        }
    }

    fn own_response(&self, visit: &Visit) -> Option<Result<Response>> {
        match &self.ruling {
            Ruling::Reject(rejection) => Some(reply::rejection(rejection, &self.held.dictionary)),
            Ruling::Redirect { location, .. } if visit.is_read() => Some(reply::redirect(location, 301)),
            Ruling::Home { location } if visit.is_read() => Some(reply::redirect(location, 302)),
            Ruling::Guarded(finding) => guard::rejects(visit, finding).map(reply::guarded),
            _ => None,
        }
    }
}

/// The response, if it takes no I/O; else the judgement so far.
pub fn answer_at_once(visit: &Rc<Visit>) -> std::result::Result<Response, Option<Box<Judged>>> {
    let now = now();
    let judged = Judged::of(visit, now).ok_or(None)?;
    if judged.held.confirmed
        && let Some(Ok(response)) = judged.own_response(visit)
    {
        dictionary::confirm_ahead(visit, now);
        return Ok(response);
    }
    Err(Some(Box::new(judged)))
}

pub async fn answer(visit: &Rc<Visit>, judged: Option<Box<Judged>>) -> Result<Response> {
    let mut judged = judged.map(|judged| *judged);
    if judged.is_none() {
        dictionary::read_asset(visit).await;
        judged = Judged::of(visit, now());
    }
    let mut confirmed = judged.as_ref().is_some_and(|judged| judged.held.confirmed);
    if !confirmed && judged.as_ref().is_some_and(|judged| judged.turns_away(visit)) {
        confirmed = dictionary::confirm(visit).await;
        judged = Judged::of(visit, now());
    }
    match &judged {
        Some(Judged { ruling: Ruling::Guarded(finding), .. }) => return guard::answer(visit, Some(finding)).await,
        Some(Judged { held, .. }) if held.dictionary.names().rules().guard.is_some() => {
            return guard::answer(visit, None).await;
        }
        None if guard::is_evident(visit) => return guard::answer(visit, None).await,
        _ => dictionary::confirm_ahead(visit, now()),
    }

    let Some(judged) = judged else {
        return if split_target(visit.target()).0 == DICTIONARY_PATH {
            reply::unknown()
        } else {
            pages::forward(visit, false).await
        };
    };
    match judged.own_response(visit).filter(|_| confirmed) {
        Some(response) => response,
        None => send_on(visit, &judged.ruling, &judged.held.dictionary).await,
    }
}

async fn send_on(visit: &Rc<Visit>, ruling: &Ruling, dictionary: &Compiled) -> Result<Response> {
    let names = dictionary.names();
    let may_be_indexable = |page: &Page| match page {
        Page::Listing(listing) => listing.has_indexable_shape(names.rules()),
        Page::Item(_) => true,
    };
    match ruling {
        Ruling::Pass => origin::pass(visit, Verdict::Pass).await,
        // Only for want of a confirmation: the page may exist by now.
        Ruling::Reject(_) => reply::unavailable(visit),
        Ruling::Serve { route, verdict: Verdict::Indexable } if visit.is_read() => {
            pages::cached(visit, &route.url(names)).await
        }
        Ruling::Undecided { route, location: None } if visit.is_read() && may_be_indexable(&route.page) => {
            pages::cached(visit, &route.url(names)).await
        }
        Ruling::Service(Service::Asset | Service::Robots | Service::Sitemap(_)) if visit.is_read() => {
            pages::cached(visit, split_target(visit.target()).0).await
        }
        _ => {
            let is_limited = match ruling {
                Ruling::Serve { verdict, .. } => *verdict == Verdict::Usable,
                Ruling::Undecided { route, .. } => !may_be_indexable(&route.page),
                other => matches!(other, Ruling::Service(Service::Count | Service::Finder)),
            };
            if is_limited && visit.is_over_limit().await {
                reply::too_many(visit)
            } else {
                pages::forward(visit, true).await
            }
        }
    }
}
