//! The rules of admission, and the counts that they rest on.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::form::{Submission, local_url, split_parameter, with_parameter};
use super::key::{PassKey, Ticket};
use super::rate::{Bucket, Rate, Recent};
use super::visitor::{SiteStep, Visitor, cookies, step_within_site, subscriber};
use crate::gate::Millis;
use crate::protocol::PASS_NAME;
use crate::rules::ChallengeRules;
use crate::verdict::Verdict;

/// A pass may use this many seconds of its rate at once: a row of tabs, or a filter that makes several requests.
const PASS_BURST_SECONDS: f64 = 30.0;
/// A pass in a URL is copied into links and shared with them, so it soon ends.
const URL_PASS_LASTS: Millis = 120_000;
/// Passes for the form alone, which costs a crawler nothing.
const FORMS: Rate = Rate { per_second: 1.0, burst: 120.0 };
/// So that one address cannot use up [`FORMS`].
const FORMS_OF_ONE_ADDRESS: Rate = Rate { per_second: 0.2, burst: 80.0 };
const SIGNED_IN_BURST: f64 = 30.0;
/// For how long a browser is familiar after it has loaded an open page.
const FAMILIAR_FOR: Millis = 30 * 60_000;
/// A browser may hold a cookie of one name for several paths or domains. Each costs a signature to check.
const MOST_PASS_COOKIES: usize = 3;

/// Who goes first within the budget. A higher standing may draw further ahead on it, so a flood of a lower one
/// cannot take its turn. The rate of all together stays the budget's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    Stranger,
    /// A page's script, which cannot show its visitor a challenge.
    Script,
    /// This address and browser loaded an open page lately. A flood that changes its address never has.
    Familiar,
}

impl Precedence {
    fn rate(self, rules: &ChallengeRules) -> Rate {
        let (burst, reserve) = (rules.budget.max(1.0), rules.budget.max(2.0));
        let ahead = match self {
            Self::Stranger => 0.0,
            Self::Script => reserve / 2.0,
            Self::Familiar => reserve,
        };
        Rate { per_second: rules.budget, burst: burst + ahead }
    }
}

/// Why a visitor may go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Listed,
    /// With the pass's number.
    Pass(u64),
    SignedIn,
    SameOrigin(Precedence),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Screening {
    Admitted(Admission),
    Challenged,
    /// Challenged, though it would have been admitted had a budget or its own rate not been spent.
    OverBudget,
}

/// How a pass was earned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Form,
    Work,
}

/// The answer to a form that earned a pass: a 303 with these headers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grant {
    pub proof: Proof,
    pub set_cookie: String,
    /// A path and query.
    pub location: String,
}

/// What a Worker also counts with the platform's rate limiter, since a [`Doorkeeper`] sees only its own isolate.
#[derive(Debug, Clone, PartialEq)]
pub struct Quota {
    pub name: String,
    /// Over ten seconds, so it leaves room for bursts.
    pub per_second: f64,
}

impl Admission {
    /// The visitor needs room in one of these, if there are any.
    pub fn quotas(self, rules: &ChallengeRules) -> Vec<Quota> {
        let quota = |name: &str, per_second| Quota { name: name.into(), per_second };
        match self {
            Self::Listed => Vec::new(),
            Self::Pass(number) => vec![quota(&format!("pass {number:x}"), pass_rate(rules).burst / 10.0)],
            Self::SignedIn => vec![quota("signed in", signed_in_rate(rules).per_second.max(SIGNED_IN_BURST / 10.0))],
            Self::SameOrigin(Precedence::Stranger) => vec![quota("budget", rules.budget)],
            // The limiter has no order of precedence, so those who go first get a reserve.
            Self::SameOrigin(_) => vec![quota("budget", rules.budget), quota("reserve", rules.budget)],
        }
    }
}

impl Proof {
    /// As [`Admission::quotas`].
    pub fn quotas(self) -> Vec<Quota> {
        Vec::from_iter((self == Self::Form).then(|| Quota { name: "forms".into(), per_second: FORMS.burst / 10.0 }))
    }
}

fn pass_rate(rules: &ChallengeRules) -> Rate {
    Rate { per_second: rules.pass_rate, burst: rules.pass_rate * PASS_BURST_SECONDS }
}

fn signed_in_rate(rules: &ChallengeRules) -> Rate {
    Rate { per_second: rules.budget.max(rules.pass_rate), burst: rules.budget.max(SIGNED_IN_BURST) }
}

/// One for each process or isolate. Its memory is bounded, and holds no address or cookie but as a keyed hash.
pub struct Doorkeeper {
    key: PassKey,
    seed: u64,
    ticket: Ticket,
    budget: Bucket,
    signed_in: Bucket,
    forms: Bucket,
    /// By number. Apart from the others, whose keys cost nothing to make up and could push these out.
    passes: Recent<Bucket>,
    /// By the hash of a session's cookie, a familiar browser, or the address that posts a form.
    clients: Recent<Bucket>,
    familiar_until: Recent<Millis>,
}

impl Doorkeeper {
    pub fn new(key: PassKey) -> Self {
        Self {
            seed: key.seed(),
            ticket: key.issue_ticket(0),
            key,
            budget: Bucket::default(),
            signed_in: Bucket::default(),
            forms: Bucket::default(),
            passes: Recent::default(),
            clients: Recent::default(),
            familiar_until: Recent::default(),
        }
    }

    /// For a request whose verdict is enforced.
    pub fn screen(
        &mut self,
        rules: &ChallengeRules,
        visitor: &impl Visitor,
        target: &str,
        verdict: Verdict,
        now: Millis,
    ) -> Screening {
        if verdict == Verdict::TooLong {
            return Screening::Challenged;
        }
        let is_listed = |address: std::net::IpAddr| rules.allow.iter().any(|net| net.contains(&address.to_canonical()));
        if !rules.allow.is_empty() && visitor.address().is_some_and(is_listed) {
            return Screening::Admitted(Admission::Listed);
        }
        let header = visitor.header("cookie").unwrap_or_default();

        let in_cookies = cookies(&header).filter(|(name, _)| *name == PASS_NAME).take(MOST_PASS_COOKIES);
        let mut has_claim = false;
        for (_, pass) in in_cookies.chain(split_parameter(target)) {
            let Some(number) = self.key.check_pass(pass, now) else { continue };
            if self.passes.entry(number).take(pass_rate(rules), now) {
                return Screening::Admitted(Admission::Pass(number));
            }
            has_claim = true;
        }

        let session = cookies(&header).find(|(name, value)| rules.is_session_cookie(name) && !value.is_empty());
        if session.is_some_and(|(_, session)| self.take_signed_in(rules, session, now)) {
            return Screening::Admitted(Admission::SignedIn);
        }

        let step = step_within_site(visitor, rules.plain_site.as_deref());
        match step.map(|step| self.standing(rules, visitor, step, now)) {
            Some(standing) if self.budget.take(standing.rate(rules), now) => {
                Screening::Admitted(Admission::SameOrigin(standing))
            }
            None if !has_claim && session.is_none() => Screening::Challenged,
            _ => Screening::OverBudget,
        }
    }

    /// Only the site can check its own cookie, so anyone can claim to be signed in. Such requests have a rate like
    /// the budget's, and count against the budget too, so forging the cookie gains a flood next to nothing.
    fn take_signed_in(&mut self, rules: &ChallengeRules, session: &str, now: Millis) -> bool {
        let session = xxh3_64_with_seed(session.as_bytes(), self.seed);
        let is_admitted =
            self.clients.entry(session).take(pass_rate(rules), now) && self.signed_in.take(signed_in_rate(rules), now);
        if is_admitted {
            self.budget.take(Precedence::Familiar.rate(rules), now);
        }
        is_admitted
    }

    fn standing(&mut self, rules: &ChallengeRules, visitor: &impl Visitor, step: SiteStep, now: Millis) -> Precedence {
        let browser = self.browser(visitor);
        let is_familiar = self.familiar_until.get(browser).is_some_and(|until| now < *until);
        match step {
            _ if is_familiar && self.clients.entry(browser).take(pass_rate(rules), now) => Precedence::Familiar,
            SiteStep::Script => Precedence::Script,
            SiteStep::Click => Precedence::Stranger,
        }
    }

    /// Call when [`is_page_load`](super::is_page_load) holds for a URL that is open to all.
    pub fn note_open_page(&mut self, visitor: &impl Visitor, now: Millis) {
        *self.familiar_until.entry(self.browser(visitor)) = now + FAMILIAR_FOR;
    }

    fn browser(&self, visitor: &impl Visitor) -> u64 {
        xxh3_64_with_seed(visitor.header("user-agent").unwrap_or_default().as_bytes(), self.address(visitor))
    }

    fn address(&self, visitor: &impl Visitor) -> u64 {
        match visitor.address().map(subscriber) {
            Some(std::net::IpAddr::V4(address)) => xxh3_64_with_seed(&address.octets(), self.seed),
            Some(std::net::IpAddr::V6(address)) => xxh3_64_with_seed(&address.octets(), self.seed),
            None => self.seed,
        }
    }

    /// For the challenge's page.
    pub fn ticket(&mut self, now: Millis) -> Ticket {
        if !self.ticket.is_current(now) {
            self.ticket = self.key.issue_ticket(now);
        }
        self.ticket
    }

    /// `None` if the form has no valid proof of work and the budget for such forms is spent. `random` numbers the pass.
    pub fn redeem(
        &mut self,
        rules: &ChallengeRules,
        visitor: &impl Visitor,
        form: Submission,
        random: u64,
        now: Millis,
    ) -> Option<Grant> {
        let (proof, number) = match self.key.check_work(form.proof, now) {
            Some(number) => (Proof::Work, number),
            None => self.take_form(visitor, now).then_some((Proof::Form, random))?,
        };
        let seconds = rules.pass_seconds;
        let pass = self.key.issue_pass(number, now + Millis::from(seconds) * 1000);
        let secure = if visitor.is_https() { "; Secure" } else { "" };
        Some(Grant {
            proof,
            set_cookie: format!("{PASS_NAME}={pass}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
            location: match form.without_cookies {
                true => with_parameter(form.target, &self.key.issue_pass(number, now + URL_PASS_LASTS)),
                false => local_url(form.target),
            },
        })
    }

    fn take_form(&mut self, visitor: &impl Visitor, now: Millis) -> bool {
        self.clients.entry(self.address(visitor)).take(FORMS_OF_ONE_ADDRESS, now) && self.forms.take(FORMS, now)
    }
}
