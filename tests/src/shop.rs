//! Somebody else's site, which records each request as it arrived.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

/// The gzip of nothing.
const PACKED: [u8; 20] = [0x1f, 0x8b, 8, 0, 1, 2, 3, 4, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];

#[derive(Debug, Default)]
pub struct Arrival {
    /// The method and the target.
    pub line: String,
    /// Names are in lower case.
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Arrival {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }
}

/// Answers `/moved`, `/private`, `/same` and `/packed` as their names say, and all else with a page and two cookies.
pub struct Shop {
    pub address: SocketAddr,
    arrivals: Arc<Mutex<Vec<Arrival>>>,
    task: JoinHandle<()>,
}

impl Shop {
    pub async fn start() -> Self {
        let (listener, arrivals) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<_>>::default());
        let (address, record) = (listener.local_addr().unwrap(), arrivals.clone());
        let task = tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(answer(connection, record.clone()));
            }
        });
        Self { address, arrivals, task }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What has arrived since the last call.
    pub fn take_arrivals(&self) -> Vec<Arrival> {
        std::mem::take(&mut self.arrivals.lock().unwrap())
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(connection: TcpStream, arrivals: Arc<Mutex<Vec<Arrival>>>) -> Option<()> {
    let mut lines = BufReader::new(connection).lines();
    let line = lines.next_line().await.ok()??.rsplit_once(' ')?.0.to_owned();
    let mut arrival = Arrival { line, ..Arrival::default() };
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
        arrival.headers.push((name.to_lowercase(), value.to_owned()));
    }
    let mut connection = lines.into_inner();
    arrival.body = vec![0; arrival.header("content-length").map_or(0, |length| length.parse().unwrap())];
    connection.read_exact(&mut arrival.body).await.ok()?;

    let (head, body): (&str, &[u8]) = match arrival.line.split_once(' ')?.1 {
        "/moved" => ("302 Found\r\nLocation: /shop", b""),
        "/private" => ("403 Forbidden", b"members only"),
        "/same" => ("304 Not Modified", b""),
        "/packed" => ("200 OK\r\nContent-Encoding: gzip", &PACKED),
        _ => ("200 OK\r\nSet-Cookie: cart=1\r\nSet-Cookie: seen=2\r\nCache-Control: max-age=600", b"the shop's page"),
    };
    let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let body = if arrival.line.starts_with("HEAD") { &[] } else { body };
    arrivals.lock().unwrap().push(arrival);
    connection.write_all(&[head.as_bytes(), body].concat()).await.ok()
}
