//! How long the edge may trust its copy of the dictionary, and when it asks the origin again.

use super::{Millis, Trust};
use crate::protocol::EDGE_LIFETIME_SECONDS;
use crate::rules::Mode;

const LASTS: Millis = EDGE_LIFETIME_SECONDS as Millis * 1000;
/// From this age on, a confirmation is renewed behind a request, so that no visitor waits for one.
const RENEW_AFTER: Millis = LASTS / 2;
/// For one attempt, download included. Cloudflare ends work 30 s after the response.
pub const ATTEMPT_LIMIT: Millis = 28_000;
/// Visitors wait for an attempt until it is this old.
pub const CONFIRMATION_PATIENCE: Millis = 3000;

/// What one isolate has heard from the origin about its copy.
#[derive(Debug, Default)]
pub struct Confirmation {
    /// The ETag of the last file that we got, usable or not.
    etag: Option<String>,
    /// When we last asked the origin and it answered with that ETag.
    confirmed_at: Option<Millis>,
    /// The latest response that named a different ETag: its time, and that ETag.
    other_etag: Option<(Millis, String)>,
    attempt_started_at: Option<Millis>,
    /// When the last attempt ended, if it failed.
    failed_at: Option<Millis>,
    has_no_origin: bool,
}

fn is_within(since: Option<Millis>, span: Millis, now: Millis) -> bool {
    since.is_some_and(|since| now < since + span)
}

impl Confirmation {
    pub fn etag(&self) -> Option<&str> {
        self.etag.as_deref()
    }

    /// When the copy was last known to be current, however long ago.
    pub fn confirmed_at(&self) -> Option<Millis> {
        self.confirmed_at
    }

    /// For a Worker that has only its asset: there is nobody to ask, and nothing to wait for.
    pub fn do_without_origin(&mut self) {
        self.has_no_origin = true;
    }

    /// Starts over with another file, which is not yet confirmed.
    pub fn replace_copy(&mut self, etag: Option<String>) {
        (self.etag, self.confirmed_at) = (etag, None);
    }

    /// Records that the origin, asked at `asked_at`, answered with our ETag.
    pub fn confirm(&mut self, asked_at: Millis) {
        self.confirmed_at = self.confirmed_at.max(Some(asked_at));
    }

    /// Records the ETag that an origin response named at `at`. A different one ends the confirmation, so that
    /// the links on a new page work at once.
    pub fn observe(&mut self, etag: &str, at: Millis) {
        if self.etag() != Some(etag) && self.other_etag.as_ref().is_none_or(|(latest, _)| at >= *latest) {
            self.other_etag = Some((at, etag.to_owned()));
        }
    }

    /// Whether the origin has named a dictionary other than `etag` since `since`.
    fn is_outdated(&self, etag: Option<&str>, since: Option<Millis>) -> bool {
        self.other_etag.as_ref().is_some_and(|(at, other)| Some(*at) >= since && Some(other.as_str()) != etag)
    }

    fn is_younger_than(&self, age: Millis, now: Millis) -> bool {
        is_within(self.confirmed_at, age, now) && !self.is_outdated(self.etag(), self.confirmed_at)
    }

    pub fn is_confirmed(&self, now: Millis) -> bool {
        self.is_younger_than(LASTS, now)
    }

    pub fn is_due(&self, now: Millis) -> bool {
        !self.is_younger_than(RENEW_AFTER, now)
    }

    /// Whether another isolate's confirmation of `etag` is still valid, and newer than what this one knows.
    pub fn should_adopt(&self, etag: &str, asked_at: Millis, now: Millis) -> bool {
        now < asked_at + LASTS && Some(asked_at) > self.confirmed_at && !self.is_outdated(Some(etag), Some(asked_at))
    }

    /// Whether the caller should start an attempt now. If so, it must call [`Self::end_attempt`]. The platform can
    /// drop a request at any moment, so an attempt that never ends is forgotten after [`ATTEMPT_LIMIT`].
    pub fn begin_attempt(&mut self, mode: Mode, now: Millis) -> bool {
        let pause_after_failure = match mode {
            Mode::Serve => 500,
            // A guard's origin may be switched off for days.
            Mode::Guard => 2000,
        };
        let begins = self.is_due(now)
            && !self.has_no_origin
            && !is_within(self.attempt_started_at, ATTEMPT_LIMIT, now)
            && !is_within(self.failed_at, pause_after_failure, now);
        if begins {
            self.attempt_started_at = Some(now);
        }
        begins
    }

    pub fn end_attempt(&mut self, succeeded: bool, now: Millis) {
        (self.attempt_started_at, self.failed_at) = (None, (!succeeded).then_some(now));
    }

    /// Whether a request that needs a confirmation can expect one soon: the origin is neither failing nor slow.
    pub fn is_worth_waiting_for(&self, now: Millis) -> bool {
        let is_slow = is_within(self.attempt_started_at, ATTEMPT_LIMIT, now)
            && !is_within(self.attempt_started_at, CONFIRMATION_PATIENCE, now);
        !self.is_confirmed(now) && !self.has_no_origin && !is_slow && !is_within(self.failed_at, LASTS, now)
    }

    /// A guard needs no running origin: when none answers, its copy holds until the export is too old.
    pub fn trust(&self, mode: Mode, now: Millis) -> Trust {
        match mode {
            _ if self.is_confirmed(now) => Trust::RulesAndData,
            Mode::Serve => Trust::Nothing,
            Mode::Guard if self.is_worth_waiting_for(now) => Trust::Nothing,
            Mode::Guard if self.is_outdated(self.etag(), self.confirmed_at) => Trust::Rules,
            Mode::Guard if self.has_no_origin || self.failed_at.is_some() => Trust::RulesAndData,
            // The origin is slow, and may yet send a newer export.
            Mode::Guard => Trust::Rules,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Mode::{Guard, Serve};

    fn holding(etag: &str) -> Confirmation {
        Confirmation { etag: Some(etag.into()), ..Confirmation::default() }
    }

    #[test]
    fn a_copy_is_trusted_for_thirty_seconds_from_the_question_and_renewed_from_fifteen() {
        let mut state = holding("a");
        assert_eq!(state.trust(Serve, 0), Trust::Nothing);
        state.confirm(1000);
        assert_eq!([30_999, 31_000].map(|now| state.trust(Serve, now)), [Trust::RulesAndData, Trust::Nothing]);
        assert_eq!([15_999, 16_000].map(|now| state.begin_attempt(Serve, now)), [false, true]);
    }

    #[test]
    fn a_later_response_that_names_another_dictionary_ends_the_confirmation() {
        let mut state = holding("a");
        state.confirm(1000);
        state.observe("older", 900);
        state.observe("a", 1100);
        assert!(state.is_confirmed(1200));
        state.observe("b", 1200);
        assert!(!state.is_confirmed(1200));

        state.replace_copy(Some("b".into()));
        assert!(!state.is_confirmed(1300));
        state.confirm(1200);
        assert!(state.is_confirmed(1300));
    }

    #[test]
    fn a_file_that_went_out_of_date_while_it_downloaded_is_not_trusted() {
        let mut state = holding("a");
        state.observe("c", 4000);
        state.replace_copy(Some("b".into()));
        state.confirm(1000);
        assert!(!state.is_confirmed(6000) && state.is_due(6000));
    }

    #[test]
    fn one_attempt_runs_at_a_time_and_visitors_stop_waiting_long_before_it_is_given_up() {
        let mut state = holding("a");
        assert!(state.begin_attempt(Serve, 0));
        assert_eq!([2999, 3000].map(|now| state.is_worth_waiting_for(now)), [true, false]);
        assert_eq!([27_999, 28_000].map(|now| state.begin_attempt(Serve, now)), [false, true]);
    }

    #[test]
    fn after_a_failure_nobody_waits_and_the_next_attempt_comes_after_a_pause() {
        let mut state = holding("a");
        state.end_attempt(false, 1000);
        assert!(!state.is_worth_waiting_for(1600));
        assert!(!state.begin_attempt(Serve, 1499) && !state.begin_attempt(Guard, 2999));
        assert!(state.begin_attempt(Serve, 1500));
    }

    #[test]
    fn another_isolates_confirmation_is_adopted_unless_it_is_expired_or_older_than_what_we_know() {
        let mut state = holding("a");
        state.confirm(1000);
        state.observe("c", 3000);
        assert!(state.should_adopt("c", 2000, 4000) && state.should_adopt("b", 3500, 4000));
        assert!(!state.should_adopt("b", 2000, 4000));
        assert!(!state.should_adopt("c", 900, 4000));
        assert!(!state.should_adopt("c", 2000, 32_000));
    }

    #[test]
    fn a_guard_trusts_its_copy_once_the_origin_has_failed_but_not_data_that_it_knows_is_old() {
        let mut state = holding("a");
        state.begin_attempt(Guard, 0);
        assert_eq!([0, 3000].map(|now| state.trust(Guard, now)), [Trust::Nothing, Trust::Rules]);
        state.end_attempt(false, 3200);
        assert_eq!(state.trust(Guard, 3300), Trust::RulesAndData);
        state.observe("b", 3500);
        assert_eq!(state.trust(Guard, 4000), Trust::Rules);
    }
}
