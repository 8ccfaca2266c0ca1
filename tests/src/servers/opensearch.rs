//! One OpenSearch node, without authentication.

use std::net::SocketAddr;

use tokio::sync::OnceCell;

use super::server::Server;
use crate::Client;

/// A home of its own, because it wants folders that the package lacks and writes beside its configuration.
const HOME: &str = r#"
for part in agent bin lib modules; do [ ! -e "${OPENSEARCH_HOME:?}/$part" ] || ln -s "$OPENSEARCH_HOME/$part" .; done
mkdir config extensions logs plugins
cp "$OPENSEARCH_HOME/config/jvm.options" "$OPENSEARCH_HOME/config/log4j2.properties" opensearch.yml config
export OPENSEARCH_HOME="$PWD" OPENSEARCH_PATH_CONF="$PWD/config" OPENSEARCH_TMPDIR="$PWD""#;

const SETTINGS: &str = "
discovery.type: single-node
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
cluster.routing.allocation.disk.threshold_enabled: false
";

pub struct OpenSearch {
    pub address: SocketAddr,
    _server: Server,
}

impl OpenSearch {
    /// The one of this program. Sites keep apart in it by themselves.
    pub async fn shared() -> &'static Self {
        static SHARED: OnceCell<OpenSearch> = OnceCell::const_new();
        SHARED.get_or_init(Self::start).await
    }

    /// Small, and quick to start rather than to answer.
    pub async fn start() -> Self {
        Self::launch("env OPENSEARCH_JAVA_OPTS='-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch'").await
    }

    /// For benchmarks: with the JVM options that it ships with, on one core if one is named.
    pub async fn at_full_speed(core: Option<usize>) -> Self {
        Self::launch(&core.map_or(String::new(), |core| format!("taskset -c {core}"))).await
    }

    async fn launch(launcher: &str) -> Self {
        let script = format!("{HOME}\nexec {launcher} bin/opensearch");
        let started = Server::start(&script, "KILL", &[("opensearch.yml", SETTINGS)], "] started").await;
        let server = started.unwrap_or_else(|log| panic!("{log}"));
        let ports = std::fs::read_to_string(server.folder().join("logs/http.ports")).unwrap();
        Self { address: ports.trim().parse().unwrap(), _server: server }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn client(&self) -> Client {
        Client::new(self.url())
    }
}
