//! An HTTP proxy in front of an origin, which can be slow, add a header, or answer by itself.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{Client, Reply};

#[derive(Debug, Clone, Copy)]
pub enum Behaviour {
    Forward,
    /// Holds the origin's response back for this long.
    Delay(Duration),
    AddHeader(&'static str, &'static str),
    /// Answers with this status, and does not ask the origin.
    Answer(u16),
}

struct Shared {
    origin: Client,
    /// A path prefix, and what happens below it.
    behaviour: Mutex<(&'static str, Behaviour)>,
    requests: Mutex<Vec<(String, HeaderMap)>>,
}

pub struct Balancer {
    pub url: String,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

impl Balancer {
    pub async fn before(origin: &Client) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let behaviour = Mutex::new(("/", Behaviour::Forward));
        let shared = Arc::new(Shared { origin: origin.verbatim(), behaviour, requests: Mutex::default() });
        let routes = axum::Router::new().fallback(answer).with_state(shared.clone());
        Self { url, shared, task: tokio::spawn(async move { axum::serve(listener, routes).await.unwrap() }) }
    }

    /// Replaces the last behaviour. Requests outside `prefix` are forwarded.
    pub fn behave(&self, prefix: &'static str, behaviour: Behaviour) {
        *self.shared.behaviour.lock().unwrap() = (prefix, behaviour);
    }

    /// The target and headers of each request since the last call, except those for the dictionary.
    pub fn take_requests(&self) -> Vec<(String, HeaderMap)> {
        let mut requests = std::mem::take(&mut *self.shared.requests.lock().unwrap());
        requests.retain(|(target, _)| target != "/_facetgate/dictionary");
        requests
    }
}

impl Drop for Balancer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Drops the request's body, which the origin's public listener never reads.
async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    let target = request.uri.to_string();
    shared.requests.lock().unwrap().push((target.clone(), request.headers.clone()));
    let (prefix, behaviour) = *shared.behaviour.lock().unwrap();
    let behaviour = if target.starts_with(prefix) { behaviour } else { Behaviour::Forward };
    if let Behaviour::Answer(status) = behaviour {
        return (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")], "not the origin").into_response();
    }
    let Ok(mut reply) = Reply::to(shared.origin.request(request.method, &target).headers(request.headers)).await else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    match behaviour {
        Behaviour::Delay(delay) => tokio::time::sleep(delay).await,
        Behaviour::AddHeader(name, value) => _ = reply.headers.append(name, HeaderValue::from_static(value)),
        Behaviour::Forward | Behaviour::Answer(_) => {}
    }
    (StatusCode::from_u16(reply.status).unwrap(), reply.headers, reply.bytes).into_response()
}
