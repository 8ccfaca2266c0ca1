//! Asking the origin whether our dictionary is current. Isolates share the answer through the data centre's cache.

use std::rc::Rc;

use facetgate_shared::gate::{ATTEMPT_LIMIT, CONFIRMATION_PATIENCE, Millis};
use facetgate_shared::protocol::DICTIONARY_PATH;
use wasm_bindgen::JsValue;
use web_sys::Response;
use worker::js_sys::Promise;

use crate::bindings::{Exchange, File, Result, now, settled, sleep, within};
use crate::dictionary::{self, confirmation, install};
use crate::reply::header;
use crate::{cache, origin};

const POLL: Millis = 10;

/// Starts an attempt if one is due. It runs behind the request, so that a slow download can finish.
pub fn renew(exchange: &Rc<Exchange>, now: Millis) -> Option<Promise> {
    let mode = dictionary::mode();
    confirmation(|state| state.begin_attempt(mode, now)).then(|| exchange.spawn(attempt(exchange.clone())))
}

/// Waits until the copy is confirmed or replaced, but only as long as that is likely to come soon.
pub async fn wait(exchange: &Rc<Exchange>) {
    for _ in 0..CONFIRMATION_PATIENCE / POLL {
        if !confirmation(|state| state.is_worth_waiting_for(now())) {
            return;
        }
        match renew(exchange, now()) {
            Some(attempt) => {
                let _ = within(CONFIRMATION_PATIENCE, settled::<JsValue>(attempt)).await;
                return;
            }
            // The attempt is another request's, which we may not await.
            None => sleep(POLL).await,
        }
    }
}

async fn attempt(exchange: Rc<Exchange>) -> JsValue {
    let work = async {
        adopt_shared(&exchange).await;
        if confirmation(|state| state.is_due(now())) { ask_origin(&exchange).await } else { Ok(()) }
    };
    let succeeded = within(ATTEMPT_LIMIT, work).await.is_ok();
    confirmation(|state| state.end_attempt(succeeded, now()));
    succeeded.into()
}

/// The last confirmation, an ETag and a time, has its own small entry. Each file has another, under its ETag.
fn cache_url(exchange: &Exchange, file: Option<&str>) -> String {
    format!("{}{DICTIONARY_PATH}/{}", exchange.site(), file.map_or("confirmed", |etag| etag.trim_matches('"')))
}

async fn adopt_shared(exchange: &Exchange) -> Option<()> {
    let shared = cache::get(&cache_url(exchange, None)).await?;
    let etag = header(&shared.response, "etag")?;
    if !confirmation(|state| state.should_adopt(&etag, shared.asked_at, now())) {
        return None;
    }
    if confirmation(|state| state.etag() != Some(&etag)) {
        let file = File::of(&cache::get(&cache_url(exchange, Some(&etag))).await?.response).await.ok()?;
        install(file, Some(etag));
    }
    confirmation(|state| state.confirm(shared.asked_at));
    Some(())
}

async fn ask_origin(exchange: &Rc<Exchange>) -> Result<()> {
    let (ours, asked_at) = (confirmation(|state| state.etag().map(str::to_owned)), now());
    let response =
        origin::get(exchange, DICTIONARY_PATH, ours.as_deref(), ATTEMPT_LIMIT).await.map_err(|_| "no response")?;
    // A proxy that compresses the file makes its ETag weak.
    let etag = header(&response, "etag").ok_or("no ETag")?.trim_start_matches("W/").to_owned();
    let file = match response.status() {
        304 if ours.as_ref() == Some(&etag) => None,
        200 => {
            let copy = Response::clone(&response)?;
            install(File::of(&response).await?, Some(etag.clone()));
            Some(copy)
        }
        _ => return Err("the origin does not confirm".into()),
    };
    confirmation(|state| state.confirm(asked_at));

    let (shared, later) = (Response::new_with_opt_str(Some("confirmed"))?, exchange.clone());
    shared.headers().set("etag", &etag)?;
    exchange.afterwards(async move {
        if let Some(file) = file {
            cache::put(&cache_url(&later, Some(&etag)), &file, asked_at).await;
        }
        cache::put(&cache_url(&later, None), &shared, asked_at).await;
    });
    Ok(())
}
