//! The public listener: what every request goes through. [`routes`] says which handler answers it.

mod counts;
mod files;
mod guard;
mod pages;
mod reply;
mod routes;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{self, HeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::protocol::{self, EDGE_LIFETIME_SECONDS};
use facetgate_shared::verdict::Verdict;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;
use tokio::net::TcpListener;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::problem::Problem;
use crate::app::App;
use crate::search::Class;
use crate::site::{Encoding, Visit};

const DICTIONARY: HeaderName = HeaderName::from_static(protocol::DICTIONARY_HEADER);
const SECRET: HeaderName = HeaderName::from_static(protocol::SECRET_HEADER);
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
    if let Some(response) = guard::check(app, request) {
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
    let mut response = routes::answer(public, visit, request).await;
    // The Worker takes a response without this header for a proxy's.
    if let Ok(etag) = HeaderValue::from_maybe_shared(view.snapshot.identity.etag.clone()) {
        response.headers_mut().insert(DICTIONARY, etag);
    }
    tracing::debug!(method = %request.method, target = visit.target, status = response.status().as_u16(), client = ?request.headers.get(protocol::CLIENT_HEADER));
    response
}

impl Public {
    fn judged(&self, mut response: Response, verdict: Verdict) -> Response {
        self.verdicts[verdict as usize].inc();
        response.headers_mut().insert(reply::VERDICT, HeaderValue::from_static(verdict.name()));
        response
    }

    fn unavailable(&self, visit: Visit) -> Response {
        self.app.metrics.unavailable.inc();
        reply::unavailable(visit.target.starts_with("/api/"))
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
