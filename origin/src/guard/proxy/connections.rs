//! Connections to the upstream. hyper-util's pooled client serves many hosts, and pays for that on every request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::http::{Request, Response, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::service::Service;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::deadlines::TimedBody;

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// Below the 5 s after which Apache and Node close an idle connection, so that few requests meet one as it closes.
const IDLE_LIMIT: Duration = Duration::from_secs(4);
/// A response's head must fit.
const BUFFER_BYTES: usize = 128 * 1024;

/// Each with the time since which it is idle, oldest first.
type Idle = Mutex<VecDeque<(SendRequest<TimedBody>, Instant)>>;

pub(super) struct Connections {
    pub upstream: Uri,
    connector: TowerToHyperService<HttpsConnector<HttpConnector>>,
    http: Builder,
    idle: Arc<Idle>,
}

/// A connection that is busy with a response. Dropping this frees it for the next request.
pub(super) struct InUse(Option<SendRequest<TimedBody>>, Arc<Idle>);

impl Drop for InUse {
    fn drop(&mut self) {
        if let Some(sender) = self.0.take().filter(|sender| !sender.is_closed()) {
            self.1.lock().push_back((sender, Instant::now()));
        }
    }
}

pub(super) type UpstreamAnswer = (Response<Incoming>, InUse);

pub(super) enum UpstreamFailure {
    Unreachable(anyhow::Error),
    /// The request may have arrived.
    Broken(hyper::Error),
    Late,
    Loop,
}

impl Connections {
    pub fn new(upstream: Uri) -> Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_LIMIT));
        #[expect(deprecated, reason = "the database, Redis and search clients use this provider too")]
        let ring = rustls::crypto::ring::default_provider;
        // The system's authorities can include the owner's own. A machine with none gets Mozilla's.
        let tls = HttpsConnectorBuilder::new()
            .with_provider_and_native_roots(ring())
            .or_else(|_| HttpsConnectorBuilder::new().with_provider_and_webpki_roots(ring()))?;
        let connector = TowerToHyperService::new(tls.https_or_http().enable_http1().wrap_connector(tcp));
        let mut http = Builder::new();
        // Most requests are a head alone, for which `send` costs the kernel less than `writev`.
        http.max_buf_size(BUFFER_BYTES)
            .writev(false)
            // Browsers accept these, so the site's owner has never had to notice them.
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true);
        Ok(Self { upstream, connector, http, idle: Arc::default() })
    }

    pub async fn send(&self, mut request: Request<TimedBody>) -> Result<UpstreamAnswer, UpstreamFailure> {
        while let Some(mut sender) = self.take_idle() {
            match sender.try_send_request(request).await {
                Ok(response) => return Ok((response, InUse(Some(sender), self.idle.clone()))),
                // We get the request back if the connection closed before any of it was sent.
                Err(mut error) => {
                    request = error.take_message().ok_or_else(|| UpstreamFailure::Broken(error.into_error()))?
                }
            }
        }
        let mut sender = Box::pin(self.connect()).await.map_err(UpstreamFailure::Unreachable)?;
        let response = sender.send_request(request).await.map_err(UpstreamFailure::Broken)?;
        Ok((response, InUse(Some(sender), self.idle.clone())))
    }

    /// The one that was used last, so that those of a past peak grow old and are closed.
    fn take_idle(&self) -> Option<SendRequest<TimedBody>> {
        let (now, mut idle) = (Instant::now(), self.idle.lock());
        while idle.pop_front_if(|(_, since)| now - *since > IDLE_LIMIT).is_some() {}
        let ready = idle.iter().rposition(|(sender, _)| sender.is_ready())?;
        idle.remove(ready).map(|(sender, _)| sender)
    }

    async fn connect(&self) -> Result<SendRequest<TimedBody>> {
        let socket = self.connector.call(self.upstream.clone()).await.map_err(|error| anyhow!(error))?;
        let (sender, connection) = self.http.handshake(socket).await?;
        // A failure reaches the request that it strikes.
        tokio::spawn(connection.with_upgrades());
        Ok(sender)
    }
}
