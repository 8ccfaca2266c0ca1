//! Listings and items, and the answers to URLs that are not pages.

use std::time::Duration;

use axum::http::header::{self, HeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::gate::{Action, Method, Trust, decide};
use facetgate_shared::protocol::FINDER_PREFIX;
use facetgate_shared::route::{Lexicon, Listing, Page, Reason, Route, split_target};
use facetgate_shared::rules::MAX_QUERY_CHARS;
use facetgate_shared::verdict::{Rejection, Ruling, Verdict, judge};

use super::Public;
use super::reply::{self, LIFETIME, REVALIDATE};
use super::routes::Asking;
use crate::http::problem::Problem;
use crate::search::{Class, Finder};
use crate::site::{Answer, Body, Visit};

const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");
const ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");

/// The page that `ruling` names. Without one, the ruling is a rejection that this instance is unsure of.
pub(super) async fn show(public: &Public, visit: Visit<'_>, request: &Parts, ruling: &Ruling) -> Response {
    let Some((route, verdict)) = ruling.page() else { return public.unavailable(visit) };
    match (public.app.site.page(visit, route, verdict, None).await, ruling) {
        // Only now is it known that the page exists.
        (Answer::Page { .. }, Ruling::Undecided { location: Some(location), .. })
            if visit.view.trust(visit.now) >= Trust::Rules =>
        {
            redirect(public, location, true)
        }
        (answer, _) => respond(public, visit, request, route, answer),
    }
}

/// The first page of the listing whose URL follows the finder's prefix, with one facet's values narrowed.
pub(super) async fn find(public: &Public, visit: Visit<'_>, request: &Parts) -> Response {
    let (snapshot, target) = (&*visit.view.snapshot, &visit.target[FINDER_PREFIX.len()..]);
    let ruling = judge(snapshot, target);
    let route = match (ruling.page(), &ruling) {
        (Some((route @ Route { page: Page::Listing(listing), .. }, _)), _) => {
            Route { page: Page::Listing(Listing { page: 1, ..listing.clone() }), ..*route }
        }
        (Some((route, _)), _) => return reject_for(public, visit, Reason::UnknownPath, route.clone()),
        (None, Ruling::Reject(_)) => return reject_if_sure(public, visit, &ruling),
        (None, _) => return reject_for(public, visit, Reason::UnknownPath, Route::default()),
    };
    let (urls, facets) = (snapshot.names().urls(), snapshot.names().rules().facets.len());
    let finder = url::form_urlencoded::parse(split_target(target).1.as_bytes()).find_map(|(name, text)| {
        let facet = (0..facets).find(|&facet| urls.finder_parameter(facet) == name)?;
        Some(Finder { facet, text: text.trim().to_owned() })
    });
    match finder.filter(|finder| !finder.text.is_empty()) {
        Some(finder) if finder.text.chars().count() > MAX_QUERY_CHARS => {
            reject_for(public, visit, Reason::LongText, route)
        }
        Some(finder) => {
            let answer = public.app.site.page(visit, &route, Verdict::Usable, Some(&finder)).await;
            respond(public, visit, request, &route, answer)
        }
        None => redirect(public, &urls.url(&route), false),
    }
}

fn respond(public: &Public, visit: Visit, request: &Parts, route: &Route, answer: Answer) -> Response {
    match answer {
        Answer::Page { body, cached } => send(public, visit, request, &body, cached),
        Answer::PastEnd => reject_for(public, visit, Reason::PastLastPage, route.clone()),
        Answer::Unavailable => public.unavailable(visit),
    }
}

pub(super) fn send(public: &Public, visit: Visit, request: &Parts, body: &Body, cached: bool) -> Response {
    let class = body.class.unwrap_or(Class::Usable);
    let mut response = reply::body(&request.headers, body, REVALIDATE);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, public.policy.clone());
    if class == Class::Indexable {
        headers.insert(
            LIFETIME,
            if body.shown_counts.is_some() { &public.item_lifetime } else { &public.lifetime }.clone(),
        );
    } else {
        headers.insert(ROBOTS_TAG, const { HeaderValue::from_static("noindex") });
    }
    headers.insert(
        header::CACHE_STATUS,
        if cached {
            const { HeaderValue::from_static("facetgate; hit") }
        } else {
            const { HeaderValue::from_static("facetgate; fwd=miss") }
        },
    );
    let elapsed = visit.now.elapsed();
    headers.insert(SERVER_TIMING, server_timing(elapsed));
    public.page_seconds[class as usize].observe(elapsed.as_secs_f64());
    public.judged(response, if class == Class::Indexable { Verdict::Indexable } else { Verdict::Usable })
}

pub(super) fn reject(public: &Public, visit: Visit, rejection: &Rejection) -> Response {
    let page = rejection.body(&*visit.view.snapshot, &public.app.site.renderer.notices);
    let mut response = reply::rejection(rejection.verdict(), rejection.content_type(), page);
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, public.policy.clone());
    public.judged(response, rejection.verdict())
}

fn reject_for(public: &Public, visit: Visit, reason: Reason, route: Route) -> Response {
    reject_if_sure(public, visit, &Ruling::Reject(Rejection { fault: reason.into(), route }))
}

fn reject_if_sure(public: &Public, visit: Visit, ruling: &Ruling) -> Response {
    match decide(ruling, visit.view.trust(visit.now), &Asking(Method::Read)) {
        Action::Reject(rejection) => reject(public, visit, rejection),
        _ => public.unavailable(visit),
    }
}

pub(super) fn redirect(public: &Public, location: &str, permanent: bool) -> Response {
    public.judged(reply::redirect(location, permanent), Verdict::Redirect)
}

pub(super) fn foreign(public: &Public) -> Response {
    let detail = "by `site.pass` or `[guard]`, this path belongs to another application";
    public.judged(Problem::new(StatusCode::NOT_FOUND, detail).into_response(), Verdict::Pass)
}

/// In milliseconds with three decimals, without the cost of formatting a float.
fn server_timing(elapsed: Duration) -> HeaderValue {
    let micros = elapsed.as_micros() as u64;
    let (mut whole, mut padded) = (itoa::Buffer::new(), itoa::Buffer::new());
    let text = ["origin;dur=", whole.format(micros / 1000), ".", &padded.format(1000 + micros % 1000)[1..]].concat();
    text.try_into().expect("digits can stand in a header")
}
