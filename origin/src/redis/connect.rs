//! From `redis.url` to a connection.
//!
//! | URL | servers |
//! |---|---|
//! | `redis://[user:password@]host[:port][/db]` | one |
//! | `redis+sentinel://[user:password@]host:port,host:port/name[/db]` | the primary that these Sentinels call `name` |
//! | `redis+cluster://[user:password@]host:port,host:port` | the Cluster that these nodes belong to |
//!
//! `rediss` in place of `redis` turns on TLS.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, Pipeline, RedisFuture,
    Value,
};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) enum Servers {
    Single(ConnectionInfo),
    Sentinel { sentinels: Vec<ConnectionInfo>, name: String },
    Cluster(Vec<ConnectionInfo>),
}

#[derive(Clone)]
pub(super) enum Connection {
    Node(MultiplexedConnection),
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
            return node(url).map(Self::Single);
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
            _ => Some(Self::Sentinel { sentinels: nodes, name: name.filter(|name| !name.is_empty())?.to_owned() }),
        }
    }

    pub async fn connect(self) -> Result<Connection> {
        let connect = async {
            Ok(match self {
                Self::Single(server) => Connection::Node(open(server).await?),
                Self::Sentinel { sentinels, name } => {
                    let asked = sentinels.into_iter().map(|sentinel| Box::pin(open_primary(sentinel, &name)));
                    Connection::Node(futures_util::future::select_ok(asked).await?.0)
                }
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

async fn open(server: ConnectionInfo) -> Result<MultiplexedConnection> {
    // Every call has a deadline of its own.
    let settings = AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(Some(CONNECT_LIMIT));
    Ok(Client::open(server)?.get_multiplexed_async_connection_with_config(&settings).await?)
}

/// The library asks Sentinels one after another, so one that hangs would hide the rest.
async fn open_primary(sentinel: ConnectionInfo, name: &str) -> Result<MultiplexedConnection> {
    let mut asked = open(sentinel.clone().set_redis_settings(Default::default())).await?;
    let mut question = redis::cmd("SENTINEL");
    question.arg("get-master-addr-by-name").arg(name);
    let (host, port): (String, u16) = match question.query_async(&mut asked).await {
        // A Sentinel may have the primary's password, or none.
        Err(error) if error.code() == Some("NOAUTH") => {
            let settings = sentinel.redis_settings().clone().set_db(0);
            question.query_async(&mut open(sentinel.clone().set_redis_settings(settings)).await?).await?
        }
        answer => answer.with_context(|| format!("the Sentinel does not know `{name}`"))?,
    };
    let address = match sentinel.addr().clone() {
        ConnectionAddr::TcpTls { insecure, tls_params, .. } => {
            ConnectionAddr::TcpTls { host, port, insecure, tls_params }
        }
        _ => ConnectionAddr::Tcp(host, port),
    };
    let mut primary = open(sentinel.set_addr(address)).await?;
    let role: Vec<Value> = redis::cmd("ROLE").query_async(&mut primary).await?;
    anyhow::ensure!(
        role.first() == Some(&Value::BulkString(b"master".to_vec())),
        "the Sentinel names a server that is no longer the primary"
    );
    Ok(primary)
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Node(node) => node.req_packed_command(command),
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
            Self::Node(node) => node.req_packed_commands(commands, offset, count),
            Self::Cluster(cluster) => cluster.req_packed_commands(commands, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Node(node) => node.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}

impl Connection {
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
