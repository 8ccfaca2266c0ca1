//! Reading one page of a site.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::redirect::{Attempt, Policy};
use url::Url;

/// For the whole exchange. A flooded site is slow.
const PATIENCE: Duration = Duration::from_secs(20);
/// What follows is not read.
const MAX_BYTES: usize = 4 * 1024 * 1024;
const MAX_REDIRECTS: usize = 5;

pub struct FetchedPage {
    /// Where the redirects ended.
    pub url: Url,
    pub html: String,
}

pub async fn fetch(address: &str) -> Result<FetchedPage> {
    let url = Url::parse(&if address.contains("://") { address.into() } else { format!("https://{address}") });
    let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("--guard needs the address of a listing page, such as https://example.com/shop/")?;
    let mut shown = url.clone();
    let _ = (shown.set_password(None), shown.set_username(""));

    let client = reqwest::Client::builder()
        .user_agent(concat!("Facetgate/", env!("CARGO_PKG_VERSION"), " (init)"))
        .redirect(Policy::custom(follow))
        .timeout(PATIENCE)
        .build()?;
    let failed = |error: reqwest::Error| match error.is_timeout() {
        true => anyhow!("{shown} did not answer in {} s; try again", PATIENCE.as_secs()),
        false => anyhow!(error.without_url()).context(format!("cannot read {shown}")),
    };
    let mut response = client.get(url).header("accept", "text/html").send().await.map_err(failed)?;
    let status = response.status();
    ensure!(
        status.is_success(),
        "{shown} answered {status}; name a listing that opens without signing in, or the site's own server if a firewall is in the way"
    );
    let (url, mut body) = (response.url().clone(), Vec::new());
    while body.len() < MAX_BYTES
        && let Some(chunk) = response.chunk().await.map_err(failed)?
    {
        body.extend_from_slice(&chunk);
    }
    // Only markup and URLs are read, which are ASCII in any encoding that a site uses.
    Ok(FetchedPage { url, html: String::from_utf8_lossy(&body).into_owned() })
}

/// The last address becomes the upstream, so a redirect must not hand the site's visitors to another host.
fn follow(attempt: Attempt) -> reqwest::redirect::Action {
    let host = |url: &Url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned());
    if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error("it redirects in a circle; name the address at which a browser ends up")
    } else if attempt.previous().first().and_then(host) != host(attempt.url()) {
        let problem = format!("it redirects to another host; if that is the site, name {}", attempt.url());
        attempt.error(problem)
    } else {
        attempt.follow()
    }
}
