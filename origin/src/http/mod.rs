//! The two listeners. Their route tables are `public/routes.rs` and `admin_routes.rs`.

mod admin;
mod admin_routes;
mod console;
mod limits;
mod problem;
pub mod public;
mod server;

use std::sync::Arc;

pub use server::{bind, serve};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::app::App;

const MAX_ADMIN_CONNECTIONS: usize = 2048;

/// The admin API and the console.
pub async fn serve_admin(listener: TcpListener, app: Arc<App>, stop: CancellationToken) {
    let console = console::Console::new(app);
    let service = hyper_util::service::TowerToHyperService::new(admin_routes::all(&console));
    tokio::select! {
        () = serve(listener, move |_| service.clone(), MAX_ADMIN_CONNECTIONS, Default::default(), stop) => {}
        () = console.keep_watch() => {}
    }
}
