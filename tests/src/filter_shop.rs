//! A stand-in for a shop with layered filters: every listing links to more listings, without end in practice.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::http::{Method, Uri};
use axum::response::Html;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

const FACETS: [&str; 6] = ["color", "size", "brand", "fit", "fabric", "season"];
const VALUES: [&str; 3] = ["a", "b", "c"];
/// In a window named `ajax`, a click fetches the listing and swaps it in, as an AJAX filter does.
const SCRIPT: &str = "addEventListener('click', async (event) => {
    if (window.name !== 'ajax' || !event.target.href) return;
    event.preventDefault();
    const text = await (await fetch(event.target.href)).text();
    document.body.replaceWith(new DOMParser().parseFromString(text, 'text/html').body);
})";

pub struct FilterShop {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
    task: JoinHandle<()>,
}

impl FilterShop {
    pub async fn start() -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (address, record) = (listener.local_addr().unwrap(), requests.clone());
        let router = axum::Router::new().fallback(async move |method: Method, uri: Uri| {
            record.lock().unwrap().push(format!("{method} {uri}"));
            Html(listing(uri.query().unwrap_or_default()))
        });
        Self { address, requests, task: tokio::spawn(async { axum::serve(listener, router).await.unwrap() }) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The method and target of each request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Drop for FilterShop {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn listing(query: &str) -> String {
    let chosen: Vec<_> = query.split('&').filter(|parameter| parameter.starts_with("filter_")).collect();
    let link = |text: &str, added: &str| {
        format!("<a href=\"/shop/?{}\">{text}</a>\n", [&chosen[..], &[added]].concat().join("&amp;"))
    };
    let mut links = link("Add to cart", "add-to-cart=7");
    for facet in FACETS.into_iter().filter(|facet| !query.contains(facet)) {
        links.extend(VALUES.map(|value| link(&format!("{facet} {value}"), &format!("filter_{facet}={value}"))));
    }
    format!("<!doctype html><title>Shop</title><script>{SCRIPT}</script><h1>Filters: {}</h1>\n{links}", chosen.len())
}
