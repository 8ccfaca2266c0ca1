//! Requests to the server, with the checks that the client library leaves to us.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use elasticsearch::Elasticsearch;
use elasticsearch::auth::Credentials;
use elasticsearch::cert::{Certificate, CertificateValidation};
use elasticsearch::http::headers::{CONTENT_TYPE, HeaderMap, HeaderValue};
use elasticsearch::http::transport::{SingleNodeConnectionPool, TransportBuilder};
use elasticsearch::http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::config::{SearchSettings, Secret};

/// For background work; a request's own calls have a shorter one. Short enough that a server which hung
/// and came back is in use again within seconds.
const DEADLINE: Duration = Duration::from_secs(10);
const BULK_ATTEMPTS: u32 = 6;

pub(super) struct Client(Elasticsearch);

#[derive(Debug, thiserror::Error)]
#[error("the search server answered {status}: {reason}")]
pub(super) struct Refusal {
    pub status: StatusCode,
    reason: String,
}

impl Refusal {
    pub fn has_status(error: &anyhow::Error, status: StatusCode) -> bool {
        error.downcast_ref::<Self>().is_some_and(|refusal| refusal.status == status)
    }
}

impl Client {
    pub fn new(url: &Secret, settings: &SearchSettings) -> Result<Self> {
        let url = url::Url::parse(url.expose()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.context("`search.url` must look like http://host:9200 or https://user:password@host:9200")?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = match (&settings.api_key, url.password()) {
            (Some(key), _) => Some(Credentials::EncodedApiKey(key.expose().to_owned())),
            (None, password) => password.map(|password| Credentials::Basic(decoded(url.username()), decoded(password))),
        };
        // Errors quote the URL.
        let _ = (url.set_username(""), url.set_password(None));

        let mut transport = TransportBuilder::new(SingleNodeConnectionPool::new(url)).disable_proxy().timeout(DEADLINE);
        if let Some(credentials) = credentials {
            transport = transport.auth(credentials);
        }
        if let Some(path) = &settings.ca_file {
            let remedy = || format!("`search.ca_file`: cannot read a PEM certificate from {}", path.display());
            let certificate = Certificate::from_pem(&std::fs::read(path).with_context(remedy)?).with_context(remedy)?;
            transport = transport.cert_validation(CertificateValidation::Full(certificate));
        }
        Ok(Self(Elasticsearch::new(transport.build()?)))
    }

    pub async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        self.send(method, path, "application/json", body.map(Value::to_string)).await
    }

    /// A search that timed out or lost a shard still answers 200, with part of the hits.
    pub async fn search(&self, path: &str, body: &Value) -> Result<Value> {
        let answer = self.call(Method::Post, path, Some(body)).await?;
        ensure!(
            answer["timed_out"] == false && answer["_shards"]["failed"] == 0,
            "the search server gave a partial answer: {}",
            answer["_shards"]
        );
        Ok(answer)
    }

    /// Each of `actions` is one action's lines, each with its line feed. Retries those that meet a full queue.
    pub async fn bulk(&self, alias: &str, mut actions: Vec<String>) -> Result<()> {
        // Without `require_alias`, a write to a missing alias would create an index with no mapping.
        let path = format!("/{alias}/_bulk?require_alias=true&filter_path=items.*.status,items.*.error");
        for attempt in 0..BULK_ATTEMPTS {
            if actions.is_empty() {
                return Ok(());
            }
            if attempt > 0 {
                tokio::time::sleep(Duration::from_millis(50 << attempt)).await;
            }
            let answer = match self.send(Method::Post, &path, "application/x-ndjson", Some(actions.concat())).await {
                Err(error) if Refusal::has_status(&error, StatusCode::TOO_MANY_REQUESTS) => continue,
                answer => answer?,
            };
            let items = answer["items"]
                .as_array()
                .filter(|items| items.len() == actions.len())
                .context("a bulk answer lacks items")?;
            let outcomes: Vec<&Value> = items.iter().filter_map(|item| item.as_object()?.values().next()).collect();
            if let Some(failed) =
                outcomes.iter().find(|outcome| !outcome["error"].is_null() && outcome["status"] != 429)
            {
                bail!("the search server refused a document: {}", failed["error"]);
            }
            let mut outcomes = outcomes.iter();
            actions.retain(|_| outcomes.next().is_none_or(|outcome| outcome["status"] == 429));
        }
        ensure!(actions.is_empty(), "the search server keeps answering 429; check its load and its free disk space");
        Ok(())
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &'static str,
        body: Option<String>,
    ) -> Result<Value> {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
        let response = self.0.send(method, path, headers, None::<&()>, body, None).await?;
        let status = response.status_code();
        let body = response.bytes().await?;
        if !status.is_success() {
            return Err(
                Refusal { status, reason: String::from_utf8_lossy(&body[..body.len().min(400)]).into_owned() }.into()
            );
        }
        Ok(serde_json::from_slice(&body)?)
    }
}
