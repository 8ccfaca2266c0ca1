//! Public responses and their headers.

use axum::body::Body as HttpBody;
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::protocol::{self, HTML_TYPE, LIFETIME_HEADER, UNAVAILABLE_PAGE, VERDICT_HEADER};
use facetgate_shared::verdict::Verdict;

use crate::http::problem::Problem;
use crate::site::Body;

pub(super) const VERDICT: HeaderName = HeaderName::from_static(VERDICT_HEADER);
pub(super) const LIFETIME: HeaderName = HeaderName::from_static(LIFETIME_HEADER);
const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");
const NO_SNIFF: HeaderValue = HeaderValue::from_static("nosniff");
pub(super) const REVALIDATE: HeaderValue = HeaderValue::from_static("public, max-age=0, must-revalidate");
pub(super) const IMMUTABLE: HeaderValue = HeaderValue::from_static("public, max-age=31536000, immutable");

/// Room for every header that a response gets, so that the map never grows.
fn with_room(status: StatusCode, body: HttpBody) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    *response.headers_mut() = HeaderMap::with_capacity(16);
    response
}

pub(super) fn has_etag(request: &HeaderMap, etag: &[u8]) -> bool {
    let offered = request.get(header::IF_NONE_MATCH).and_then(|offered| offered.to_str().ok());
    offered.is_some_and(|offered| protocol::has_etag(offered, &String::from_utf8_lossy(etag)))
}

/// The body, or 304 if the client has it.
pub(super) fn body(request: &HeaderMap, body: &Body, cache_control: HeaderValue) -> Response {
    let mut response;
    if has_etag(request, body.etag.as_bytes()) {
        response = with_room(StatusCode::NOT_MODIFIED, HttpBody::empty());
    } else {
        response = with_room(StatusCode::OK, body.bytes.clone().into());
        response.headers_mut().insert(header::CONTENT_TYPE, body.content_type.clone());
        if let Some(encoding) = body.encoding.name() {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static(encoding));
        }
    }
    let headers = response.headers_mut();
    headers.insert(header::ETAG, body.etag.clone());
    headers.insert(header::CACHE_CONTROL, cache_control);
    headers.insert(header::VARY, const { HeaderValue::from_static("accept-encoding") });
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, NO_SNIFF);
    response
}

pub(super) fn redirect(location: &str, permanent: bool) -> Response {
    let mut response =
        with_room(if permanent { StatusCode::MOVED_PERMANENTLY } else { StatusCode::FOUND }, HttpBody::empty());
    response.headers_mut().insert(header::LOCATION, location.try_into().expect("a printed URL can stand in a header"));
    response.headers_mut().insert(header::CACHE_CONTROL, NO_STORE);
    response
}

pub(super) fn rejection(verdict: Verdict, content_type: &'static str, page: String) -> Response {
    let mut response = with_room(StatusCode::from_u16(verdict.status()).unwrap_or(StatusCode::NOT_FOUND), page.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(header::CACHE_CONTROL, NO_STORE);
    response
}

/// The last resort.
pub(super) fn unavailable(as_json: bool) -> Response {
    let mut response =
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, "this cannot be answered right now; try again shortly")
            .into_response();
    if !as_json {
        *response.body_mut() = UNAVAILABLE_PAGE.into();
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(HTML_TYPE));
    }
    response
}

/// In place of a guarded site's response.
pub(super) fn no_upstream(status: StatusCode) -> Response {
    let mut response = unavailable(false);
    *response.status_mut() = status;
    response
}

pub(super) fn wrong_method(allowed: &'static str) -> Response {
    ([(header::ALLOW, allowed)], Problem::new(StatusCode::METHOD_NOT_ALLOWED, format!("use {allowed}"))).into_response()
}
