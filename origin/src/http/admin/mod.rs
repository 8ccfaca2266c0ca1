//! The admin API: its routes and its middleware.

pub mod items;
pub mod labels;
mod openapi;
mod public_api;
pub mod record;
pub mod status;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use bytes::Bytes;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::problem::Problem;
use crate::app::App;
use crate::model::MAX_RECORD_BYTES;

/// For a request, the wait for its body and for the write lock included.
const DEADLINE: Duration = Duration::from_secs(15);

pub fn routes(app: Arc<App>) -> Router {
    let guarded = OpenApiRouter::new()
        .routes(routes!(items::get_item, items::put_item, items::patch_item, items::delete_item))
        .routes(routes!(labels::get_label, labels::put_label, labels::patch_label, labels::delete_label))
        .routes(routes!(status::list_hot_pages))
        .routes(routes!(status::explain_url))
        .layer(DefaultBodyLimit::max(MAX_RECORD_BYTES))
        .layer(middleware::from_fn(limit_time))
        .route_layer(middleware::from_fn_with_state(app.clone(), require_token));
    let (router, handlers) = OpenApiRouter::new()
        .routes(routes!(status::check_health))
        .routes(routes!(status::check_readiness))
        .routes(routes!(status::show_metrics))
        .merge(guarded)
        .split_for_parts();
    let description = Bytes::from(openapi::describe(handlers, &app.config).to_string());
    router
        .route("/admin/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], description)))
        .method_not_allowed_fallback(refuse_method)
        .with_state(app)
}

pub async fn refuse_method() -> Problem {
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path does not take this method; see the Allow header")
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

pub async fn limit_time(request: Request, next: Next) -> Result<Response, Problem> {
    let detail = "the request did not finish in time: the database is away or locked by an import, or the body was slow. Send it again";
    tokio::time::timeout(DEADLINE, next.run(request))
        .await
        .map_err(|_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail))
}
