//! The challenge's page, and the answer to its form.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use facetgate_shared::challenge::{Submission, page_policy};
use facetgate_shared::protocol::{FORM_RETRY_SECONDS, HTML_TYPE};
use facetgate_shared::verdict::Verdict;

use super::{Public, reply};
use crate::guard::{Caller, Door};
use crate::site::Visit;

pub(super) fn page(door: &Door, caller: Caller, target: &str, verdict: Verdict) -> Response {
    static POLICY: std::sync::LazyLock<HeaderValue> =
        std::sync::LazyLock::new(|| HeaderValue::from_static(page_policy()));
    let mut response = reply::rejection(verdict, HTML_TYPE, door.page(caller, target, verdict));
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, POLICY.clone());
    response
}

/// `site` goes before the path in `Location`, and is mostly empty.
pub(super) fn redeem(door: &Door, caller: Caller, form: Submission, site: &str) -> Response {
    let Some(grant) = door.redeem(caller, form) else {
        let mut response = page(door, caller, form.target, Verdict::Challenge);
        *response.status_mut() = StatusCode::TOO_MANY_REQUESTS;
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static(FORM_RETRY_SECONDS));
        response.headers_mut().insert(reply::VERDICT, HeaderValue::from_static(Verdict::Challenge.name()));
        return response;
    };
    let mut response = reply::redirect(&[site, &grant.location].concat(), false);
    *response.status_mut() = StatusCode::SEE_OTHER;
    response.headers_mut().insert(header::SET_COOKIE, grant.set_cookie.try_into().expect("a pass is hex digits"));
    response.headers_mut().insert(reply::VERDICT, HeaderValue::from_static(Verdict::Redirect.name()));
    response
}

/// The visitor of a served site.
pub(super) fn caller<'a>(public: &'a Public, request: &'a Parts, peer: IpAddr) -> Caller<'a> {
    let config = &public.app.config;
    match config.edge.secret {
        Some(_) => Caller::from_worker(&request.headers),
        None => Caller::connected(&request.headers, peer, &config.server.trusted_proxies),
    }
}

/// On a served site, what a visitor gets in place of a `usable` page; `None` for the page itself.
/// The JSON API is left open, since its clients cannot show a challenge and no link leads a crawler there.
pub(super) fn instead_of_usable(public: &Public, visit: Visit, request: &Parts, peer: IpAddr) -> Option<Response> {
    let door = public.door.as_ref().filter(|_| !visit.target.starts_with("/api/"))?;
    let (caller, verdict) = (caller(public, request, peer), Verdict::Challenge);
    (!door.admits(caller, visit.target, verdict))
        .then(|| public.judged(page(door, caller, visit.target, verdict), verdict))
}
