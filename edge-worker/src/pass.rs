//! Requests that belong to another application on the same host name: a guarded site, or a path in `site.pass`.

use facetgate_shared::protocol::VERDICT_HEADER;
use facetgate_shared::verdict::Verdict;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Request, Response};

use crate::bindings::{Exchange, Result, scope, settled};
use crate::reply;

/// Sends the request on unchanged, and without our secret.
/// The response gains `verdict` and is otherwise the site's own. Redirects are handed to the visitor.
pub async fn pass(exchange: &Exchange, verdict: Verdict) -> Result<Response> {
    let moved = exchange.variable("SITE_URL").map(|site| {
        Request::new_with_str_and_init(
            &[site.trim_end_matches('/'), exchange.target()].concat(),
            exchange.request.unchecked_ref(),
        )
    });
    let response =
        match settled::<Response>(scope().fetch_with_request(moved.transpose()?.as_ref().unwrap_or(&exchange.request)))
            .await
        {
            // Using the response as the copy's options keeps its status text and any WebSocket.
            Ok(response) => {
                Response::new_with_opt_readable_stream_and_init(response.body().as_ref(), response.unchecked_ref())?
            }
            Err(error) => {
                web_sys::console::error_2(&JsValue::from("Cannot reach the site:"), &error);
                reply::bad_gateway(exchange)?
            }
        };
    response.headers().set(VERDICT_HEADER, verdict.name())?;
    Ok(response)
}
