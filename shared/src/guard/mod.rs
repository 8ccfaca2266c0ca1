//! Judging the URLs of a site that we do not serve.
//!
//! The dictionary is only an export of that site, so wherever a URL has two readings, the one with more
//! results and fewer values is taken.

mod dialect;
mod reading;
#[cfg(test)]
mod tests;

use reading::Reading;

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
    /// By the export, whatever its age.
    pub fault: Fault,
    /// Whether a fault is rejected, or only reported.
    pub enforced: bool,
    /// The fault that needs no export.
    cap: Option<Reason>,
    fresh_until: i64,
}

impl Finding {
    /// The reason that holds at `now`, in seconds since 1970. An old export leaves only the caps.
    pub fn reason_at(&self, now: i64) -> Option<Reason> {
        if now < self.fresh_until { Some(self.fault.reason) } else { self.cap }
    }
}

/// The guard's part of `judge`. `None` if `target` passes, whatever the time and the mode.
pub fn inspect(
    dictionary: &impl Dictionary,
    guard: &Guard,
    target: &str,
    mut note: impl FnMut(Note),
) -> Option<Finding> {
    let (names, (path, query)) = (dictionary.names(), split_target(target));
    let path = dialect::decode(path);
    let is_guarded = guard.paths.iter().any(|prefix| is_at_or_below(&path, prefix))
        && !names.rules().passes(&path)
        // The site may resolve this to any other path.
        && !path.contains("/..");
    if !is_guarded {
        return None;
    }
    let found = |fault: Fault, cap| {
        let fresh_until = dictionary.imported_at().saturating_add(guard.max_age_seconds);
        Some(Finding { fault, enforced: guard.enforce, cap, fresh_until })
    };
    if target.len() > MAX_URL_BYTES {
        return found(Reason::LongUrl.into(), Some(Reason::LongUrl));
    }

    let mut reading = Reading::new(guard, names.spellings()?);
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        dialect::read(guard, parameter, &mut reading, &mut note);
    }
    let cap = reading.is_past_cap(names.rules()).then_some(Reason::PastCap);
    // An export with no items is a failed export, and says nothing about the site.
    let has_data = dictionary.total() > 0;
    if let Some(value) = reading.unknown_value().filter(|_| has_data) {
        return found(Fault { reason: Reason::UnknownValue, subject: value.to_owned() }, cap);
    }
    let is_empty = || has_data && dictionary.count_until(&reading.selection(names), 1) == Some(0);
    found(cap.or_else(|| is_empty().then_some(Reason::NoItems))?.into(), cap)
}
