//! Judging the URLs of a site that we do not serve.
//!
//! The dialects say which parts of a URL are filters, and that alone decides a challenge. A 404 for want of items
//! also needs an export of the site, and rests only on what the owner has declared complete.

mod filters;
mod parameter;
mod path;
mod query;
mod segments;
#[cfg(test)]
mod tests;

use filters::GuardedFilters;
use parameter::{Parameter, for_each_parameter};
use path::SitePath;

use crate::dialect::{DIALECTS, Dialect, PageKind, Scope};
use crate::dictionary::Dictionary;
use crate::route::{FacetId, Fault, Lexicon, Reason, split_target};
use crate::rules::{Guard, MAX_URL_BYTES};

/// Something in a URL that the gate could not use, and that the owner may want to configure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Note<'a> {
    UnknownValue(FacetId, &'a str),
    /// As it would stand in `guard.filters`, or in a facet's `param`.
    OtherParameter(&'a str),
}

/// Why a GET or HEAD of a guarded URL is not for everyone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What the export says, however old it is.
    pub fault: Fault,
    /// Whether a fault is rejected, or only reported.
    pub enforced: bool,
    /// The fault that remains if the export is ignored: a URL too long, too many values, or a challenge.
    by_rules: Option<Reason>,
    fresh_until: i64,
}

impl Finding {
    /// The reason that holds at `now`, in seconds since 1970. An old export leaves the caps and the challenge.
    pub fn reason_at(&self, now: i64) -> Option<Reason> {
        if now < self.fresh_until { Some(self.fault.reason) } else { self.by_rules }
    }

    /// The reason that holds even if the export is out of date.
    pub fn reason_without_data(&self) -> Option<Reason> {
        self.by_rules
    }
}

/// The guard's part of `judge`. `None` if `target` passes, whatever the time and the mode.
pub fn inspect(dictionary: &impl Dictionary, guard: &Guard, target: &str, note: impl FnMut(Note)) -> Option<Finding> {
    let (names, reading, (raw_path, query)) = (dictionary.names(), &guard.reading, split_target(target));
    let path = SitePath::new(raw_path);
    if names.rules().passes(raw_path) && !path.climbs() {
        return None;
    }
    let found = |fault: Fault, by_rules| {
        let fresh_until = dictionary.imported_at().saturating_add(guard.max_age_seconds);
        Some(Finding { fault, enforced: guard.enforce, by_rules, fresh_until })
    };
    let below = path.below(&reading.paths);
    if below.is_some() && target.len() > MAX_URL_BYTES {
        return found(Reason::LongUrl.into(), Some(Reason::LongUrl));
    }

    let views = PageViews::new(guard, &path);
    let (mut acts, mut has_entrance) = (views.has(PageKind::Action) || path.is_any_of(&reading.actions), false);
    let mut filters = GuardedFilters::new(guard, names, note)?;
    if below.is_none() {
        for_each_parameter(query, |parameter| {
            has_entrance |= views.of_listings().any(|dialect| dialect.entrances.iter().any(|name| parameter.is(name)));
        });
    }
    let is_listing = (below.is_some() || has_entrance) && views.of_listings().next().is_some();
    for_each_parameter(query, |parameter| {
        if views.acts(parameter) || reading.actions.iter().any(|action| parameter.is(action)) {
            acts = true;
        } else if is_listing {
            query::read(guard, views.of_listings(), parameter, &mut filters);
        }
    });
    if let Some(below) = &below {
        for dialect in views.of_listings() {
            match dialect.scope {
                Scope::PathPairs => segments::read_pairs(guard, below.rest, &mut filters),
                Scope::PathValues => segments::read_values(guard, below.rest, &mut filters),
                _ => {}
            }
        }
        if views.has(PageKind::TermListing) {
            segments::read_terms(below.rest, &mut filters);
        }
    }

    let challenge = reading.open_filters.and_then(|open| match acts {
        true => Some(Reason::Acts),
        false => (filters.distinct_values() > open).then_some(Reason::PastOpenFilters),
    });
    // Where the path may be something other than a listing, its filters may mean nothing, so it is never a 404.
    if !below.is_some_and(|below| below.is_exact) || views.has(PageKind::Either) {
        return found(challenge?.into(), challenge);
    }
    let cap = filters.is_past_cap().then_some(Reason::PastCap);
    let by_rules = cap.or(challenge);
    // An export with no items is a failed export, and says nothing about the site.
    let has_data = dictionary.total() > 0;
    if let Some(value) = filters.unknown_value().filter(|_| has_data) {
        return found(Fault { reason: Reason::UnknownValue, subject: value.to_owned() }, by_rules);
    }
    let is_empty = || has_data && dictionary.count_until(&filters.selection(), 1) == Some(0);
    found(cap.or_else(|| is_empty().then_some(Reason::NoItems)).or(challenge)?.into(), by_rules)
}

/// What each of the site's dialects takes a path to be. One's record page may be another's listing.
struct PageViews([Option<(&'static Dialect, PageKind)>; DIALECTS.len()]);

impl PageViews {
    fn new(guard: &Guard, path: &SitePath) -> Self {
        let (reading, mut views) = (&guard.reading, [None; DIALECTS.len()]);
        let is_record = path.is_any_of(&reading.records) && !path.climbs();
        for (view, dialect) in views.iter_mut().zip(reading.known_dialects()) {
            let kind = match path.kind_in(dialect) {
                _ if reading.predates_challenge() => PageKind::Listing,
                kind @ (PageKind::Action | PageKind::Service) => kind,
                _ if is_record => PageKind::Record,
                kind => kind,
            };
            *view = Some((dialect, kind));
        }
        Self(views)
    }

    fn all(&self) -> impl Iterator<Item = (&'static Dialect, PageKind)> + Clone {
        self.0.iter().map_while(|view| *view)
    }

    fn has(&self, wanted: PageKind) -> bool {
        self.all().any(|(_, kind)| kind == wanted)
    }

    /// The dialects in which the path can have filters.
    fn of_listings(&self) -> impl Iterator<Item = &'static Dialect> + Clone {
        let lists = |kind| matches!(kind, PageKind::Listing | PageKind::TermListing | PageKind::Either);
        self.all().filter(move |(_, kind)| lists(*kind)).map(|(dialect, _)| dialect)
    }

    fn acts(&self, parameter: Parameter) -> bool {
        let mut dialects = self.all().filter(|(_, kind)| *kind != PageKind::Service);
        dialects.any(|(dialect, _)| dialect.actions.iter().any(|action| parameter.is(action)))
    }
}
