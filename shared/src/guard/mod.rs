//! Judging the URLs of a site that we do not serve.
//!
//! The dictionary is only an export of that site, and may lag behind it. Where a URL can be understood in two
//! ways, we take the one with more results and fewer values, which is the less likely to be rejected.

mod dialect;
mod filters;
#[cfg(test)]
mod tests;

use filters::GuardedFilters;

use crate::dictionary::Dictionary;
use crate::route::{FacetId, Fault, Lexicon, Reason, split_target};
use crate::rules::{Guard, MAX_URL_BYTES, is_at_or_below};

/// Something in a URL that the gate could not use, and that the owner may want to configure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Note<'a> {
    UnknownValue(FacetId, &'a str),
    /// As it would stand in a facet's `param`.
    OtherParameter(&'a str),
}

/// What is wrong with a GET or HEAD of a guarded URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What the export says, however old it is.
    pub fault: Fault,
    /// Whether a fault is rejected, or only reported.
    pub enforced: bool,
    /// The fault that remains if the export is ignored: a URL too long, too many values, or a challenge.
    cap: Option<Reason>,
    fresh_until: i64,
}

impl Finding {
    /// The reason that holds at `now`, in seconds since 1970. An old export leaves only the caps.
    pub fn reason_at(&self, now: i64) -> Option<Reason> {
        if now < self.fresh_until { Some(self.fault.reason) } else { self.cap }
    }

    /// The reason that holds even if the export is out of date.
    pub fn reason_without_data(&self) -> Option<Reason> {
        self.cap
    }
}

/// The guard's part of `judge`. `None` if `target` passes, whatever the time and the mode.
pub fn inspect(
    dictionary: &impl Dictionary,
    guard: &Guard,
    target: &str,
    mut note: impl FnMut(Note),
) -> Option<Finding> {
    let (names, (raw_path, query)) = (dictionary.names(), split_target(target));
    let path = dialect::decode(raw_path);
    let is_guarded = guard.reading.paths.iter().any(|prefix| is_at_or_below(&path, prefix))
        && !names.rules().passes(raw_path)
        // The site may resolve this to any other path.
        && !path.contains("/..");
    let found = |fault: Fault, cap| {
        let fresh_until = dictionary.imported_at().saturating_add(guard.max_age_seconds);
        Some(Finding { fault, enforced: guard.enforce, cap, fresh_until })
    };
    let acts = guard.reading.open_filters.is_some()
        && !names.rules().passes(raw_path)
        && query.split('&').any(|parameter| dialect::acts(guard, parameter));
    if !is_guarded {
        return found(Reason::Acts.into(), Some(Reason::Acts)).filter(|_| acts);
    }
    if target.len() > MAX_URL_BYTES {
        return found(Reason::LongUrl.into(), Some(Reason::LongUrl));
    }

    let mut filters = GuardedFilters::new(guard, names.spellings()?, names.abridged_facets());
    let mut values = 0;
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        for name in &guard.reading.dialects {
            values += dialect::read(guard, name, parameter, &mut filters, &mut note);
        }
    }
    let is_deep = guard.reading.open_filters.is_some_and(|open| values > open);
    let challenge = if acts { Some(Reason::Acts) } else { is_deep.then_some(Reason::PastOpenFilters) };
    let cap = filters.is_past_cap(names.rules()).then_some(Reason::PastCap);
    // An export with no items is a failed export, and says nothing about the site.
    let has_data = dictionary.total() > 0;
    if let Some(value) = filters.unknown_value().filter(|_| has_data) {
        return found(Fault { reason: Reason::UnknownValue, subject: value.to_owned() }, cap.or(challenge));
    }
    let is_empty = || has_data && dictionary.count_until(&filters.selection(), 1) == Some(0);
    found(cap.or_else(|| is_empty().then_some(Reason::NoItems)).or(challenge)?.into(), cap.or(challenge))
}
