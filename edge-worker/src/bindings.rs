//! One request, and what the platform gives it: variables, assets, the rate limiter and a clock.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use facetgate_shared::dictionary::ByteSource;
use facetgate_shared::gate::{self, Method, Millis};
use facetgate_shared::protocol::{DICTIONARY_ASSET, accepts_coding};
use futures_util::future::{Either, select};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Request, Response, WorkerGlobalScope};
use worker::js_sys::{self, Promise, Uint8Array};
use worker::wasm_bindgen_futures::{JsFuture, future_to_promise};
use worker::worker_sys::{Context, Fetcher, RateLimiter};
use worker::{Delay, Env};

pub type Result<T> = std::result::Result<T, JsValue>;

/// In production the clock moves only after I/O.
pub fn now() -> Millis {
    js_sys::Date::now() as Millis
}

pub fn scope() -> WorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    scope().crypto()?.get_random_values_with_u8_array(&mut bytes)?;
    Ok(bytes)
}

pub async fn settled<T: JsCast>(promise: Promise) -> Result<T> {
    Ok(JsFuture::from(promise).await?.unchecked_into())
}

/// A response's body, in a JavaScript buffer outside Wasm memory.
pub struct File(Uint8Array);

impl File {
    pub async fn of(response: &Response) -> Result<Self> {
        Ok(Self(Uint8Array::new(&settled(response.array_buffer()?).await?)))
    }
}

impl ByteSource for File {
    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn copy(&self, start: usize, target: &mut [u8]) {
        self.0.subarray(start as u32, (start + target.len()) as u32).copy_to(target);
    }
}

pub fn sleep(span: Millis) -> Delay {
    Delay::from(Duration::from_millis(span))
}

pub async fn within<T>(limit: Millis, work: impl Future<Output = Result<T>>) -> Result<T> {
    match select(std::pin::pin!(work), sleep(limit)).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err("no answer in time".into()),
    }
}

/// One request, with its bindings.
pub struct Exchange {
    pub request: Request,
    url: String,
    /// Where the path starts in `url`.
    path_start: usize,
    env: Env,
    context: Context,
}

impl Exchange {
    pub fn new(request: Request, env: Env, context: Context) -> Self {
        let url = request.url();
        let path_start = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
        Self { request, url, path_start, env, context }
    }

    /// Scheme and host.
    pub fn site(&self) -> &str {
        &self.url[..self.path_start]
    }

    /// Path and query.
    pub fn target(&self) -> &str {
        &self.url[self.path_start..]
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.request.headers().get(name).ok().flatten()
    }

    /// Cloudflare replaces the visitor's `Accept-Encoding` with its own, and keeps the original in `cf`.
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

    /// Starts `work`, which goes on even after the response has been sent. Only this request may await the promise.
    pub fn spawn(&self, work: impl Future<Output = JsValue> + 'static) -> Promise {
        let promise = future_to_promise(AssertUnwindSafe(async move { Ok(work.await) }));
        let _ = self.context.wait_until(&promise);
        promise
    }

    /// Like [`Self::spawn`], for work that nobody waits for.
    pub fn afterwards(&self, work: impl Future<Output = ()> + 'static) {
        let _ = self.spawn(async move {
            work.await;
            JsValue::UNDEFINED
        });
    }

    pub async fn dictionary_asset(&self) -> Result<File> {
        let assets: Fetcher = js_sys::Reflect::get(&self.env, &"ASSETS".into())?.unchecked_into();
        let response: Response =
            settled(assets.fetch_with_str(&format!("https://assets.invalid/{DICTIONARY_ASSET}"))?).await?;
        if response.ok() { File::of(&response).await } else { Err("it is missing".into()) }
    }

    /// Counts one request under `key`, and says whether that is over the limit. An absent or failing limiter allows all.
    pub async fn exceeds_limit(&self, binding: &str, key: String) -> bool {
        let limiter = js_sys::Reflect::get(&self.env, &binding.into()).ok().filter(JsValue::is_object);
        let Some(limiter) = limiter else { return false };
        // Not through `worker::RateLimiter`, whose serde errors bring float formatting into the build.
        let success = async {
            let options = js_sys::Object::new();
            js_sys::Reflect::set(&options, &"key".into(), &key.into())?;
            let outcome = settled(limiter.unchecked_into::<RateLimiter>().limit(options)?).await?;
            js_sys::Reflect::get(&outcome, &"success".into())
        };
        success.await.is_ok_and(|success| success.as_bool() == Some(false))
    }
}

impl gate::Request for Exchange {
    fn method(&self) -> Method {
        Method::named(&self.request.method())
    }

    fn unix_seconds(&self) -> i64 {
        (now() / 1000) as i64
    }
}
