//! One request for a page: judge, search, cards, render.

mod admission;
mod body;
mod explain;
mod files;
mod hot;
mod pages;

use std::sync::Arc;

use admission::Admission;
pub use body::{Body, Encoding};
pub use explain::{Explanation, request_target};
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::protocol::{FINDER_PREFIX, Service};
use facetgate_shared::route::{Lexicon, Page, Reason, Route, split_target};
use facetgate_shared::rules::MAX_QUERY_CHARS;
use facetgate_shared::verdict::{Rejection, Ruling, Verdict, judge};
use files::Files;
pub use files::encode_dictionary;
pub use hot::Hot;
use tokio::time::Instant;

use crate::backend::{Cause, Unavailable};
use crate::cache::Rendered;
use crate::cards::Cards;
use crate::config::Config;
use crate::follow::View;
use crate::metrics::Metrics;
use crate::render::{CardFragments, Renderer, finder_parameter};
use crate::search::{Class, Finder, Search};

/// Compressed.
const TYPICAL_PAGE_BYTES: u64 = 3000;

pub enum Answer {
    Page {
        body: Arc<Body>,
        cached: bool,
    },
    Redirect {
        location: String,
        permanent: bool,
    },
    Rejected(Rejection),
    /// The page may well exist. A 404 would have search engines drop it.
    Unavailable,
    Service(Service),
    Pass,
}

/// Why a page that exists, or may, has no body.
enum Failure {
    Unavailable(Unavailable),
    Broken(anyhow::Error),
    /// A search has fewer pages; `current` if the snapshot itself says so.
    PastEnd {
        current: bool,
    },
}

impl From<Unavailable> for Failure {
    fn from(unavailable: Unavailable) -> Self {
        Self::Unavailable(unavailable)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Broken(error)
    }
}

/// A request, as far as its answer depends on it.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub view: &'a View,
    /// The path and query.
    pub target: &'a str,
    pub encoding: Encoding,
    pub now: Instant,
}

pub struct Site {
    pub renderer: Renderer,
    pub cards: Arc<Cards>,
    pub hot: Hot,
    pub admission: Admission,
    config: Arc<Config>,
    pub search: Arc<Search>,
    fragments: CardFragments,
    /// `None` with `page_mb = 0`.
    pages: Option<Rendered<String, Body>>,
    files: Files,
}

impl Site {
    pub fn new(
        config: Arc<Config>,
        renderer: Renderer,
        search: Arc<Search>,
        cards: Arc<Cards>,
        metrics: &Metrics,
    ) -> Self {
        let cache = &config.cache;
        Self {
            pages: (cache.page_mb > 0).then(|| Rendered::new("page", cache.page_bytes(), TYPICAL_PAGE_BYTES, metrics)),
            fragments: CardFragments::new(cache.fragment_bytes(), metrics),
            admission: Admission::new(metrics),
            hot: Hot::default(),
            files: Files::default(),
            renderer,
            cards,
            config,
            search,
        }
    }

    /// Brings the cache sizes in `/metrics` up to date.
    pub fn measure(&self) {
        self.pages.iter().for_each(|pages| pages.measure());
        self.fragments.measure();
        self.cards.measure();
        self.search.measure();
    }

    pub async fn answer(&self, visit: Visit<'_>) -> Answer {
        // Only canonical URLs are cached, so a hit needs no judging.
        if let Some(body) = self.cached(visit, visit.target) {
            self.hot.note(visit.target, visit.now);
            return Answer::Page { body, cached: true };
        }
        let (route, verdict, location) = match judge(&*visit.view.snapshot, visit.target) {
            Ruling::Serve { route, verdict } => (route, verdict, None),
            Ruling::Undecided { route, location } => (route, Verdict::Usable, location),
            Ruling::Redirect { route, verdict, .. } if visit.view.superseded => (route, verdict, None),
            Ruling::Redirect { location, .. } => return Answer::Redirect { location, permanent: true },
            Ruling::Home { location } => return Answer::Redirect { location, permanent: false },
            Ruling::Reject(rejection) => return reject(visit, rejection),
            Ruling::Service(Service::Finder) => return Box::pin(self.find(visit)).await,
            Ruling::Service(service) => return Answer::Service(service),
            Ruling::Pass | Ruling::Guarded(_) => return Answer::Pass,
            Ruling::Abridged => return Answer::Unavailable,
        };
        // Boxed, so that a hit or a dead URL does not pay for moving this large future.
        match (Box::pin(self.serve(visit, route, verdict, None)).await, location) {
            (Answer::Page { .. }, Some(location)) if !visit.view.superseded => {
                Answer::Redirect { location, permanent: true }
            }
            (answer, _) => answer,
        }
    }

    /// The first page of the listing whose URL follows the finder's prefix, with one facet narrowed.
    async fn find(&self, visit: Visit<'_>) -> Answer {
        let target = &visit.target[FINDER_PREFIX.len()..];
        let mut route = match judge(&*visit.view.snapshot, target) {
            Ruling::Serve { route, .. } | Ruling::Redirect { route, .. } | Ruling::Undecided { route, .. } => route,
            Ruling::Reject(rejection) => return reject(visit, rejection),
            _ => return reject(visit, Rejection { fault: Reason::UnknownPath.into(), route: Route::default() }),
        };
        let Page::Listing(listing) = &mut route.page else {
            return reject(visit, Rejection { fault: Reason::UnknownPath.into(), route });
        };
        listing.page = 1;
        let facets = &visit.view.snapshot.names().rules().facets;
        let finder = url::form_urlencoded::parse(split_target(target).1.as_bytes()).find_map(|(name, text)| {
            let facet = facets.iter().position(|facet| finder_parameter(&facet.name) == name)?;
            Some(Finder { facet, text: text.trim().to_owned() })
        });
        match finder.filter(|finder| !finder.text.is_empty()) {
            Some(finder) if finder.text.chars().count() > MAX_QUERY_CHARS => {
                reject(visit, Rejection { fault: Reason::LongText.into(), route })
            }
            Some(finder) => self.serve(visit, route, Verdict::Usable, Some(&finder)).await,
            None => Answer::Redirect { location: route.url(visit.view.snapshot.names()), permanent: false },
        }
    }

    async fn serve(&self, visit: Visit<'_>, route: Route, verdict: Verdict, finder: Option<&Finder>) -> Answer {
        let url = route.url(visit.view.snapshot.names());
        self.hot.note(&url, visit.now);
        let cacheable = finder.is_none();
        if cacheable
            && url != visit.target
            && let Some(body) = self.cached(visit, &url)
        {
            return Answer::Page { body, cached: true };
        }
        let class = match &route.page {
            Page::Listing(listing) => Class::of(listing, finder, verdict == Verdict::Indexable),
            Page::Item(_) => Class::Indexable,
        };
        let Some(_admitted) = self.admission.admit(class) else { return Answer::Unavailable };

        match self.make(visit, &route, class, finder).await {
            Ok((body, current)) => {
                Answer::Page { body: self.keep(visit, &url, body, cacheable && current), cached: false }
            }
            Err(Failure::PastEnd { current: true }) => {
                reject(visit, Rejection { fault: Reason::PastLastPage.into(), route })
            }
            Err(Failure::Unavailable(Unavailable { cause: Cause::Busy, .. })) => {
                self.admission.note_shed(class);
                Answer::Unavailable
            }
            Err(Failure::Broken(error)) => {
                tracing::error!(url, "cannot render the page: {error:#}");
                Answer::Unavailable
            }
            Err(_) => Answer::Unavailable,
        }
    }

    fn cached(&self, visit: Visit, url: &str) -> Option<Arc<Body>> {
        let snapshot = &visit.view.snapshot;
        let body = self.pages.as_ref()?.get(&*visit.encoding.key(url), visit.view.page_version(), visit.now)?;
        body.shown_counts.is_none_or(|(slot, counts)| snapshot.counts[slot] == counts).then_some(body)
    }

    fn keep(&self, visit: Visit, url: &str, body: Body, cacheable: bool) -> Arc<Body> {
        let Some(pages) = self.pages.as_ref().filter(|_| cacheable) else { return Arc::new(body) };
        let body = Arc::new(body.compact());
        // Half, because a page may be made from a search server's order that lags already.
        let expires_at = visit.now + self.config.cache.ttl() / 2;
        pages.put(visit.encoding.key(url).into(), visit.view.page_version(), expires_at, body.clone());
        body
    }
}

fn reject(visit: Visit, rejection: Rejection) -> Answer {
    let certain =
        if rejection.fault.reason.depends_on_data() { visit.view.is_sure(visit.now) } else { !visit.view.superseded };
    if certain { Answer::Rejected(rejection) } else { Answer::Unavailable }
}
