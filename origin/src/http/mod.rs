//! The two listeners.

mod problem;
mod reply;
mod server;

mod admin;
mod console;
mod guard;
pub mod public;

use std::sync::Arc;

use axum::http::StatusCode;
pub use server::{bind, serve};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::app::App;

const MAX_ADMIN_CONNECTIONS: usize = 2048;

/// The admin API and the console.
pub async fn serve_admin(listener: TcpListener, app: Arc<App>, stop: CancellationToken) {
    let console = console::Console::new(app.clone());
    let routes = admin::routes(app)
        .merge(console.routes())
        .fallback(async || problem::Problem::new(StatusCode::NOT_FOUND, "no such path; the console is at /admin/"));
    let service = hyper_util::service::TowerToHyperService::new(routes);
    tokio::select! {
        () = serve(listener, service, MAX_ADMIN_CONNECTIONS, Default::default(), stop) => {}
        () = console.keep_watch() => {}
    }
}
