//! An HTTP client that follows no redirect, and answers that are easy to assert on.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

/// Percent-encodes `text` as one segment or parameter.
pub fn escape(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone)]
pub struct Client {
    /// Scheme and host.
    pub url: String,
    http: reqwest::Client,
    headers: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Client {
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), http: Self::builder().build().unwrap(), headers: Vec::new() }
    }

    fn builder() -> reqwest::ClientBuilder {
        let http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().timeout(crate::PATIENCE);
        // Below the idle limits of the servers, so that no request meets a connection as it closes.
        http.pool_idle_timeout(std::time::Duration::from_secs(2))
    }

    /// The same client, neither asking for gzip nor unpacking it.
    pub fn verbatim(&self) -> Self {
        Self { http: Self::builder().no_gzip().build().unwrap(), ..self.clone() }
    }

    /// The same client, sending this header too.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn address(&self) -> std::net::SocketAddr {
        self.url.trim_start_matches("http://").parse().unwrap()
    }

    pub fn request(&self, method: Method, target: &str) -> RequestBuilder {
        self.headers
            .iter()
            .fold(self.http.request(method, format!("{}{target}", self.url)), |request, (name, value)| {
                request.header(name, value)
            })
    }

    pub async fn get(&self, target: &str) -> Reply {
        Reply::to(self.request(Method::GET, target)).await.unwrap()
    }

    pub async fn post(&self, target: &str) -> Reply {
        Reply::to(self.request(Method::POST, target)).await.unwrap()
    }

    pub async fn put(&self, target: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, target).json(&body)).await.unwrap()
    }

    pub async fn patch(&self, target: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, target).json(&body)).await.unwrap()
    }

    pub async fn delete(&self, target: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, target)).await.unwrap()
    }

    /// The JSON of a page that must exist; `target` is without `/api`.
    pub async fn json(&self, target: &str) -> Value {
        self.get(&format!("/api{target}")).await.ok().json()
    }

    /// The ids on a listing that must exist.
    pub async fn ids(&self, target: &str) -> Vec<String> {
        self.json(target).await["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["id"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Reply {
    /// An error only if no whole response came.
    pub async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            bytes: response.bytes().await?.into(),
        })
    }

    /// Asserts a 2xx.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!((200..300).contains(&self.status), "status {}: {}", self.status, self.text());
        self
    }

    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn verdict(&self) -> &str {
        self.header("facetgate-verdict")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }
}
