//! nginx, Caddy and Traefik in front of a guarded site, each set up from an example file.

use std::net::SocketAddr;

use super::server::Server;
use super::{Nginx, free_address};
use crate::{Client, eventually, repository};

/// What an example's addresses become.
#[derive(Clone, Copy)]
pub struct Behind {
    pub facetgate: SocketAddr,
    pub admin: SocketAddr,
    pub site: SocketAddr,
}

/// Dereferences to a visitor's client.
pub struct Front {
    client: Client,
    _server: Server,
}

impl Front {
    /// `file` is a path in the repository, and its name says which program it is for.
    pub async fn of(file: &str, behind: Behind) -> Self {
        Self::edited(file, behind, str::to_owned).await
    }

    pub async fn edited(file: &str, behind: Behind, edit: impl Fn(&str) -> String) -> Self {
        let example = edit(&std::fs::read_to_string(repository().join(file)).unwrap())
            .replace("127.0.0.1:8080", &behind.facetgate.to_string())
            .replace("127.0.0.1:3000", &behind.site.to_string())
            .replace("port: 8081", &format!("port: {}", behind.admin.port()))
            // The patience that a loaded machine needs.
            .replace("500ms", "3s");
        let (server, address) = if file.contains("nginx") {
            Nginx::with_http_block("", |port| example.replace("listen 80", &format!("listen 127.0.0.1:{port}"))).await
        } else if file.contains("caddy") {
            Server::on_free_port(async |port| caddy(&example, port).await).await
        } else {
            Server::on_free_port(async |port| traefik(&example, port).await).await
        };
        let client = Client::new(format!("http://{address}"));
        // Traefik listens before it has read its routes.
        let is_routed = async || {
            let answer = client.request(reqwest::Method::HEAD, "/started").send().await;
            answer.is_ok_and(|answer| answer.status() != 404)
        };
        eventually(&format!("{file} is in force"), is_routed).await;
        Self { client, _server: server }
    }
}

async fn caddy(example: &str, port: u16) -> Result<Server, String> {
    let sites = example
        .replace(":8079", &format!(":{}", free_address().port()))
        .replace("example.com {", &format!("http://:{port} {{\nbind 127.0.0.1"));
    let file = format!("{{\nadmin off\nauto_https off\ngrace_period 1s\n}}\n{sites}");
    Server::start("exec caddy run --config Caddyfile", "TERM", &[("Caddyfile", &file)], "serving initial").await
}

async fn traefik(example: &str, port: u16) -> Result<Server, String> {
    let script = format!(
        "exec traefik --entrypoints.web.address=127.0.0.1:{port} --providers.file.filename=routes.yaml \
         --global.checknewversion=false --global.sendanonymoususage=false --log.level=info"
    );
    let routes = example.replace("example.com", "127.0.0.1");
    Server::start(&script, "KILL", &[("routes.yaml", &routes)], "Starting provider *file").await
}

impl std::ops::Deref for Front {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
