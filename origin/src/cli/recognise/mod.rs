//! From one listing page of a site to the configuration of its guard.

mod fetch;
mod links;
mod proposal;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use facetgate_shared::dialect::{DIALECTS, Dialect, Reading, Scope};
use facetgate_shared::dictionary::RulesOnly;
use facetgate_shared::guard::{Note, inspect};
use facetgate_shared::route::Reason;
use facetgate_shared::rules::Guard;
pub use fetch::{FetchedPage, fetch};
use proposal::GuardProposal;
use url::{Position, Url};

use crate::config::Config;

/// Segments below a listing that lead to something other than a filter.
const NO_PATH_FILTERS: [&str; 7] = ["page", "item", "items", "product", "products", "p", "sort"];

pub fn propose(page: &FetchedPage) -> Result<GuardProposal> {
    let links = links::on_site(page);
    let dialects = platforms(page, &links);
    let (listing, path_filters) = path_filters(&page.url, &links);
    let filters = other_filters(&page.url, &links, &dialects);
    let (dialects, path, filters) = match (dialects.is_empty(), filters.is_empty()) {
        (false, _) => (dialects, "/".into(), filters),
        (true, _) if !path_filters.is_empty() => (vec!["pairs"], listing, [path_filters, filters].concat()),
        (true, false) => (vec!["query"], "/".into(), filters),
        (true, true) => bail!(
            "cannot tell how {} writes its filters: it is no platform that we know, and has no links to filters. \
             Name a page that lists items beside their filters, or write `[guard]` by hand as docs/dialects.md shows",
            page.url
        ),
    };
    let trial = Trial::new(&dialects, &path, &filters);
    let filter_links = links.iter().filter(|link| trial.has_filter(link)).count();
    let (origin, routes) = (page.url.origin().ascii_serialization(), routes(&page.url, &dialects));
    Ok(GuardProposal { origin, dialects, path, routes, filters, filter_links })
}

/// The listing's top folder, and the platform's usual ones.
fn routes(listing: &Url, dialects: &[&str]) -> Vec<String> {
    let top = listing.path().split('/').nth(1).unwrap_or_default();
    let top = format!("/{}", percent_encoding::percent_decode_str(top).decode_utf8_lossy());
    let usual = dialects.iter().filter_map(|name| Dialect::named(name)).flat_map(|dialect| dialect.routes);
    let all = BTreeSet::from_iter(usual.map(|path| path.to_string()).chain([top]));
    if all.contains("/") { vec!["/".into()] } else { all.into_iter().collect() }
}

/// Those whose marks the page has. If their filters are not on it, also the one that explains the most links.
fn platforms(page: &FetchedPage, links: &[Url]) -> Vec<&'static str> {
    let html = page.html.to_ascii_lowercase();
    let is_marked = |dialect: &&Dialect| dialect.marks.iter().any(|mark| html.contains(mark));
    let mut found = Vec::from_iter(DIALECTS.iter().filter(is_marked).map(|dialect| dialect.name));
    let explained = |dialects: &[&str]| {
        let trial = Trial::new(dialects, "/", &[]);
        links.iter().filter(|link| trial.has_filter(link)).count()
    };
    if explained(&found) == 0 {
        let known = DIALECTS.iter().filter(|dialect| dialect.scope == Scope::Nowhere);
        // Of equals, the last is the maximum, and the table has the likelier first.
        let best =
            known.rev().map(|dialect| (explained(&[dialect.name]), dialect.name)).max_by_key(|(links, _)| *links);
        found.extend(best.filter(|(links, _)| *links > 0).map(|(_, name)| name));
    }
    found
}

/// Parameters that `dialects` do not know, and with which the listing links to itself in several ways.
fn other_filters(listing: &Url, links: &[Url], dialects: &[&str]) -> Vec<String> {
    // Without a platform, `pairs` stands in as a dialect that knows no parameter.
    let trial = Trial::new(if dialects.is_empty() { &["pairs"] } else { dialects }, "/", &[]);
    let mut values = BTreeMap::<String, BTreeSet<&str>>::new();
    let is_listing = |link: &&Url| link.path().trim_end_matches('/') == listing.path().trim_end_matches('/');
    for parameter in links.iter().filter(is_listing).filter_map(Url::query).flat_map(|query| query.split('&')) {
        trial.reason(&format!("/?{parameter}"), |note| {
            if let Note::OtherParameter(name) = note {
                values.entry(name.to_owned()).or_default().insert(parameter);
            }
        });
    }
    // A platform has settings of its own that we do not list, so there a name needs more values to be a filter.
    let needed = if dialects.is_empty() && values.len() > 1 { 1 } else { 2 + usize::from(!dialects.is_empty()) };
    values.into_iter().filter(|(name, values)| is_name(name) && values.len() >= needed).map(|(name, _)| name).collect()
}

/// The listing's path, and the names in links such as `listing/brand/acme`. One name alone may be that of records.
fn path_filters(listing: &Url, links: &[Url]) -> (String, Vec<String>) {
    let base = listing.path().trim_end_matches('/');
    let below = links.iter().filter_map(|link| link.path().strip_prefix(base)?.strip_prefix('/'));
    let pairs = below.filter_map(|rest| rest.trim_end_matches('/').split_once('/'));
    let is_filter =
        |(name, value): &(&str, &str)| is_name(name) && !NO_PATH_FILTERS.contains(name) && !value.contains(['/', '.']);
    let names = BTreeSet::from_iter(pairs.filter(is_filter).map(|(name, _)| name.to_owned()));
    // On a home page, any menu has links of this shape.
    (base.to_owned(), if names.len() > 1 && !base.is_empty() { names.into_iter().collect() } else { Vec::new() })
}

/// Whether a text from the page is fit for a setting and for a terminal.
fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

/// A guard with no open filters, to try links on.
struct Trial {
    dictionary: RulesOnly,
    guard: Guard,
}

impl Trial {
    fn new(dialects: &[&str], path: &str, filters: &[String]) -> Self {
        let reading = Reading {
            dialects: dialects.iter().map(|name| name.to_string()).collect(),
            paths: vec![percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()],
            open_filters: Some(0),
            filters: filters.to_vec(),
            ..Reading::default()
        };
        let guard =
            Guard { reading, challenge: Default::default(), enforce: true, max_age_seconds: 0, facets: Vec::new() };
        let mut rules = Config::default().rules();
        rules.guard = Some(guard.clone());
        Self { dictionary: RulesOnly::new(rules), guard }
    }

    fn reason(&self, target: &str, note: impl FnMut(Note)) -> Option<Reason> {
        inspect(&self.dictionary, &self.guard, target, note)?.reason_without_data()
    }

    fn has_filter(&self, link: &Url) -> bool {
        self.reason(&link[Position::BeforePath..Position::AfterQuery], |_| ()) == Some(Reason::PastOpenFilters)
    }
}
