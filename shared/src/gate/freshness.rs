//! When the edge serves a cached page, and when it asks the origin for it again.

use std::collections::BTreeMap;

use super::Millis;

/// How long a visitor waits for the origin when there is an expired copy to fall back on.
pub const STALE_PATIENCE: Millis = 1200;
/// A refresh that has run this long may be lost, so it no longer holds back another.
const REFRESH_HOLD: Millis = 5000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    Fresh,
    /// Serve it, and refresh it behind the request.
    Aging,
    /// Serve it only if the origin fails or is slow.
    Expired,
}

impl Freshness {
    pub fn of(asked_at: Millis, lifetime: Millis, now: Millis) -> Self {
        match now.saturating_sub(asked_at) {
            age if age >= lifetime => Self::Expired,
            age if age >= lifetime / 2 => Self::Aging,
            _ => Self::Fresh,
        }
    }
}

/// The cached pages that one isolate is refreshing. Cloudflare's cache does not merge concurrent fetches.
#[derive(Debug, Default)]
pub struct Refreshes {
    /// By key: from when, and until when, a refresh holds back others.
    holds: BTreeMap<String, (Millis, Millis)>,
}

impl Refreshes {
    /// Whether a request that found the page in this state should fetch it. If so, it must call [`Self::end`].
    pub fn begin(&mut self, key: &str, freshness: Freshness, now: Millis) -> bool {
        if freshness == Freshness::Fresh {
            return false;
        }
        self.holds.retain(|_, (_, until)| now < *until);
        match self.holds.get(key) {
            // An expired copy will do only once the origin has proved slow.
            Some((since, _)) => freshness == Freshness::Expired && now < since + STALE_PATIENCE,
            None => self.holds.insert(key.to_owned(), (now, now + REFRESH_HOLD)).is_none(),
        }
    }

    /// A short hold remains, so that an origin that fails at once is not asked again by every hit.
    pub fn end(&mut self, key: &str) {
        if let Some((since, until)) = self.holds.get_mut(key) {
            *until = *since + STALE_PATIENCE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Freshness::*;
    use super::*;

    #[test]
    fn a_page_ages_at_half_of_its_lifetime_and_expires_at_the_end() {
        let states = [14_999, 15_000, 29_999, 30_000].map(|age| Freshness::of(1000, 30_000, 1000 + age));
        assert_eq!(states, [Fresh, Aging, Aging, Expired]);
    }

    #[test]
    fn an_aging_page_has_one_refresh_at_a_time() {
        let mut refreshes = Refreshes::default();
        assert!(!refreshes.begin("/a", Fresh, 0));
        assert_eq!([0, 10, 4999, 5000].map(|now| refreshes.begin("/a", Aging, now)), [true, false, false, true]);
        assert!(refreshes.begin("/b", Aging, 5000));
    }

    #[test]
    fn an_expired_page_is_fetched_unless_a_refresh_is_already_overdue() {
        let mut refreshes = Refreshes::default();
        assert_eq!([0, 1199, 1200].map(|now| refreshes.begin("/a", Expired, now)), [true, true, false]);
        refreshes.end("/a");
        assert!(refreshes.begin("/a", Expired, 1400));
    }
}
