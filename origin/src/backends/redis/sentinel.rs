//! Finding the primary through Sentinels, and noticing when they name another.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::select_ok;
use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{ConnectionAddr, ConnectionInfo, Value};

use super::Redis;
use super::connect::{CONNECT_LIMIT, Connection, Servers, open};

const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Sentinels {
    all: Vec<Sentinel>,
    /// The name under which the Sentinels know the primary.
    name: String,
    /// The servers that this instance has connected to, and not yet found to be replaced.
    used: Mutex<Vec<ConnectionInfo>>,
}

struct Sentinel {
    server: ConnectionInfo,
    /// A connection is taken out for a question, and put back once it has answered.
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Sentinels {
    pub fn new(servers: Vec<ConnectionInfo>, name: &str) -> Self {
        let all = servers.into_iter().map(|server| Sentinel { server, connection: Mutex::default() }).collect();
        Self { all, name: name.to_owned(), used: Mutex::default() }
    }

    /// All are asked at once. The library asks one after another, so one that hangs would hide the rest.
    pub async fn connect(&self) -> Result<Connection> {
        let attempt = async |sentinel: &Sentinel| {
            let server = sentinel.primary(&self.name).await?;
            let mut connection = connect_to(&server).await?;
            let role: Vec<Value> = redis::cmd("ROLE").query_async(&mut connection).await?;
            let is_primary = role.first() == Some(&Value::BulkString(b"master".to_vec()));
            ensure!(is_primary, "the Sentinel names a server that is no longer the primary");
            Ok((server, connection))
        };
        let attempts: Vec<_> = self.all.iter().map(|sentinel| Box::pin(attempt(sentinel))).collect();
        let (server, connection) = select_ok(attempts).await?.0;
        let mut used = self.used.lock();
        if used.iter().all(|earlier| earlier.addr() != server.addr()) {
            used.push(server);
        }
        Ok(connection)
    }

    /// Takes a server out of `used` that the Sentinels no longer name.
    async fn take_replaced(&self) -> Option<ConnectionInfo> {
        let questions: Vec<_> = self.all.iter().map(|sentinel| Box::pin(sentinel.primary(&self.name))).collect();
        let primary = tokio::time::timeout(CONNECT_LIMIT, select_ok(questions)).await.ok()?.ok()?.0;
        self.used.lock().extract_if(.., |server| server.addr() != primary.addr()).next()
    }
}

impl Sentinel {
    async fn primary(&self, name: &str) -> Result<ConnectionInfo> {
        let kept = self.connection.lock().take();
        let mut connection = match kept {
            Some(connection) => connection,
            None => open(self.server.clone().set_redis_settings(Default::default())).await?,
        };
        let mut question = redis::cmd("SENTINEL");
        question.arg("get-master-addr-by-name").arg(name);
        let (host, port): (String, u16) = match question.query_async(&mut connection).await {
            // A Sentinel may have the primary's password, or none.
            Err(error) if error.code() == Some("NOAUTH") => {
                let settings = self.server.redis_settings().clone().set_db(0);
                connection = open(self.server.clone().set_redis_settings(settings)).await?;
                question.query_async(&mut connection).await?
            }
            answer => answer.with_context(|| format!("the Sentinel does not know `{name}`"))?,
        };
        *self.connection.lock() = Some(connection);
        let address = match self.server.addr().clone() {
            ConnectionAddr::TcpTls { insecure, tls_params, .. } => {
                ConnectionAddr::TcpTls { host, port, insecure, tls_params }
            }
            _ => ConnectionAddr::Tcp(host, port),
        };
        Ok(self.server.clone().set_addr(address))
    }
}

async fn connect_to(server: &ConnectionInfo) -> Result<Connection> {
    Ok(Connection::Primary(open(server.clone()).await?, server.addr().to_string().into()))
}

/// A server that was the primary. After a planned failover it takes writes for some seconds more, then drops them.
pub struct FormerPrimary(ConnectionInfo);

impl FormerPrimary {
    pub(super) async fn connect(&self) -> Result<Connection> {
        connect_to(&self.0).await
    }
}

impl Redis {
    /// Waits until the Sentinels have replaced a server that this instance used, and stops using it.
    /// Without Sentinels it never returns.
    pub async fn next_failover(&self) -> FormerPrimary {
        let Servers::Sentinel(sentinels) = &self.servers else { return std::future::pending().await };
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if let Some(replaced) = sentinels.take_replaced().await {
                self.connection.lock().take();
                return FormerPrimary(replaced);
            }
        }
    }
}
