//! The reverse proxy: requests that pass beside nginx's `proxy_pass`, and challenges beside bare axum.

use facetgate_tests::Site;

use crate::load::{Load, request};
use crate::peers::Peer;
use crate::table;

const BROWSER: &str = "user-agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0\r\n\
    accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\naccept-language: de-DE,de;q=0.9,en;q=0.8\r\n\
    accept-encoding: gzip, br\r\nsec-fetch-dest: document\r\nsec-fetch-mode: navigate\r\n";
const OPEN: &str = "/shop/?filter_color=";
const DEEP: &str = "/shop/?filter_size=m&query_type_color=or&filter_color=red,";

fn load(address: std::net::SocketAddr, start: &str, headers: &str) -> Load {
    let headers = [BROWSER, headers].concat();
    Load::new(address, (1000..9000).map(|value| request("GET", &format!("{start}{value}"), &headers, "")))
}

fn row(what: &str, ours: f64, peer: &str, theirs: f64) {
    table::row(&[what, &table::rate(ours), peer, &table::rate(theirs), &format!("{:.2}", ours / theirs)]);
}

pub async fn run() {
    let site = Site::new("[guard]\ndialect = 'woocommerce'\npaths = ['/shop']\nmode = 'enforce'");
    table::start("The guard as a reverse proxy", &["requests", "a second", "peer", "a second", "ratio"]);
    for bytes in [1000, 30_000] {
        let shop = Peer::shop(bytes).await;
        // One pass stands for many, so it gets the rate of them all.
        let settings = [("guard.upstream", &*shop.client().url), ("challenge.pass_rate", "1000000")];
        let (proxy, nginx) = (site.serve_on_one_core(&settings).await, Peer::nginx(shop.address).await);
        let granted = proxy.post("/shop/?facetgate-pass=").await;
        let cookie = format!("cookie: {}\r\n", granted.header("set-cookie").split(';').next().unwrap());
        let [open, nginx_open, deep, nginx_deep] = Load::median_rates([
            (load(proxy.address(), OPEN, ""), 200),
            (load(nginx.address, OPEN, ""), 200),
            (load(proxy.address(), DEEP, &cookie), 200),
            (load(nginx.address, DEEP, &cookie), 200),
        ])
        .await;
        row(&format!("open page, {}", table::size(bytes)), open, "nginx", nginx_open);
        row(&format!("deep page with a pass, {}", table::size(bytes)), deep, "nginx", nginx_deep);
    }

    let proxy = site.serve_on_one_core(&[("guard.upstream", "http://127.0.0.1:9"), ("guard.budget", "0")]).await;
    let (crawler, forger) =
        (load(proxy.address(), DEEP, ""), load(proxy.address(), DEEP, "sec-fetch-site: same-origin\r\n"));
    let sample = crawler.once().await;
    let axum = Peer::bare_axum(sample.body_bytes / sample.requests()).await;
    let [crawler, forger, bare] =
        Load::median_rates([(crawler, 403), (forger, 403), (load(axum.address, DEEP, ""), 200)]).await;
    row(
        &format!("challenge, {} bytes", table::whole(sample.body_bytes / sample.requests())),
        crawler,
        "bare axum",
        bare,
    );
    row("challenge for a forged click", forger, "bare axum", bare);
}
