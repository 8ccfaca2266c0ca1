//! The Cloudflare Worker. It does the I/O and reads the clock; the decisions are made in `shared`.
//!
//! Requests and responses stay JavaScript objects throughout, so no body passes through Wasm.

mod bindings;

mod reply;

mod cache;
mod door;
mod limiter;
mod pass;

mod dictionary;

mod origin;

mod confirm;

mod pages;

mod gate;

use std::rc::Rc;

use bindings::Exchange;
use wasm_bindgen::prelude::*;
use worker::wasm_bindgen_futures::future_to_promise;

/// Returns a `Response`, or a promise of one. Most dead URLs need no I/O, and a promise would be a
/// large part of their cost.
#[wasm_bindgen]
pub fn fetch(request: web_sys::Request, env: worker::Env, context: worker::worker_sys::Context) -> JsValue {
    let exchange = Rc::new(Exchange::new(request, env, context));
    match gate::answer_at_once(&exchange) {
        Ok(response) => response.into(),
        Err(judged) => future_to_promise(std::panic::AssertUnwindSafe(async move {
            gate::answer(&exchange, judged.map(|judged| *judged)).await.map(JsValue::from)
        }))
        .into(),
    }
}
