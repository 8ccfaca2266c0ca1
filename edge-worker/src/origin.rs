//! Requests to the origin, and telling its answers from those of whatever stands in front of it.

use std::cell::RefCell;

use facetgate_shared::gate::Millis;
use facetgate_shared::protocol::{CLIENT_HEADER, DICTIONARY_HEADER, REFUSED_HEADER, SECRET_HEADER};
use wasm_bindgen::JsCast;
use web_sys::{AbortController, Headers, Request, RequestCache, RequestInit, RequestRedirect, Response};
use worker::console_error;
use worker::js_sys::Object;

use crate::bindings::{Exchange, Result, now, scope, settled, within};
use crate::dictionary::confirmation;
use crate::reply::header;

/// In an outage every request fails alike, and Cloudflare bills each log line.
const LOG_REPEAT_AFTER: Millis = 10_000;

thread_local! {
    static LAST_LOGGED: RefCell<(String, Millis)> = const { RefCell::new((String::new(), 0)) };
}

/// Why there is no answer to hand on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The origin is down, slow or failing, or something else answered in its place.
    Unavailable,
    /// It does not accept our secret.
    Refused,
}

pub type Outcome = std::result::Result<Response, Failure>;

/// Forwards the visitor's request as it is, method and body included.
pub async fn forward(exchange: &Exchange, limit: Millis) -> Outcome {
    let prepare = |url: &str| {
        // The runtime can pass on gzip, but not zstd.
        let gzip = exchange.accepts_gzip();
        let request = Request::new_with_str_and_init(url, exchange.request.unchecked_ref())?;
        request.headers().set("accept-encoding", if gzip { "gzip" } else { "identity" })?;
        Ok(request)
    };
    send(exchange, exchange.target(), limit, prepare).await
}

/// A GET without the visitor's headers, so that the answer suits everyone.
pub async fn get(exchange: &Exchange, target: &str, etag: Option<&str>, limit: Millis) -> Outcome {
    let prepare = |url: &str| {
        let request = Request::new_with_str(url)?;
        request.headers().set("accept-encoding", "gzip")?;
        etag.map_or(Ok(()), |etag| request.headers().set("if-none-match", etag))?;
        Ok(request)
    };
    send(exchange, target, limit, prepare).await
}

/// `limit` is for the response's head; its body may take longer.
async fn send(
    exchange: &Exchange,
    target: &str,
    limit: Millis,
    prepare: impl FnOnce(&str) -> Result<Request>,
) -> Outcome {
    let fetch = async {
        let origin = exchange.variable("ORIGIN_URL").ok_or("ORIGIN_URL is not set")?;
        // Appended, not resolved: a target such as `//other.example/` must stay a path.
        let request = prepare(&[origin.trim_end_matches('/'), target].concat())?;
        set_or_delete(&request.headers(), SECRET_HEADER, exchange.variable("ORIGIN_SECRET"))?;
        set_or_delete(&request.headers(), CLIENT_HEADER, exchange.client())?;

        let (init, abort) = (RequestInit::new(), AbortController::new()?);
        // Following a redirect would send the secret to wherever it points.
        init.set_redirect(RequestRedirect::Manual);
        // Otherwise the zone's own cache keeps whatever looks like a file, such as an item whose id ends in `.jpg`.
        init.set_cache(RequestCache::NoStore);
        init.set_signal(Some(&abort.signal()));
        within(limit, settled::<Response>(scope().fetch_with_request_and_init(&request, &init)))
            .await
            .inspect_err(|_| abort.abort())
    };
    match fetch.await {
        Ok(response) => accept(response),
        Err(error) => {
            let cause = error.as_string().unwrap_or_else(|| error.unchecked_ref::<Object>().to_string().into());
            log(format!("Cannot reach the origin: {cause}"));
            Err(Failure::Unavailable)
        }
    }
}

/// The origin names its dictionary in every response. One without that header comes from a firewall, a load
/// balancer or Cloudflare itself, and says nothing about the page, whatever its status.
fn accept(response: Response) -> Outcome {
    let status = response.status();
    if status == 403 && header(&response, REFUSED_HEADER).is_some() {
        log("The origin refuses this Worker's secret: ORIGIN_SECRET must equal edge.secret. Deploy again with the origin's configuration.".into());
        return Err(Failure::Refused);
    }
    let Some(etag) = header(&response, DICTIONARY_HEADER) else {
        log(format!(
            "Cannot reach the origin: status {status} came without the {DICTIONARY_HEADER} header. Check ORIGIN_URL, and any proxy or firewall in front of the origin."
        ));
        return Err(Failure::Unavailable);
    };
    confirmation(|state| state.observe(&etag, now()));
    if status >= 500 { Err(Failure::Unavailable) } else { Ok(response) }
}

fn log(message: String) {
    LAST_LOGGED.with_borrow_mut(|(last, at)| {
        if *last != message || now() >= *at + LOG_REPEAT_AFTER {
            console_error!("{message}");
            (*last, *at) = (message, now());
        }
    });
}

/// Deletes when there is no value, so that a visitor cannot supply the header.
fn set_or_delete(headers: &Headers, name: &str, value: Option<String>) -> Result<()> {
    value.map_or_else(|| headers.delete(name), |value| headers.set(name, &value))
}
