//! Requests that leave the Worker.

use std::time::Duration;

use facetgate_shared::protocol::{CLIENT_HEADER, REFUSED_HEADER, SECRET_HEADER, VERDICT_HEADER};
use facetgate_shared::verdict::Verdict;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{AbortController, Headers, Request, RequestInit, RequestRedirect, Response};
use worker::console_error;

use crate::bindings::{Result, Visit, scope, settled, within};
use crate::reply::{self, header};

/// Why the origin gave no response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Unreachable,
    /// It does not accept our secret.
    Refused,
}

/// Forwards the visitor's request as it is, method and body included.
pub async fn forward(visit: &Visit, limit: Duration) -> std::result::Result<Response, Failure> {
    let prepare = |url: &str| {
        // The runtime can pass on gzip, but not zstd.
        let gzip = visit.accepts_gzip();
        let request = Request::new_with_str_and_init(url, visit.request.unchecked_ref())?;
        request.headers().set("accept-encoding", if gzip { "gzip" } else { "identity" })?;
        Ok(request)
    };
    send(visit, visit.target(), limit, prepare).await
}

/// A GET of the Worker's own, with nothing of the visitor's in it, so that the answer suits everyone.
pub async fn get(
    visit: &Visit,
    target: &str,
    etag: Option<&str>,
    limit: Duration,
) -> std::result::Result<Response, Failure> {
    let prepare = |url: &str| {
        let request = Request::new_with_str(url)?;
        request.headers().set("accept-encoding", "gzip")?;
        etag.map_or(Ok(()), |etag| request.headers().set("if-none-match", etag))?;
        Ok(request)
    };
    send(visit, target, limit, prepare).await
}

/// Sends the request on to whatever else serves this host name: unchanged, and without our secret.
/// The response gains `verdict` and is otherwise the site's own. A visitor's request follows no redirect.
pub async fn pass(visit: &Visit, verdict: Verdict) -> Result<Response> {
    let moved = visit.variable("SITE_URL").map(|site| {
        Request::new_with_str_and_init(
            &[site.trim_end_matches('/'), visit.target()].concat(),
            visit.request.unchecked_ref(),
        )
    });
    let response =
        match settled::<Response>(scope().fetch_with_request(moved.transpose()?.as_ref().unwrap_or(&visit.request)))
            .await
        {
            // Made from the response itself, the copy keeps its status text and any WebSocket.
            Ok(response) => {
                Response::new_with_opt_readable_stream_and_init(response.body().as_ref(), response.unchecked_ref())?
            }
            Err(error) => {
                web_sys::console::error_2(&JsValue::from("Cannot reach the site:"), &error);
                reply::bad_gateway(visit)?
            }
        };
    response.headers().set(VERDICT_HEADER, verdict.name())?;
    Ok(response)
}

/// `limit` is for the response's head; its body may take longer.
async fn send(
    visit: &Visit,
    target: &str,
    limit: Duration,
    prepare: impl FnOnce(&str) -> Result<Request>,
) -> std::result::Result<Response, Failure> {
    let fetch = async {
        let origin = visit.variable("ORIGIN_URL").ok_or("ORIGIN_URL is not set")?;
        // Appended, not resolved: a target such as `//other.example/` must stay a path.
        let request = prepare(&[origin.trim_end_matches('/'), target].concat())?;
        set_or_delete(&request.headers(), SECRET_HEADER, visit.variable("ORIGIN_SECRET"))?;
        set_or_delete(&request.headers(), CLIENT_HEADER, visit.client())?;

        let (init, abort) = (RequestInit::new(), AbortController::new()?);
        // A redirect that was followed would take the secret with it.
        init.set_redirect(RequestRedirect::Manual);
        init.set_signal(Some(&abort.signal()));
        within(limit, settled::<Response>(scope().fetch_with_request_and_init(&request, &init)))
            .await
            .inspect_err(|_| abort.abort())
    };
    match fetch.await {
        Ok(response) if response.status() == 403 && header(&response, REFUSED_HEADER).is_some() => {
            console_error!(
                "The origin refuses this Worker's secret: ORIGIN_SECRET must equal edge.secret. Deploy again with the origin's configuration."
            );
            Err(Failure::Refused)
        }
        Ok(response) => Ok(response),
        Err(error) => {
            web_sys::console::error_2(&JsValue::from("Cannot reach the origin:"), &error);
            Err(Failure::Unreachable)
        }
    }
}

/// A visitor's own header of that name never gets through.
fn set_or_delete(headers: &Headers, name: &str, value: Option<String>) -> Result<()> {
    value.map_or_else(|| headers.delete(name), |value| headers.set(name, &value))
}
