//! The data centre's cache.
//!
//! It ignores `stale-while-revalidate` and `stale-if-error`, so entries are stored for a day with a
//! timestamp of our own, and the caller decides what is fresh. It may also store nothing at all.

use facetgate_shared::gate::Millis;
use facetgate_shared::protocol::DICTIONARY_PATH;
use wasm_bindgen::JsCast;
use web_sys::{Cache, Response};
use worker::js_sys::Reflect;

use crate::bindings::{Result, scope, settled};
use crate::reply::{amended, header};

const ASKED_AT: &str = "facetgate-asked-at";
/// Holds the response's own `Cache-Control` while it is stored.
const CACHE_CONTROL: &str = "facetgate-cache-control";

pub struct Stored {
    pub response: Response,
    /// When the origin was asked. Its answer is no older than that.
    pub asked_at: Millis,
}

/// Cloudflare serves the default cache to visitors wherever the Worker has no route, and a guard's has few.
/// So what is not a page goes in a cache of its own.
async fn cache_of(url: &str) -> Result<Cache> {
    match url.contains(DICTIONARY_PATH) {
        true => settled(scope().caches()?.open("facetgate")).await,
        false => Ok(Reflect::get(&*scope().caches()?, &"default".into())?.unchecked_into()),
    }
}

/// An error counts as a miss.
pub async fn get(url: &str) -> Option<Stored> {
    let found = settled::<Response>(cache_of(url).await.ok()?.match_with_str(url))
        .await
        .ok()
        .filter(|found| !found.is_undefined())?;
    let asked_at = header(&found, ASKED_AT)?.parse().ok()?;
    let restore = |headers: &web_sys::Headers| {
        headers.set("cache-control", &headers.get(CACHE_CONTROL)?.unwrap_or_default())?;
        [ASKED_AT, CACHE_CONTROL, "age", "cf-cache-status"].into_iter().try_for_each(|name| headers.delete(name))
    };
    Some(Stored { response: amended(&found, 200, restore).ok()?, asked_at })
}

/// Consumes the response's body.
pub async fn put(url: &str, response: &Response, asked_at: Millis) {
    let store = async {
        let stored = amended(response, 200, |headers| {
            headers.set(CACHE_CONTROL, &headers.get("cache-control")?.unwrap_or_default())?;
            headers.set(ASKED_AT, &asked_at.to_string())?;
            headers.set("cache-control", "public, max-age=86400")?;
            // The cache refuses a response that sets a cookie, and a load balancer may add one to every response.
            headers.delete("set-cookie")?;
            // Stored unpacked, which suits every visitor. Cloudflare compresses it again on the way out.
            ["vary", "content-encoding", "content-length"].into_iter().try_for_each(|name| headers.delete(name))
        })?;
        settled::<wasm_bindgen::JsValue>(cache_of(url).await?.put_with_str(url, &stored)).await
    };
    let _ = store.await;
}

pub async fn delete(url: &str) {
    if let Ok(cache) = cache_of(url).await {
        let _ = settled::<wasm_bindgen::JsValue>(cache.delete_with_str(url)).await;
    }
}
