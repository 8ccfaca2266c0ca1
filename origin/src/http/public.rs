//! The public listener. `judge` is its router, so that edge and origin cannot disagree about a path.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{self, HeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::protocol::{self, COUNT_PREFIX, DICTIONARY_PATH, EDGE_LIFETIME_SECONDS, Service};
use facetgate_shared::route::{Lexicon, Reason, Route};
use facetgate_shared::verdict::{Rejection, Verdict};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;
use tokio::net::TcpListener;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::problem::Problem;
use super::reply::{self, IMMUTABLE, LIFETIME, REVALIDATE, VERDICT};
use crate::app::App;
use crate::model::Item;
use crate::search::Class;
use crate::site::{Answer, Body, Encoding, Visit};
use crate::store::CountKind;

const DICTIONARY: HeaderName = HeaderName::from_static(protocol::DICTIONARY_HEADER);
const SECRET: HeaderName = HeaderName::from_static(protocol::SECRET_HEADER);
const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");
const ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");
/// Between log lines about requests without the secret: anyone on the internet can cause one.
const REFUSAL_LOG_INTERVAL: Duration = Duration::from_secs(10);

struct Public {
    app: Arc<App>,
    /// How long the edge may keep a page, and an item's own page, which shows counts.
    lifetime: HeaderValue,
    item_lifetime: HeaderValue,
    policy: HeaderValue,
    verdicts: [Counter; Verdict::ALL.len()],
    page_seconds: [Histogram; Class::ALL.len()],
    refusal_logged_at: Mutex<Option<Instant>>,
}

pub async fn serve(listener: TcpListener, app: Arc<App>, stop: CancellationToken) {
    let (config, metrics) = (&app.config, &app.metrics);
    let public = Arc::new(Public {
        lifetime: EDGE_LIFETIME_SECONDS.into(),
        item_lifetime: (config.counters.flush_seconds * 4 / 5).min(EDGE_LIFETIME_SECONDS).into(),
        policy: HeaderValue::from_static(protocol::content_security_policy(config.site.url.starts_with("https:"))),
        verdicts: Verdict::ALL.map(|verdict| metrics.verdicts.get_or_create_owned(&[("verdict", verdict.name())])),
        page_seconds: Class::ALL.map(|class| metrics.page_seconds.get_or_create_owned(&[("class", class.name())])),
        refusal_logged_at: Mutex::default(),
        app: app.clone(),
    });
    let service = hyper::service::service_fn(move |request: Request<_>| {
        let (public, (request, _)) = (public.clone(), request.into_parts());
        async move { Ok::<_, Infallible>(answer_request(&public, &request).await) }
    });
    super::serve(listener, service, config.server.max_connections, metrics.connections.clone(), stop).await;
}

async fn answer_request(public: &Public, request: &Parts) -> Response {
    let app = &public.app;
    if let Some(response) = super::guard::check(app, request) {
        return response;
    }
    if let Some(secret) = &app.config.edge.secret
        && !request.headers.get(SECRET).is_some_and(|offered| secret.matches(offered.as_bytes()))
    {
        return public.refuse(request);
    }

    let view = app.follower.view();
    let accepted = request.headers.get(header::ACCEPT_ENCODING).and_then(|accepted| accepted.to_str().ok());
    let visit = Visit {
        view: &view,
        target: request.uri.path_and_query().map_or("", |target| target.as_str()),
        encoding: accepted.map_or(Encoding::Identity, Encoding::accepted),
        now: Instant::now(),
    };
    let mut response = match (&request.method, request.uri.path()) {
        (&Method::GET | &Method::HEAD, DICTIONARY_PATH) => Box::pin(public.confirm_dictionary(visit, request)).await,
        (&Method::GET | &Method::HEAD, _) => public.get(visit, request).await,
        (_, path) if view.snapshot.names().rules().is_foreign(path) => Box::pin(public.get(visit, request)).await,
        (&Method::POST, path) if path.starts_with(COUNT_PREFIX) => Box::pin(public.record_count(visit, path)).await,
        (_, path) => reply::wrong_method(if path.starts_with(COUNT_PREFIX) { "POST" } else { "GET, HEAD" }),
    };
    if let Ok(etag) = HeaderValue::from_maybe_shared(view.snapshot.etag.clone()) {
        response.headers_mut().insert(DICTIONARY, etag);
    }
    tracing::debug!(method = %request.method, target = visit.target, status = response.status().as_u16(), client = ?request.headers.get(protocol::CLIENT_HEADER));
    response
}

impl Public {
    async fn get(&self, visit: Visit<'_>, request: &Parts) -> Response {
        let site = &self.app.site;
        let (body, cache_control) = match site.answer(visit).await {
            Answer::Page { body, cached } => return self.page(visit, request, &body, cached),
            Answer::Redirect { location, permanent } => {
                return self.judged(reply::redirect(location, permanent), Verdict::Redirect);
            }
            Answer::Rejected(rejection) => return self.reject(visit, &rejection),
            Answer::Unavailable | Answer::Service(Service::Finder) => return self.unavailable(visit),
            Answer::Pass => {
                return self.judged(
                    Problem::new(
                        StatusCode::NOT_FOUND,
                        "by `site.pass` or `[guard]`, this path belongs to another application",
                    )
                    .into_response(),
                    Verdict::Pass,
                );
            }
            Answer::Service(Service::Count) => return reply::wrong_method("POST"),
            Answer::Service(Service::Robots) => (Some(site.robots(visit)), REVALIDATE),
            Answer::Service(Service::Sitemap(part)) => match Box::pin(site.sitemap(visit, part)).await {
                None if !visit.view.is_sure(visit.now) => return self.unavailable(visit),
                body => (body, REVALIDATE),
            },
            Answer::Service(Service::Asset) => match site.asset(visit) {
                Some((body, true)) => (Some(body), IMMUTABLE),
                other => (other.map(|(body, _)| body), REVALIDATE),
            },
        };
        let Some(body) = body else {
            return self.reject(visit, &Rejection { fault: Reason::UnknownPath.into(), route: Route::default() });
        };
        let lifetime =
            if cache_control == IMMUTABLE { HeaderValue::from_static("86400") } else { self.lifetime.clone() };
        let mut response = reply::body(&request.headers, &body, cache_control);
        response.headers_mut().insert(LIFETIME, lifetime);
        response
    }

    fn page(&self, visit: Visit, request: &Parts, body: &Body, cached: bool) -> Response {
        let class = body.class.unwrap_or(Class::Usable);
        let mut response = reply::body(&request.headers, body, REVALIDATE);
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_SECURITY_POLICY, self.policy.clone());
        if class == Class::Indexable {
            headers.insert(
                LIFETIME,
                if body.shown_counts.is_some() { &self.item_lifetime } else { &self.lifetime }.clone(),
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
        self.page_seconds[class as usize].observe(elapsed.as_secs_f64());
        self.judged(response, if class == Class::Indexable { Verdict::Indexable } else { Verdict::Usable })
    }

    fn reject(&self, visit: Visit, rejection: &Rejection) -> Response {
        let page = rejection.body(&*visit.view.snapshot, &self.app.site.renderer.notices);
        let mut response = reply::rejection(rejection.verdict(), rejection.content_type(), page);
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, self.policy.clone());
        self.judged(response, rejection.verdict())
    }

    fn judged(&self, mut response: Response, verdict: Verdict) -> Response {
        self.verdicts[verdict as usize].inc();
        response.headers_mut().insert(VERDICT, HeaderValue::from_static(verdict.name()));
        response
    }

    fn unavailable(&self, visit: Visit) -> Response {
        self.app.metrics.unavailable.inc();
        reply::unavailable(visit.target.starts_with("/api/"))
    }

    async fn record_count(&self, visit: Visit<'_>, path: &str) -> Response {
        let snapshot = &visit.view.snapshot;
        let counter =
            percent_encoding::percent_decode_str(&path[COUNT_PREFIX.len()..]).decode_utf8().unwrap_or_default();
        let not_found = |detail| Problem::new(StatusCode::NOT_FOUND, detail).into_response();
        match CountKind::split(&counter) {
            None => not_found("count with POST /api/count/views/{id} or /api/count/uses/{id}"),
            Some((_, id)) if snapshot.slot(id).is_none() => {
                if visit.view.is_sure(visit.now) || Item::check_id(id).is_err() {
                    not_found("no such item")
                } else {
                    self.unavailable(visit)
                }
            }
            Some((kind, id)) => match self.app.catalog.counters.record(&snapshot.site, kind, id).await {
                Ok(()) => (StatusCode::NO_CONTENT, [(header::CACHE_CONTROL, "no-store")]).into_response(),
                Err(_) => self.unavailable(visit),
            },
        }
    }

    /// The edge rejects on the strength of this answer, so an instance that is unsure gives none.
    async fn confirm_dictionary(&self, visit: Visit<'_>, request: &Parts) -> Response {
        let snapshot = &visit.view.snapshot;
        if !visit.view.is_sure(visit.now) {
            return reply::unavailable(true);
        }
        let headers = [(header::ETAG, &snapshot.etag[..]), (header::CACHE_CONTROL, b"no-store")];
        if reply::has_etag(&request.headers, &snapshot.etag) {
            return (StatusCode::NOT_MODIFIED, headers).into_response();
        }
        (headers, self.app.site.dictionary(snapshot).await).into_response()
    }

    fn refuse(&self, request: &Parts) -> Response {
        self.app.metrics.refused.inc();
        let mut logged_at = self.refusal_logged_at.lock();
        if request.headers.contains_key(SECRET) && logged_at.is_none_or(|at| at.elapsed() >= REFUSAL_LOG_INTERVAL) {
            *logged_at = Some(Instant::now());
            tracing::error!(
                "refusing requests with a wrong secret; the Worker's ORIGIN_SECRET must equal `edge.secret`"
            );
        }
        (
            [(protocol::REFUSED_HEADER, "secret")],
            Problem::new(StatusCode::FORBIDDEN, "this origin answers only its Worker"),
        )
            .into_response()
    }
}

/// In milliseconds with three decimals, without the cost of formatting a float.
fn server_timing(elapsed: Duration) -> HeaderValue {
    let micros = elapsed.as_micros() as u64;
    let (mut whole, mut padded) = (itoa::Buffer::new(), itoa::Buffer::new());
    let text = ["origin;dur=", whole.format(micros / 1000), ".", &padded.format(1000 + micros % 1000)[1..]].concat();
    text.try_into().expect("digits can stand in a header")
}
