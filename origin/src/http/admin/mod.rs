//! The admin listener: its routes and its middleware.

mod items;
mod labels;
mod record;
mod status;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::problem::Problem;
use crate::app::App;
use crate::model::MAX_RECORD_BYTES;

const MAX_CONNECTIONS: usize = 2048;
/// For an API request, the wait for its body and for the write lock included.
const DEADLINE: Duration = Duration::from_secs(15);

pub async fn serve(listener: TcpListener, app: Arc<App>, stop: CancellationToken) {
    let service = hyper_util::service::TowerToHyperService::new(routes(app));
    super::serve(listener, service, MAX_CONNECTIONS, Default::default(), stop).await;
}

fn routes(app: Arc<App>) -> Router {
    let api = Router::new()
        .route(
            "/admin/items/{id}",
            get(items::get_item).put(items::put_item).patch(items::patch_item).delete(items::delete_item),
        )
        .route(
            "/admin/labels/{facet}/{slug}",
            get(labels::get_label).put(labels::put_label).patch(labels::patch_label).delete(labels::delete_label),
        )
        .route("/admin/hot", get(status::list_hot_pages))
        .layer(DefaultBodyLimit::max(MAX_RECORD_BYTES))
        .layer(middleware::from_fn(limit_time))
        .route_layer(middleware::from_fn_with_state(app.clone(), require_token));
    Router::new()
        .route("/healthz", get(status::check_health))
        .route("/readyz", get(status::check_readiness))
        .route("/metrics", get(status::show_metrics))
        .merge(api)
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "no such path"))
        .method_not_allowed_fallback(async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "see the Allow header"))
        .with_state(app)
}

async fn require_token(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Problem> {
    let Some(token) = &app.config.admin.token else {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "the admin API is off; set `admin.token` to turn it on"));
    };
    let offered = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if !offered.is_some_and(|(scheme, offered)| {
        scheme.eq_ignore_ascii_case("bearer") && token.matches(offered.trim().as_bytes())
    }) {
        return Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "send `Authorization: Bearer TOKEN`, with the token in `admin.token`",
        ));
    }
    Ok(next.run(request).await)
}

async fn limit_time(request: Request, next: Next) -> Result<Response, Problem> {
    let detail = "the request did not finish in time: the database is away or locked by an import, or the body was slow. Send it again";
    tokio::time::timeout(DEADLINE, next.run(request))
        .await
        .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail))
}
