//! One request: judge its URL, decide, and carry the action out.

use std::cell::OnceCell;
use std::rc::Rc;

use facetgate_shared::challenge::{Quota, Screening, Submission};
use facetgate_shared::dictionary::{Compiled, Dictionary};
use facetgate_shared::gate::{Action, Forwarding, Method, Millis, Request, Trust, decide, plan_forwarding};
use facetgate_shared::route::Lexicon;
use facetgate_shared::rules::{ChallengeRules, Mode, Rules};
use facetgate_shared::verdict::{Ruling, Verdict, judge};
use web_sys::Response;

use crate::bindings::{Exchange, Result, now};
use crate::pass::pass;
use crate::{confirm, dictionary, door, pages, reply};

pub struct Judged {
    dictionary: Rc<Compiled>,
    ruling: Ruling,
    /// Kept, because screening a visitor counts the request.
    screening: OnceCell<Screening>,
}

impl Judged {
    /// `None` without a usable dictionary.
    fn of(exchange: &Exchange) -> Option<Self> {
        dictionary::copy().map(|dictionary| Self {
            ruling: judge(&*dictionary, exchange.target()),
            dictionary,
            screening: OnceCell::new(),
        })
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

    fn rules(&self) -> &Rules {
        self.dictionary.names().rules()
    }

    /// `None` for a served site, whose origin does the challenging.
    fn challenge_rules(&self) -> Option<&ChallengeRules> {
        self.rules().guard.as_ref().map(|guard| &guard.challenge)
    }

    /// The quotas that the visitor must also find room in; `None` if this isolate does not admit them.
    fn admission(&self, exchange: &Exchange, verdict: Verdict) -> Result<Option<Vec<Quota>>> {
        let Some(rules) = self.challenge_rules() else { return Ok(Some(Vec::new())) };
        let screening = self.screening.get().copied().map_or_else(|| door::screen(exchange, rules, verdict), Ok)?;
        Ok(match self.screening.get_or_init(|| screening) {
            Screening::Admitted(admission) => Some(admission.quotas(rules)),
            Screening::Challenged | Screening::OverBudget => None,
        })
    }

    /// `None` if the action takes I/O.
    fn own_response(&self, exchange: &Exchange, action: Action) -> Option<Result<Response>> {
        Some(match action {
            Action::Reject(rejection) => reply::rejection(rejection, &self.dictionary),
            Action::Redirect { location, permanent } => reply::redirect(location, if permanent { 301 } else { 302 }),
            Action::RefuseMethod { .. } if form_of(exchange).is_some() => return None,
            Action::RefuseMethod { allowed } => reply::wrong_method(allowed),
            Action::Block(verdict) => match self.admission(exchange, verdict) {
                Ok(Some(_)) => return None,
                Ok(None) => door::page(exchange, self.rules(), verdict),
                Err(error) => Err(error),
            },
            Action::Serve | Action::Unsure | Action::Report(_) | Action::Pass => return None,
        })
    }
}

fn form_of(exchange: &Exchange) -> Option<Submission<'_>> {
    // The URL first, which takes no call into JavaScript.
    Submission::of(Method::Post, exchange.target()).filter(|_| exchange.method() == Method::Post)
}

/// The response, if it takes no I/O; else the ruling, for [`answer`].
pub fn answer_at_once(exchange: &Rc<Exchange>) -> std::result::Result<Response, Option<Box<Judged>>> {
    let (judged, now) = (Judged::of(exchange).ok_or(None)?, now());
    if let Some(Ok(response)) = judged.own_response(exchange, judged.action(exchange, now)) {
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
    if let Some((form, challenge)) = form_of(exchange).zip(judged.challenge_rules()) {
        return door::redeem(exchange, judged.rules(), challenge, form).await;
    }
    let action = judged.action(exchange, now());
    match (judged.own_response(exchange, action), action) {
        (Some(response), _) => response,
        (None, Action::Block(verdict)) => match judged.admission(exchange, verdict)? {
            Some(quotas) if door::has_room(exchange, &quotas).await => pass(exchange, verdict).await,
            _ => door::page(exchange, judged.rules(), verdict),
        },
        (None, Action::Pass) => {
            if judged.challenge_rules().is_some() {
                door::note_open(exchange)?;
            }
            pass(exchange, Verdict::Pass).await
        }
        (None, Action::Report(verdict)) => pass(exchange, verdict).await,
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
