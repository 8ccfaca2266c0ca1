//! The check that a reverse proxy makes before it sends a request on to a guarded site.

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::gate::{Action, Method, decide};
use facetgate_shared::protocol::{GUARDED_PAGE, HTML_TYPE, REFUSED_HEADER, SECRET_HEADER};
use facetgate_shared::verdict::{Verdict, judge};
use tokio::time::Instant;

use super::reply::{self, VERDICT};
use super::routes::Asking;
use crate::app::App;

/// For Caddy and Traefik, which hand the visitor any answer but a 2xx.
const FORWARD_AUTH_PATH: &str = "/_facetgate/forward-auth";
/// For nginx, to which the only refusals are 401 and 403.
const AUTH_REQUEST_PATH: &str = "/_facetgate/auth-request";

/// `None` if the request is not a check. Whatever is wrong with the check itself lets the visitor through.
pub(super) fn check(app: &App, request: &Parts) -> Option<Response> {
    app.config.guard.as_ref()?;
    let path = [FORWARD_AUTH_PATH, AUTH_REQUEST_PATH].into_iter().find(|path| request.uri.path() == *path)?;
    let header = |name| request.headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok());
    let offered = header(SECRET_HEADER).unwrap_or_default();
    if app.config.edge.secret.as_ref().is_some_and(|secret| !secret.matches(offered.as_bytes())) {
        app.metrics.refused.inc();
        return Some((StatusCode::NO_CONTENT, [(REFUSED_HEADER, "secret")]).into_response());
    }

    let target = header("x-forwarded-uri").filter(|_| matches!(header("x-forwarded-method"), Some("GET" | "HEAD")));
    let (verdict, enforced) = target.and_then(|target| verdict_on(app, target)).unwrap_or((Verdict::Pass, false));
    app.metrics.verdicts.get_or_create(&[("verdict", verdict.name())]).inc();
    let mut response = match (enforced, path) {
        (false, _) => StatusCode::NO_CONTENT.into_response(),
        (true, AUTH_REQUEST_PATH) => StatusCode::FORBIDDEN.into_response(),
        (true, _) => reply::rejection(verdict, HTML_TYPE, GUARDED_PAGE.into()),
    };
    response.headers_mut().insert(VERDICT, HeaderValue::from_static(verdict.name()));
    Some(response)
}

/// The verdict, and whether it is enforced; `None` to pass.
fn verdict_on(app: &App, target: &str) -> Option<(Verdict, bool)> {
    let view = app.follower.view();
    match decide(&judge(&*view.snapshot, target), view.trust(Instant::now()), &Asking(Method::Read)) {
        Action::Block(verdict) => Some((verdict, true)),
        Action::Report(verdict) => {
            tracing::info!(verdict = verdict.name(), url = ?target, "passed in shadow mode");
            Some((verdict, false))
        }
        _ => None,
    }
}
