//! The other programs that run on the servers' core: Varnish, nginx, a bare axum server, and workerd.

use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use facetgate_tests::servers::free_address;
use facetgate_tests::{Client, Process, eventually, on_first_core, repository};
use tempfile::TempDir;

const BUILD: &str =
    r#"(name = "index.js", esModule = embed "index.js"), (name = "index_bg.wasm", wasm = embed "index_bg.wasm")"#;

fn built(name: &str) -> (&str, Vec<u8>) {
    (name, std::fs::read(repository().join("edge-worker/build").join(name)).unwrap())
}

pub struct Peer {
    pub address: SocketAddr,
    process: Process,
    _folder: TempDir,
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Varnish has a child to stop.
        self.process.signal("TERM");
        self.process.hang_up();
    }
}

impl Peer {
    async fn start(command: impl FnOnce(SocketAddr, &std::path::Path) -> Command) -> Self {
        let (address, folder) = (free_address(), tempfile::tempdir().unwrap());
        let peer = Self { process: Process::start(&mut command(address, folder.path())), address, _folder: folder };
        eventually("the peer listens", async || tokio::net::TcpStream::connect(address).await.is_ok()).await;
        peer
    }

    pub fn client(&self) -> Client {
        Client::new(format!("http://{}", self.address))
    }

    /// Keeps every response of `backend` for an hour, 404s too, whatever its headers say.
    pub async fn varnish(backend: SocketAddr) -> Self {
        let varnish = Self::start(|address, folder| {
            let rules = format!(
                "vcl 4.1;\nbackend origin {{ .host = \"{}\"; .port = \"{}\"; }}\n\
                 sub vcl_backend_fetch {{ unset bereq.http.accept-encoding; }}\n\
                 sub vcl_backend_response {{ set beresp.ttl = 1h; return (deliver); }}\n",
                backend.ip(),
                backend.port()
            );
            std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o755)).unwrap();
            std::fs::write(folder.join("rules.vcl"), rules).unwrap();
            let mut command = on_first_core("varnishd");
            command.args(["-F", "-j", "none", "-T", "none", "-s", "malloc,2g", "-a", &address.to_string()]);
            command.arg("-f").arg(folder.join("rules.vcl")).arg("-n").arg(folder.join("state"));
            command
        });
        let varnish = varnish.await;
        varnish.client().get("/robots.txt").await.ok();
        varnish
    }

    /// Proxies as a tuned site would: no log, connections kept, and a page's room in the buffers.
    pub async fn nginx(backend: SocketAddr) -> Self {
        Self::run_nginx("0", |address| {
            format!(
                "upstream site {{ server {backend}; keepalive 64; keepalive_requests 1000000000; }}
                server {{ listen {address}; location / {{
                    proxy_pass http://site; proxy_http_version 1.1; proxy_buffer_size 64k; proxy_buffers 4 64k;
                    proxy_set_header Connection \"\"; proxy_set_header Host $http_host;
                    proxy_set_header X-Forwarded-For $remote_addr; proxy_set_header X-Forwarded-Proto https;
                    proxy_set_header X-Forwarded-Host $http_host;
                }} }}"
            )
        })
        .await
    }

    /// The site behind a proxy: pages of `bytes` bytes, a multiple of 1,000. It shares the load's core.
    pub async fn shop(bytes: u64) -> Self {
        let last_core = core_affinity::get_core_ids().unwrap().pop().unwrap().id;
        let (part, page) = ("x".repeat(1000), "${part}".repeat(bytes as usize / 1000));
        let server = |address| format!("server {{ listen {address}; set $part {part}; return 200 \"{page}\"; }}");
        Self::run_nginx(&last_core.to_string(), server).await
    }

    async fn run_nginx(core: &str, servers: impl FnOnce(SocketAddr) -> String) -> Self {
        Self::start(|address, folder| {
            let folders =
                ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
            let file = format!(
                "daemon off; master_process off; pid nginx.pid; events {{ worker_connections 1000; }}
                http {{ access_log off; keepalive_requests 1000000000; {} {} }}",
                folders.concat(),
                servers(address)
            );
            std::fs::write(folder.join("nginx.conf"), file).unwrap();
            let mut command = Command::new("taskset");
            command.args(["-c", core, "nginx", "-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder);
            command
        })
        .await
    }

    /// Answers every request with the same `bytes` bytes: the ceiling for any axum server.
    pub async fn bare_axum(bytes: u64) -> Self {
        Self::start(|address, _| {
            let mut command = on_first_core(std::env::current_exe().unwrap());
            command.args([BARE_AXUM, &address.to_string(), &bytes.to_string()]);
            command
        })
        .await
    }

    /// A JavaScript Worker that only answers 404: the ceiling for any Worker.
    pub async fn bare_worker() -> Self {
        let script = "export default { fetch: () => new Response('Not found', { status: 404 }) };";
        Self::workerd(&[("index.js", script.into())], r#"modules = [(name = "index.js", esModule = embed "index.js")]"#)
            .await
    }

    /// Our Worker. Plain workerd has no Cache API, so every page is forwarded.
    pub async fn worker(dictionary: Vec<u8>, origin_url: &str) -> Self {
        let worker = format!(
            r#"modules = [{BUILD}], bindings = [(name = "ASSETS", service = "assets"), (name = "ORIGIN_URL", text = "{origin_url}")], globalOutbound = "loopback""#
        );
        Self::workerd(&[built("index.js"), built("index_bg.wasm"), ("dictionary.bin", dictionary)], &worker).await
    }

    /// Our Worker with no origin, and an asset that takes no time to read.
    pub async fn worker_with_asset_in_memory(dictionary: Vec<u8>) -> Self {
        let script = "import worker from './index.js'; import file from './dictionary.bin';
            const read = file.slice(0), ASSETS = { fetch: async () => ({ ok: true, arrayBuffer: async () => read }) };
            export default { fetch: (request, _, context) =>
                request.url.endsWith('/started') ? new Response() : worker.fetch(request, { ASSETS }, context) };";
        let worker = format!(
            r#"modules = [(name = "main.js", esModule = embed "main.js"), (name = "dictionary.bin", data = embed "dictionary.bin"), {BUILD}]"#
        );
        let files =
            [("main.js", script.into()), built("index.js"), built("index_bg.wasm"), ("dictionary.bin", dictionary)];
        let peer = Self::workerd(&files, &worker).await;
        // workerd listens before it has loaded its modules.
        peer.client().get("/started").await.ok();
        peer
    }

    async fn workerd(files: &[(&str, Vec<u8>)], worker: &str) -> Self {
        Self::start(|address, folder| {
            let config = format!(
                r#"using Workerd = import "/workerd/workerd.capnp";
                const config :Workerd.Config = (
                  services = [(name = "main", worker = ({worker}, compatibilityDate = "2026-10-01")),
                              (name = "assets", disk = (path = ".")), (name = "loopback", network = (allow = ["local"]))],
                  sockets = [(name = "http", address = "{address}", http = (), service = "main")]);"#
            );
            files.iter().chain([&("config.capnp", config.into_bytes())]).for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
            // The program itself, not npm's wrapper around it.
            let found = Command::new("node").args(["-p", "require('workerd').default"]).current_dir(repository()).output().unwrap();
            let mut command = on_first_core(String::from_utf8(found.stdout).unwrap().trim());
            command.args(["serve", "config.capnp"]).current_dir(folder);
            command
        })
        .await
    }
}

/// The argument that makes this program the bare axum server.
pub const BARE_AXUM: &str = "serve-bare-axum";

pub async fn serve_bare_axum(address: &str, bytes: &str) {
    let body: &[u8] = vec![b'x'; bytes.parse().unwrap()].leak();
    let listener = axum::serve::ListenerExt::tap_io(tokio::net::TcpListener::bind(address).await.unwrap(), |socket| {
        socket.set_nodelay(true).unwrap()
    });
    axum::serve(listener, axum::Router::new().fallback(async move || body)).await.unwrap();
}
