//! Signing in. The cookie holds the time at which the session ends, signed with the admin token.
//! So any instance can check it, and none has to store it.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cookie::time::Duration;
use cookie::{Cookie, CookieJar, Key, SameSite};
use ring::digest::{SHA512, digest};
use serde_json::json;

use super::form::Form;
use super::page::ConsolePage;
use crate::app::App;
use crate::catalog::model::Moment;
use crate::config::Secret;
use crate::http::problem::Problem;

/// Of the sign-in form, which anyone may send.
pub const MAX_BYTES: usize = 64 * 1024;
const COOKIE: &str = "facetgate-session";
const LIFETIME_SECONDS: i64 = 12 * 3600;
const HOME: &str = "/admin/";

fn key(token: &Secret) -> Key {
    Key::from(digest(&SHA512, token.expose().as_bytes()).as_ref())
}

fn issue(token: &Secret, now: Moment) -> Cookie<'static> {
    let mut jar = CookieJar::new();
    jar.signed_mut(&key(token)).add((COOKIE, (now.seconds() + LIFETIME_SECONDS).to_string()));
    jar.get(COOKIE).expect("it was just added").clone()
}

fn is_valid(session: Cookie<'static>, token: &Secret, now: Moment) -> bool {
    let verified = CookieJar::new().signed(&key(token)).verify(session);
    verified.is_some_and(|session| session.value().parse().is_ok_and(|end: i64| now.seconds() < end))
}

fn is_signed_in(headers: &HeaderMap, token: &Secret) -> bool {
    // Cookies are shared among a host's ports, and another program's need not be ASCII.
    headers.get_all(header::COOKIE).iter().any(|line| {
        let mut cookies = Cookie::split_parse(String::from_utf8_lossy(line.as_bytes()).into_owned()).flatten();
        cookies.any(|cookie| cookie.name() == COOKIE && is_valid(cookie, token, Moment::now()))
    })
}

fn sign_in_page(app: &App, next: &str) -> ConsolePage {
    ConsolePage("sign-in.html", json!({ "enabled": app.config.admin.token.is_some(), "next": next }))
}

pub async fn require_session(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    if app.config.admin.token.as_ref().is_some_and(|token| is_signed_in(request.headers(), token)) {
        return next.run(request).await;
    }
    let page = sign_in_page(&app, request.uri().path_and_query().map_or(HOME, |target| target.as_str()));
    if request.uri().path() == HOME {
        return page.into_response();
    }
    if request.method().is_safe() {
        return page.refusing(Problem::new(StatusCode::UNAUTHORIZED, "sign in to see this page"));
    }
    let detail = "you are not signed in, so nothing was saved; sign in from another tab, then reload this one to send the form again";
    sign_in_page(&app, HOME).refusing(Problem::new(StatusCode::UNAUTHORIZED, detail))
}

pub async fn sign_in(State(app): State<Arc<App>>, headers: HeaderMap, form: Form) -> Response {
    let is_ours = |next: &&str| next.starts_with("/admin/console/") && next.bytes().all(|byte| byte.is_ascii_graphic());
    let next = Some(form.get("next")).filter(is_ours).unwrap_or(HOME);
    match &app.config.admin.token {
        Some(token) if token.matches(form.get("token").trim().as_bytes()) => {
            with_cookie(issue(token, Moment::now()).value(), LIFETIME_SECONDS, &headers, next)
        }
        _ => sign_in_page(&app, next)
            .refusing(Problem::new(StatusCode::UNAUTHORIZED, "that is not the token in `admin.token`")),
    }
}

pub async fn sign_out(headers: HeaderMap) -> Response {
    with_cookie("", 0, &headers, HOME)
}

fn with_cookie(session: &str, seconds: i64, request: &HeaderMap, next: &str) -> Response {
    // The listener speaks plain HTTP, but the browser tells when it reached it through TLS.
    let secure = request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookie = Cookie::build((COOKIE, session)).max_age(Duration::seconds(seconds)).path("/admin");
    let cookie = cookie.http_only(true).same_site(SameSite::Strict).secure(secure).to_string();
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_on_time_or_with_its_token_and_cannot_be_prolonged() {
        let (token, at) = (Secret::from("one".to_owned()), Moment::from_seconds);
        let session = issue(&token, at(1000));
        assert!(is_valid(session.clone(), &token, at(999 + LIFETIME_SECONDS)));
        assert!(!is_valid(session.clone(), &token, at(1000 + LIFETIME_SECONDS)));
        assert!(!is_valid(session.clone(), &Secret::from("another".to_owned()), at(1000)));
        assert!(!is_valid(Cookie::new(COOKIE, format!("{}9", session.value())), &token, at(1000)));
    }
}
