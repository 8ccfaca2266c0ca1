//! nginx, as a balancer, or as a TLS front that asks for credentials.

use std::net::SocketAddr;

use super::server::Server;

/// An authority, and its certificate for 127.0.0.1.
const CERTIFICATES: &str = "
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
$new -subj /CN=authority -keyout ca.key -out ca.pem
$new -subj /CN=front -keyout front.key -out front.pem -CA ca.pem -CAkey ca.key \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";

pub struct Nginx {
    pub address: SocketAddr,
    server: Server,
}

impl Nginx {
    /// Takes the origins in turn, and tries the next when one does not answer.
    pub async fn balancer(origins: &[SocketAddr]) -> Self {
        Self::launch("", origins, "", "").await
    }

    /// Speaks TLS, and passes on the requests whose `Authorization` is one of `accepted`.
    pub async fn tls_front(backend: SocketAddr, accepted: &[&str]) -> Self {
        let check = format!("if ($http_authorization !~ \"^({})$\") {{ return 401; }}", accepted.join("|"));
        let settings = format!("ssl_certificate front.pem; ssl_certificate_key front.key; {check}");
        Self::launch(CERTIFICATES, &[backend], "ssl", &settings).await
    }

    async fn launch(setup: &str, backends: &[SocketAddr], listener: &str, settings: &str) -> Self {
        let backends: String = backends.iter().map(|address| format!("server {address} max_fails=0;")).collect();
        let (server, address) = Self::with_http_block(setup, |port| {
            format!(
                "upstream backends {{ {backends} keepalive 32; keepalive_timeout 2s; }}
                server {{
                    listen 127.0.0.1:{port} {listener}; {settings}
                    location / {{
                        proxy_pass http://backends; proxy_http_version 1.1;
                        proxy_set_header Connection \"\"; proxy_set_header Host $http_host;
                    }}
                }}"
            )
        })
        .await;
        Self { address, server }
    }

    /// `servers` writes the rest of the `http` block for a port.
    pub(super) async fn with_http_block(setup: &str, servers: impl Fn(u16) -> String) -> (Server, SocketAddr) {
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};"));
        let folders = folders.concat();
        Server::on_free_port(async |port| {
            let file = format!(
                "daemon off; pid nginx.pid; error_log stderr notice; events {{ worker_connections 1000; }}
                http {{ access_log off; client_max_body_size 0; large_client_header_buffers 4 32k; {folders} {} }}",
                servers(port)
            );
            let script = format!("{setup}\nexec nginx -e stderr -p \"$PWD\" -c nginx.conf");
            Server::start(&script, "TERM", &[("nginx.conf", &file)], "start worker process").await
        })
        .await
    }

    /// The PEM of the authority behind a TLS front's certificate.
    pub fn authority(&self) -> Vec<u8> {
        std::fs::read(self.server.folder().join("ca.pem")).unwrap()
    }
}
