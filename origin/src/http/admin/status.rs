//! How this instance is doing, and what it makes of a URL.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::app::App;
use crate::http::problem::Problem;
use crate::site::Explanation;

const HOT_PAGES: usize = 50;

/// Whether the process runs
#[utoipa::path(get, path = "/healthz", tag = "status", responses((status = 200, description = "It does", body = str)))]
pub async fn check_health() -> &'static str {
    "ok\n"
}

/// Whether to send this instance visitors
///
/// Stays true while backends are down: an instance that has its catalog can serve it.
#[utoipa::path(
    get, path = "/readyz", tag = "status",
    responses((status = 200, description = "Ready", body = str), (status = 503, description = "Starting or stopping"))
)]
pub async fn check_readiness(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    if app.is_ready() {
        Ok("ready\n")
    } else {
        Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "this instance is starting or stopping"))
    }
}

/// This instance's metrics
#[utoipa::path(
    get, path = "/metrics", tag = "status",
    responses((status = 200, description = "OpenMetrics text", body = str, content_type = "application/openmetrics-text"))
)]
pub async fn show_metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], app.measure().encode())
}

#[derive(Serialize, ToSchema)]
pub struct HotPage {
    url: String,
    /// In the last minute, on this instance; estimated from a sample.
    requests: u64,
}

/// The pages most asked for
#[utoipa::path(
    get, path = "/admin/hot", tag = "status",
    responses((status = 200, description = "Most requests first", body = Vec<HotPage>))
)]
pub async fn list_hot_pages(State(app): State<Arc<App>>) -> Json<Vec<HotPage>> {
    Json(
        app.site
            .hot
            .top(HOT_PAGES, tokio::time::Instant::now())
            .into_iter()
            .map(|(url, requests)| HotPage { url, requests })
            .collect(),
    )
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Subject {
    /// A whole URL, or a path and query.
    url: String,
}

/// A URL's verdict, and the reason
#[utoipa::path(
    get, path = "/admin/explain", tag = "status", params(Subject),
    responses((status = 200, description = "What a request for the URL would get", body = Explanation))
)]
pub async fn explain_url(
    State(app): State<Arc<App>>,
    subject: Result<Query<Subject>, QueryRejection>,
) -> Result<Json<Explanation>, Problem> {
    Ok(Json(app.explain(&subject?.url).await?))
}
