//! The operator's console: pages that work without a script, on the same code as the admin API.

mod form;
mod page;
mod session;

mod chart;
mod history;
mod overview;

mod items;
mod standing;

mod explain;
mod import;
mod item;
mod label;
mod labels;
mod ranking;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRef};
use axum::http::StatusCode;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use tower_http::csrf::CsrfLayer;

use super::admin::{limit_time, refuse_method};
use super::problem::Problem;
use crate::app::App;

#[derive(Clone)]
pub struct Console {
    app: Arc<App>,
    history: Arc<history::History>,
    uploads: Arc<import::Uploads>,
}

impl FromRef<Console> for Arc<App> {
    fn from_ref(console: &Console) -> Self {
        console.app.clone()
    }
}

impl Console {
    pub fn new(app: Arc<App>) -> Self {
        Self { app, history: Arc::default(), uploads: Arc::default() }
    }

    pub fn routes(&self) -> Router {
        let refuse_cross_site = |_| {
            Problem::new(StatusCode::FORBIDDEN, "this form was sent from another site; send it from the console")
                .into_response()
        };
        Router::new()
            .route("/admin/", get(overview::show_overview))
            .route("/admin/console/items", get(items::find_items))
            .route("/admin/console/item", get(item::show_item).post(item::save_item))
            .route("/admin/console/withdraw", post(item::withdraw_item))
            .route("/admin/console/ranking", get(ranking::show_ranking).post(ranking::save_ranking))
            .route("/admin/console/labels", get(labels::show_coverage))
            .route("/admin/console/translations", get(labels::show_translations).post(labels::save_translations))
            .route("/admin/console/label", get(label::show_label).post(label::save_label))
            .route("/admin/console/explain", get(explain::explain_url))
            .layer(from_fn(limit_time))
            // An import takes as long as its files need.
            .route(
                "/admin/console/import",
                get(import::show_import).post(import::preview_import).layer(DefaultBodyLimit::max(import::MAX_BYTES)),
            )
            .route("/admin/console/import/confirm", post(import::confirm_import))
            .route_layer(from_fn_with_state(self.app.clone(), session::require_session))
            .route("/admin/console/sign-in", post(session::sign_in).layer(DefaultBodyLimit::max(session::MAX_BYTES)))
            .route("/admin/console/sign-out", post(session::sign_out))
            .route("/admin/console/assets/{name}", get(page::send_asset))
            .route("/admin", get(Redirect::permanent("/admin/")))
            .method_not_allowed_fallback(refuse_method)
            .layer(DefaultBodyLimit::max(form::MAX_BYTES))
            .route_layer(CsrfLayer::new().with_rejection_response(refuse_cross_site))
            .route_layer(from_fn_with_state(self.app.clone(), page::present))
            .with_state(self.clone())
    }

    /// Records the overview's history and drops old uploads, for ever.
    pub async fn keep_watch(&self) {
        if self.app.config.admin.token.is_none() {
            return std::future::pending().await;
        }
        loop {
            self.history.record(&self.app);
            self.uploads.drop_expired();
            tokio::time::sleep(history::STEP).await;
        }
    }
}
