//! Credentials and TLS on the way to the servers.

use std::time::Instant;

use facetgate_tests::servers::{Nginx, OpenSearch, PASSWORD};
use facetgate_tests::{BACKENDS, Fleet, Site, eventually};

use super::{on_server, small_site};
use crate::small;

/// `user:p@ss/word` in Base64.
const BASIC: &str = "Basic dXNlcjpwQHNzL3dvcmQ=";

#[tokio::test]
async fn the_search_server_is_reached_with_tls_and_a_password_or_a_key() {
    let front = Nginx::tls_front(OpenSearch::shared().await.address, &[BASIC, "ApiKey the-key"]).await;
    let site = small::site().set("cache.page_mb", 0);
    site.write("authority.pem", front.authority());
    let url = |credentials: &str| format!("https://{credentials}{}", front.address);
    let trusting = ("search.ca_file", "authority.pem");

    for (credentials, setting) in [("user:p%40ss%2Fword@", trusting), ("", ("search.api_key", "the-key"))] {
        let origin = site.serve_with(&[("search.url", &url(credentials)), trusting, setting]).await;
        origin.indexed_since(Instant::now()).await;
        on_server(&origin, async || assert_eq!(origin.ids("/en/catalog?q=a4").await, ["a4"])).await;
        origin.stop().await;
    }

    let site = site.set("search.url", url("user:p%40ss%2Fword@"));
    site.run(&["reindex"]).fails_with(&["certificate"]);
    let site = site.set(trusting.0, trusting.1).set("search.url", url("user:wrong@"));
    site.run(&["reindex"]).fails_with(&["401", "search.url"]);
    site.set(trusting.0, "facetgate.toml").run(&["reindex"]).fails_with(&["search.ca_file"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_password_in_a_url_reaches_a_log_a_page_or_a_metric() {
    let fleet = Fleet::new(small_site(&[("log", "debug"), ("counters.flush_seconds", "1")])).await;
    fleet.site.run(&["import", "catalog.jsonl"]).ok();
    let (redis, search) = (fleet.relay("redis").address, fleet.relay("search").address);
    let search_url = format!("http://user:{PASSWORD}@{search}");
    let mut origins = Vec::new();
    for redis_url in [
        format!("redis://:{PASSWORD}@{redis}"),
        format!("redis://:{PASSWORD}-wrong@{redis}"),
        format!("rediss://:{PASSWORD}@{redis}"),
        format!("redis+sentinel://:{PASSWORD}@{redis}/main"),
        format!("redis+cluster://:{PASSWORD}@{redis}"),
    ] {
        let origin = fleet.serve_with(&[("redis.url", &redis_url), ("search.url", &search_url)]).await;
        origin.post("/api/count/views/a1").await.ok();
        origins.push(origin);
    }

    BACKENDS.iter().for_each(|backend| fleet.relay(backend).cut());
    let mut seen = Vec::new();
    for origin in &origins {
        eventually("it reports the outage", async || {
            origin.get("/en/catalog").await.ok();
            origin.metric("breaker_open", &[]).await >= 2.0
        })
        .await;
        seen.push(origin.admin.get("/admin/items/a1").await.text());
        seen.extend([origin.admin.get("/metrics").await.text(), origin.process.log()]);
    }
    for (key, url) in [
        ("store.url", fleet.database.url().replace(PASSWORD, &format!("{PASSWORD}-wrong"))),
        ("store.url", format!("postgres://user:{PASSWORD}@127.0.0.1:port/site")),
        ("store.url", format!("mysql://user:{PASSWORD}@127.0.0.1/site")),
        ("redis.url", format!("redis+sentinel://:{PASSWORD}@{redis}")),
        ("search.url", format!("ftp://user:{PASSWORD}@{search}")),
        ("search.url", search_url),
    ] {
        let output = fleet.site.command(&["reindex"]).env(Site::variable(key), url).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && printed.contains(key), "{printed}");
        seen.push(printed);
    }
    for line in seen.iter().flat_map(|text| text.lines()) {
        assert!(!line.contains(PASSWORD) && !line.contains("panicked"), "{line}");
    }
}
