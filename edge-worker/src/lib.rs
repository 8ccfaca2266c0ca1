//! The Cloudflare Worker. It moves bytes and keeps time; every decision about a URL is made in `shared`.
//!
//! Requests and responses stay JavaScript objects throughout, so no body passes through Wasm.

mod bindings;

mod reply;

mod origin;

mod cache;

mod dictionary;

mod pages;

mod guard;

mod gate;

use std::rc::Rc;

use bindings::Visit;
use wasm_bindgen::prelude::*;
use worker::wasm_bindgen_futures::future_to_promise;

/// Returns a `Response`, or a promise of one. Most dead URLs need no I/O, and a promise would be a
/// large part of their cost.
#[wasm_bindgen]
pub fn fetch(request: web_sys::Request, env: worker::Env, context: worker::worker_sys::Context) -> JsValue {
    let visit = Rc::new(Visit::new(request, env, context));
    match gate::answer_at_once(&visit) {
        Ok(response) => response.into(),
        Err(judged) => future_to_promise(std::panic::AssertUnwindSafe(async move {
            gate::answer(&visit, judged).await.map(JsValue::from)
        }))
        .into(),
    }
}
