//! From `redis.url` to a connection.
//!
//! | URL | servers |
//! |---|---|
//! | `redis://[user:password@]host[:port][/db]` | one |
//! | `redis+sentinel://[user:password@]host:port,host:port/name[/db]` | the primary that these Sentinels call `name` |
//! | `redis+cluster://[user:password@]host:port,host:port` | the Cluster that these nodes belong to |
//!
//! `rediss` in place of `redis` turns on TLS.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::io::tcp::TcpSettings;
use redis::{AsyncConnectionConfig, Client, Cmd, ConnectionInfo, IntoConnectionInfo, Pipeline, RedisFuture, Value};

use super::sentinel::Sentinels;

pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) enum Servers {
    Single(Box<ConnectionInfo>),
    Sentinel(Arc<Sentinels>),
    Cluster(Vec<ConnectionInfo>),
}

#[derive(Clone)]
pub(super) enum Connection {
    Node(MultiplexedConnection),
    /// To the server that the Sentinels named as the primary, which has this address.
    Primary(MultiplexedConnection, Arc<str>),
    Cluster(ClusterConnection),
}

impl Servers {
    pub fn parse(url: &str) -> Result<Self> {
        Self::read(url).ok_or_else(|| anyhow!("`redis.url` must look like redis://host, redis+sentinel://host:port,host:port/name or redis+cluster://host:port,host:port"))
    }

    fn read(url: &str) -> Option<Self> {
        let node = |url: &str| {
            Some(url.into_connection_info().ok()?.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
        };
        let (scheme, rest) = url.split_once("://")?;
        let Some((scheme, shape @ ("sentinel" | "cluster"))) = scheme.split_once(['+', '-']) else {
            return node(url).map(Box::new).map(Self::Single);
        };
        let (credentials, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let mut parts = rest.split('/');
        let (hosts, name, database) = (parts.next()?, parts.next(), parts.next().unwrap_or("0"));
        let nodes = hosts
            .split(',')
            .map(|host| node(&format!("{scheme}://{credentials}{host}/{database}")))
            .collect::<Option<_>>()?;
        match shape {
            "cluster" => Some(Self::Cluster(nodes)),
            _ => Some(Self::Sentinel(Arc::new(Sentinels::new(nodes, name.filter(|name| !name.is_empty())?)))),
        }
    }

    pub async fn connect(self) -> Result<Connection> {
        let connect = async {
            Ok(match self {
                Self::Single(server) => Connection::Node(open(*server).await?),
                Self::Sentinel(sentinels) => sentinels.connect().await?,
                Self::Cluster(nodes) => {
                    // A few quick retries follow a slot that moved. Our scripts are safe to send twice.
                    let builder = ClusterClient::builder(nodes).retries(2).min_retry_wait(5).max_retry_wait(20);
                    let builder = builder
                        .connection_timeout(CONNECT_LIMIT / 4)
                        .tcp_settings(TcpSettings::default().set_nodelay(true));
                    Connection::Cluster(builder.build()?.get_async_connection().await?)
                }
            })
        };
        tokio::time::timeout(CONNECT_LIMIT, connect).await.context("connecting took too long")?
    }
}

pub(super) async fn open(server: ConnectionInfo) -> Result<MultiplexedConnection> {
    // Every call has a deadline of its own.
    let settings = AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(Some(CONNECT_LIMIT));
    Ok(Client::open(server)?.get_multiplexed_async_connection_with_config(&settings).await?)
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Node(node) | Self::Primary(node, _) => node.req_packed_command(command),
            Self::Cluster(cluster) => cluster.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        commands: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Node(node) | Self::Primary(node, _) => node.req_packed_commands(commands, offset, count),
            Self::Cluster(cluster) => cluster.req_packed_commands(commands, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Node(node) | Self::Primary(node, _) => node.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}

impl Connection {
    /// `None` unless Sentinels named the server.
    pub fn primary_address(&self) -> Option<&str> {
        if let Self::Primary(_, address) = self { Some(address) } else { None }
    }

    /// `EVAL` rather than `EVALSHA`: loading a script goes to every node of a Cluster, and fails while one is down.
    pub async fn eval<T: redis::FromRedisValue>(
        mut self,
        script: &str,
        keys: &[&str],
        arguments: impl redis::ToRedisArgs,
    ) -> redis::RedisResult<T> {
        redis::cmd("EVAL").arg(script).arg(keys.len()).arg(keys).arg(arguments).query_async(&mut self).await
    }
}
