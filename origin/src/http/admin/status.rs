//! How this instance is doing.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;

use crate::app::App;
use crate::http::problem::Problem;

const HOT_PAGES: usize = 50;

pub async fn check_health() -> &'static str {
    "ok\n"
}

/// Stays true while backends are down: an instance that has its catalog can serve it.
pub async fn check_readiness(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    if app.is_ready() {
        Ok("ready\n")
    } else {
        Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "this instance is starting or stopping"))
    }
}

pub async fn show_metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], app.measure().encode())
}

#[derive(Serialize)]
pub struct HotPage {
    url: String,
    /// In the last minute, on this instance; estimated from a sample.
    requests: u64,
}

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
