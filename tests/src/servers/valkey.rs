//! Valkey: one server, a primary and its replica behind Sentinels, or a Cluster.

use std::net::SocketAddr;

use futures_util::future::join_all;

use super::PASSWORD;
use super::server::{Server, ask, free_address};
use crate::eventually;

const DATA_NODE: &str = "save \"\"\nrepl-diskless-sync-delay 0";

pub struct Valkey {
    pub address: SocketAddr,
    server: Server,
}

impl Valkey {
    pub async fn start() -> Self {
        Self::launch("", || DATA_NODE.into(), "Ready to accept").await
    }

    async fn launch(mode: &str, settings: impl Fn() -> String, ready: &str) -> Self {
        let (server, address) = Server::on_free_port(async |port| {
            let file =
                format!("bind 127.0.0.1\nport {port}\nrequirepass {PASSWORD}\nmasterauth {PASSWORD}\n{}", settings());
            Server::start(&format!("exec valkey-server valkey.conf {mode}"), "KILL", &[("valkey.conf", &file)], ready)
                .await
        })
        .await;
        Self { address, server }
    }

    pub fn url(&self) -> String {
        Self::url_through(self.address)
    }

    /// By way of a relay.
    pub fn url_through(address: SocketAddr) -> String {
        format!("redis://:{PASSWORD}@{address}")
    }

    /// The answer to a command whose words have no spaces, as `valkey-cli` prints it.
    pub async fn command(&self, command: &str) -> String {
        let line = format!("-e -h 127.0.0.1 -p {} -a {PASSWORD} --no-auth-warning {command}", self.address.port());
        ask("valkey-cli", line.split(' ')).await
    }

    /// How often it has run `command`, in scripts too.
    pub async fn calls(&self, command: &str) -> u64 {
        let statistics = self.command("INFO commandstats").await;
        let line = statistics.split_once(&format!("cmdstat_{command}:calls="));
        line.map_or(0, |(_, rest)| rest.split(',').next().unwrap().parse().unwrap())
    }

    pub async fn is_primary(&self) -> bool {
        self.command("ROLE").await.starts_with("master")
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        self.server.stop();
    }

    async fn shows(&self, command: &str, text: &str) {
        eventually(&format!("{command} shows {text}"), async || self.command(command).await.contains(text)).await;
    }
}

fn hosts(nodes: &[Valkey], separator: &str) -> String {
    nodes.iter().map(|node| node.address.to_string()).collect::<Vec<_>>().join(separator)
}

pub struct ValkeySentinels {
    pub primary: Valkey,
    pub replica: Valkey,
    pub sentinels: Vec<Valkey>,
}

impl ValkeySentinels {
    /// Returns once a failover would succeed.
    pub async fn start() -> Self {
        let (primary, replica) = tokio::join!(Valkey::start(), Valkey::start());
        let port = primary.address.port();
        replica.command(&format!("REPLICAOF 127.0.0.1 {port}")).await;
        primary.shows("INFO replication", "state=online").await;
        let settings = || {
            format!(
                "sentinel monitor main 127.0.0.1 {port} 2\nsentinel auth-pass main {PASSWORD}
                sentinel down-after-milliseconds main 1500\nsentinel failover-timeout main 4000"
            )
        };
        let sentinels = join_all((0..3).map(|_| Valkey::launch("--sentinel", settings, "+monitor"))).await;
        for sentinel in &sentinels {
            sentinel.shows("INFO sentinel", "slaves=1,sentinels=3").await;
        }
        Self { primary, replica, sentinels }
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://:{PASSWORD}@{}/main", hosts(&self.sentinels, ","))
    }
}

/// Three primaries, each with a replica.
pub struct ValkeyCluster {
    pub nodes: Vec<Valkey>,
}

impl ValkeyCluster {
    /// Returns once a failover would succeed.
    pub async fn start() -> Self {
        let settings = || {
            format!(
                "{DATA_NODE}\ncluster-enabled yes\ncluster-node-timeout 2000\ncluster-port {}",
                free_address().port()
            )
        };
        let nodes = join_all((0..6).map(|_| Valkey::launch("", settings, "Ready to accept"))).await;
        nodes[0].command(&format!("--cluster create {} --cluster-replicas 1 --cluster-yes", hosts(&nodes, " "))).await;
        for node in &nodes {
            node.shows("CLUSTER INFO", "cluster_state:ok").await;
            node.shows("INFO replication", if node.is_primary().await { "state=online" } else { "link_status:up" })
                .await;
        }
        Self { nodes }
    }

    pub fn url(&self) -> String {
        format!("redis+cluster://:{PASSWORD}@{}", hosts(&self.nodes, ","))
    }
}
