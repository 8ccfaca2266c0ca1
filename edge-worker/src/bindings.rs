//! One request, and what the platform gives it: variables, assets, the rate limiter and a clock.

use std::net::IpAddr;
use std::time::Duration;

use facetgate_shared::dictionary::Source;
use facetgate_shared::protocol::{DICTIONARY_ASSET, accepts_coding};
use futures_util::future::{Either, select};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Request, Response, WorkerGlobalScope};
use worker::js_sys::{self, Promise, Uint8Array};
use worker::wasm_bindgen_futures::JsFuture;
use worker::worker_sys::Fetcher;
use worker::{Context, Delay, Env};

pub type Result<T> = std::result::Result<T, JsValue>;
/// Milliseconds. In production the clock moves only after I/O.
pub type Time = f64;

pub fn now() -> Time {
    js_sys::Date::now()
}

pub fn scope() -> WorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub async fn settled<T: JsCast>(promise: Promise) -> Result<T> {
    Ok(JsFuture::from(promise).await?.unchecked_into())
}

/// A response's body, left with JavaScript.
pub struct File(Uint8Array);

impl File {
    pub async fn of(response: &Response) -> Result<Self> {
        Ok(Self(Uint8Array::new(&settled(response.array_buffer()?).await?)))
    }
}

impl Source for File {
    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn copy(&self, start: usize, target: &mut [u8]) {
        self.0.subarray(start as u32, (start + target.len()) as u32).copy_to(target);
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    match select(std::pin::pin!(work), Delay::from(limit)).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err("no answer in time".into()),
    }
}

pub struct Visit {
    pub request: Request,
    url: String,
    /// Where the path starts in `url`.
    path_start: usize,
    env: Env,
    context: Context,
}

impl Visit {
    pub fn new(request: Request, env: Env, context: worker::worker_sys::Context) -> Self {
        let url = request.url();
        let path_start = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
        Self { request, url, path_start, env, context: Context::new(context) }
    }

    /// Scheme and host.
    pub fn site(&self) -> &str {
        &self.url[..self.path_start]
    }

    /// Path and query.
    pub fn target(&self) -> &str {
        &self.url[self.path_start..]
    }

    pub fn is_read(&self) -> bool {
        matches!(self.request.method().as_str(), "GET" | "HEAD")
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.request.headers().get(name).ok().flatten()
    }

    /// Where the platform has replaced the visitor's header with its own, it keeps the original in `cf`.
    pub fn accepts_gzip(&self) -> bool {
        let field = |object: &JsValue, name: &str| js_sys::Reflect::get(object, &name.into()).ok();
        let original = field(&self.request, "cf")
            .filter(JsValue::is_object)
            .and_then(|cf| field(&cf, "clientAcceptEncoding")?.as_string());
        original.or_else(|| self.header("accept-encoding")).is_some_and(|accepted| accepts_coding(&accepted, "gzip"))
    }

    pub fn client(&self) -> Option<String> {
        self.header("cf-connecting-ip")
    }

    /// A variable or a secret; `None` if it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<String> {
        js_sys::Reflect::get(&self.env, &name.into()).ok()?.as_string().filter(|value| !value.is_empty())
    }

    /// Runs `work` after the response has gone.
    pub fn afterwards(&self, work: impl Future<Output = ()> + 'static) {
        self.context.wait_until(work);
    }

    pub async fn dictionary_asset(&self) -> Result<File> {
        let assets: Fetcher = js_sys::Reflect::get(&self.env, &"ASSETS".into())?.unchecked_into();
        let response: Response =
            settled(assets.fetch_with_str(&format!("https://assets.invalid/{DICTIONARY_ASSET}"))?).await?;
        if response.ok() { File::of(&response).await } else { Err("it is missing".into()) }
    }

    /// Counts this request against its client. A limiter that is absent or fails limits nobody.
    pub async fn is_over_limit(&self) -> bool {
        let Ok(limiter) = self.env.rate_limiter("LIMITER") else { return false };
        let client = self.client().unwrap_or_default();
        // One IPv6 customer has a whole /64 to rotate through.
        let key = match client.parse().map(|address: IpAddr| address.to_canonical()) {
            Ok(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
            _ => client,
        };
        limiter.limit(key).await.is_ok_and(|outcome| !outcome.success)
    }
}
