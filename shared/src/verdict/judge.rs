//! From a URL to a ruling. The edge and the origin both use it, so they cannot disagree about a URL.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Rejection, Verdict};
use crate::dictionary::Dictionary;
use crate::guard::{Finding, inspect};
use crate::protocol::Service;
use crate::route::{FacetId, Fault, Lexicon, Listing, Page, Parsed, Reason, Route, split_target};
use crate::rules::{A_TO_Z_PAGE, MAX_URL_BYTES};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    /// A page that exists, at its canonical URL. The verdict is `indexable` or `usable`.
    Serve {
        route: Route,
        verdict: Verdict,
    },
    /// Another spelling of a page that exists, and that page's verdict.
    Redirect {
        route: Route,
        verdict: Verdict,
        location: String,
    },
    Reject(Rejection),
    /// This dictionary cannot tell whether the page exists: it is trimmed, or the URL is a later page
    /// of a search or a range. If it does exist and `location` is set, the answer is a redirect.
    Undecided {
        route: Route,
        location: Option<String>,
    },
    /// The URL names a value that this file may have left out, beside values that have items. Only the origin can
    /// tell whether it is a page. It is never an indexable one.
    Abridged,
    /// `/`: a 302, since the first language may change.
    Home {
        location: String,
    },
    Service(Service),
    /// The path belongs to another application.
    Pass,
    /// A URL of a guarded site that is dead, past a cap or only for people. `decide` says whether it is blocked.
    Guarded(Finding),
}

impl Ruling {
    /// The page that the URL names in some spelling, if it exists or may. One that is undecided is a search's.
    pub fn page(&self) -> Option<(&Route, Verdict)> {
        match self {
            Self::Serve { route, verdict } | Self::Redirect { route, verdict, .. } => Some((route, *verdict)),
            Self::Undecided { route, .. } => Some((route, Verdict::Usable)),
            _ => None,
        }
    }

    /// `None` for what is not a page, or is undecided. On a guarded site, it ignores the age of the export.
    pub fn verdict(&self) -> Option<Verdict> {
        match self {
            Self::Serve { verdict, .. } => Some(*verdict),
            Self::Redirect { .. } | Self::Home { .. } => Some(Verdict::Redirect),
            Self::Reject(rejection) => Some(rejection.verdict()),
            Self::Guarded(finding) => Some(finding.fault.reason.into()),
            Self::Pass => Some(Verdict::Pass),
            Self::Undecided { .. } | Self::Abridged | Self::Service(_) => None,
        }
    }
}

/// Judges `target`, a request's path and query.
///
/// It rejects only what is certainly not a page of the catalog that `dictionary` was made from.
pub fn judge(dictionary: &impl Dictionary, target: &str) -> Ruling {
    let names = dictionary.names();
    if let Some(guard) = &names.rules().guard {
        return inspect(dictionary, guard, target, |_| ()).map_or(Ruling::Pass, Ruling::Guarded);
    }
    let (path, query) = split_target(target);
    if names.rules().passes(path) {
        return Ruling::Pass;
    }
    if target.len() <= MAX_URL_BYTES {
        if let Some(service) = Service::of(path) {
            return Ruling::Service(service);
        }
        if path == "/" {
            let kept = query.split('&').filter(|parameter| !parameter.is_empty());
            return Ruling::Home { location: with_parameters(names.urls().home(0).to_owned(), kept) };
        }
    }

    let Parsed { route, fault, canonical, ignored, unknown_in } = names.urls().parse(target);
    let found = match (fault, &route.page) {
        (Some(Fault { reason: Reason::UnknownValue, .. }), Page::Listing(listing))
            if may_exist_with_omitted_values(dictionary, listing, unknown_in) =>
        {
            return Ruling::Abridged;
        }
        (Some(fault), _) => Err(fault),
        (None, Page::Item(id)) => find_item(dictionary, id),
        (None, Page::Listing(listing)) => find_listing(dictionary, listing).map_err(Fault::from),
        (None, Page::AToZ { facet, page }) => find_a_to_z(dictionary, *facet, *page).map_err(Fault::from),
    };
    let verdict = match found {
        Ok(verdict) => verdict,
        Err(fault) => return Ruling::Reject(Rejection { fault, route }),
    };
    match (verdict, (!canonical).then(|| with_parameters(names.urls().url(&route), ignored))) {
        (_, Some(location)) if location.len() > MAX_URL_BYTES => {
            Ruling::Reject(Rejection { fault: Reason::LongUrl.into(), route })
        }
        (None, location) => Ruling::Undecided { route, location },
        (Some(verdict), Some(location)) => Ruling::Redirect { route, verdict, location },
        (Some(verdict), None) => Ruling::Serve { route, verdict },
    }
}

/// Whether `known` would be a page if the unknown values, in the facets `unknown_in`, were itemless ones that the
/// file left out. Such a value adds no items, so its facet needs a known value too, and it counts towards the caps.
fn may_exist_with_omitted_values(dictionary: &impl Dictionary, known: &Listing, unknown_in: u64) -> bool {
    let names = dictionary.names();
    if unknown_in & !names.abridged_facets() != 0 {
        return false;
    }
    let rules = names.rules();
    let has_room = |facet: usize| (1..rules.facets[facet].max_values).contains(&known.selection.of_facet(facet).len());
    (0..rules.facets.len()).filter(|facet| unknown_in & (1 << facet) != 0).all(has_room)
        && known.selection.choices().len() + unknown_in.count_ones() as usize <= rules.max_filters
        && find_listing(dictionary, known).is_ok()
}

fn find_item(dictionary: &impl Dictionary, id: &str) -> Result<Option<Verdict>, Fault> {
    match dictionary.has_item(id) {
        Some(false) => Err(Fault { reason: Reason::UnknownItem, subject: id.to_owned() }),
        known => Ok(known.map(|_| Verdict::Indexable)),
    }
}

fn find_a_to_z(dictionary: &impl Dictionary, facet: FacetId, page: u64) -> Result<Option<Verdict>, Reason> {
    match dictionary.values_in_use(facet) {
        0 => Err(Reason::NoItems),
        values if page > values.div_ceil(A_TO_Z_PAGE) => Err(Reason::PastLastPage),
        _ => Ok(Some(Verdict::Indexable)),
    }
}

fn find_listing(dictionary: &impl Dictionary, listing: &Listing) -> Result<Option<Verdict>, Reason> {
    let (names, rules) = (dictionary.names(), dictionary.names().rules());
    if !listing.selection.is_within_caps(rules) {
        return Err(Reason::PastCap);
    }
    // Counting can stop here: further items would not change the verdict.
    let enough = listing.page.saturating_mul(rules.page_size.into()).max(rules.index_min_items);
    let Some(total) = dictionary.count_until(&listing.selection, enough) else { return Ok(None) };
    if total == 0 && !listing.selection.is_empty() {
        Err(Reason::NoItems)
    } else if listing.page > rules.pages(total) {
        Err(Reason::PastLastPage)
    } else if listing.page > 1 && listing.needs_engine() {
        Ok(None)
    } else {
        Ok(Some(if listing.is_indexable(names, total) { Verdict::Indexable } else { Verdict::Usable }))
    }
}

/// Appends parameters as they were written, escaping only the bytes that a `Location` header cannot carry.
fn with_parameters<'a>(mut url: String, parameters: impl IntoIterator<Item = &'a str>) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
    let mut separator = if url.contains('?') { '&' } else { '?' };
    for parameter in parameters {
        url.push(std::mem::replace(&mut separator, '&'));
        url.extend(utf8_percent_encode(parameter, UNSAFE));
    }
    url
}
