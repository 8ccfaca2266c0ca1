//! The answer to a URL that is not a page: why, and where to go instead.

use std::borrow::Cow;

use serde::Serialize;

use super::Verdict;
use crate::dictionary::{Bits, Dictionary, Notice, narrowed};
use crate::protocol::{HTML_TYPE, PROBLEM_TYPE};
use crate::route::{Fault, Format, Lexicon, Listing, Page, Route, Selection};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    pub fault: Fault,
    /// The part of the URL that was understood.
    pub route: Route,
}

#[derive(Serialize)]
struct Problem<'a> {
    title: &'a str,
    status: u16,
    detail: String,
    verdict: &'a str,
    nearest: &'a str,
}

impl Rejection {
    pub fn verdict(&self) -> Verdict {
        self.fault.reason.into()
    }

    pub fn content_type(&self) -> &'static str {
        match self.route.format {
            Format::Html => HTML_TYPE,
            Format::Json => PROBLEM_TYPE,
        }
    }

    /// A small page in the URL's language, or JSON, that offers the nearest listing with results.
    pub fn body(&self, dictionary: &impl Dictionary, notices: &[Notice]) -> String {
        let names = dictionary.names();
        let (selection, total) = match &self.route.page {
            Page::Listing(listing) => nearest(dictionary, &listing.selection),
            Page::Item(_) => (Selection::default(), dictionary.total()),
        };
        let indexable = selection.is_indexable(names.rules(), total);
        let url = Route { page: Page::Listing(Listing::of(selection)), ..self.route }.url(names);
        if self.route.format == Format::Json {
            let verdict = self.verdict();
            let problem = Problem {
                title: "No such page",
                status: verdict.status(),
                detail: self.fault.to_string(),
                verdict: verdict.name(),
                nearest: &url,
            };
            return serde_json::to_string(&problem).unwrap_or_default();
        }
        let Notice { before, offer, after } = &notices[self.route.language];
        // Crawlers follow links and not forms, so only an indexable listing gets a link.
        let (open, middle, close) = match indexable {
            true => ("<a class=\"button\" href=\"", "\">", "</a>"),
            false => ("<form action=\"", "\"><button class=\"button\">", "</button></form>"),
        };
        [before, open, &url, middle, offer, close, after].concat()
    }
}

/// The part of `wanted` that has results, and their number. Earlier facets are kept first.
fn nearest(dictionary: &impl Dictionary, wanted: &Selection) -> (Selection, u64) {
    let rules = dictionary.names().rules();
    let mut kept = Vec::with_capacity(wanted.choices().len());
    let mut items: Option<Cow<Bits>> = None;
    for group in wanted.groups() {
        let room = rules.facets[group[0].facet].max_values.min(rules.max_filters - kept.len());
        let group = &group[..group.len().min(room)];
        let Some(any) = dictionary.any_of(group) else { break };
        if !items.as_ref().map_or_else(|| any.is_clear(), |items| items.is_disjoint(&any)) {
            kept.extend_from_slice(group);
            items = Some(match items {
                Some(items) => narrowed(items, any),
                None => any,
            });
        }
    }
    (Selection::new(kept, dictionary.names()), items.map_or(dictionary.total(), |items| items.count_ones(..) as u64))
}
