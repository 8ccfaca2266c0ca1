//! `facetgate serve`: start, serve, and stop without dropping a request.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::catalog::store::IfMissing;
use crate::config::Config;
use crate::http::{bind, public, serve_admin};
use crate::index::follow::TextSearch;

pub async fn run(config: Config) -> Result<()> {
    let started = Instant::now();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Each connection is a file, and many systems allow only 1,024 of those unless asked.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let text_search = if config.search.url.is_some() { TextSearch::WhileSmall } else { TextSearch::Always };
    let admin_listener = bind(config.admin.listen, "admin.listen")?;
    let admin_address = admin_listener.local_addr()?;
    let app = App::open(config, text_search, IfMissing::Create).await?;
    let stop = CancellationToken::new();
    let admin = tokio::spawn(serve_admin(admin_listener, app.clone(), stop.clone()));

    let mut background = tokio::select! {
        background = app.start() => background?,
        _ = terminate.recv() => return Ok(()),
        _ = interrupt.recv() => return Ok(()),
    };
    // Huge pages make the loaded catalog quicker to read. But touching a new one takes milliseconds in a virtual
    // machine, which from here on would hold up every request on that thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let public = public::Public::new(app.clone()).await?;
    // Bound only now, so that until then a balancer is refused at once and tries another instance.
    let listener = bind(app.config.server.listen, "server.listen")?;
    tracing::info!(
        "serving {} items on http://{} (admin: http://{admin_address}), ready in {:.2?}",
        app.follower.snapshot().items.live.len(),
        listener.local_addr()?,
        started.elapsed()
    );
    let public = tokio::spawn(public::serve(listener, public, stop.clone()));
    app.set_ready(true);

    let drain = tokio::select! {
        _ = terminate.recv() => Duration::from_secs(app.config.server.drain_seconds),
        _ = interrupt.recv() => Duration::ZERO,
        // These never end. Without one the instance would go stale, and a supervisor can start a sound one.
        ended = background.join_next() => bail!("background work ended: {ended:?}"),
    };
    tracing::info!("stopping");
    app.set_ready(false);
    tokio::time::sleep(drain).await;
    stop.cancel();
    tokio::try_join!(public, admin)?;
    background.shutdown().await;
    app.stop().await;
    Ok(())
}
