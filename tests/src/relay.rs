//! A TCP relay that can cut or hang a backend, and that records what was sent to it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    To(SocketAddr),
    /// Closes every connection.
    Cut,
    /// Keeps connections open, and moves nothing.
    Hang,
}

pub struct Relay {
    pub address: SocketAddr,
    target: SocketAddr,
    mode: watch::Sender<Mode>,
    sent: Arc<Mutex<Vec<u8>>>,
    task: JoinHandle<()>,
}

impl Relay {
    pub async fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (mode, modes), sent) =
            (listener.local_addr().unwrap(), watch::channel(Mode::To(target)), Arc::default());
        Self { address, target, mode, task: tokio::spawn(accept(listener, modes, Arc::clone(&sent))), sent }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn cut(&self) {
        self.mode.send_replace(Mode::Cut);
    }

    pub fn hang(&self) {
        self.mode.send_replace(Mode::Hang);
    }

    pub fn mend(&self) {
        self.mode.send_replace(Mode::To(self.target));
    }

    /// New connections go to `target`.
    pub fn move_to(&mut self, target: SocketAddr) {
        self.target = target;
        self.mend();
    }

    /// What clients have sent since the last call.
    pub fn take_sent(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut *self.sent.lock().unwrap())).into_owned()
    }

    /// The method and target of each HTTP request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        self.take_sent().lines().filter_map(|line| line.strip_suffix(" HTTP/1.1")).map(str::to_owned).collect()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, modes: watch::Receiver<Mode>, sent: Arc<Mutex<Vec<u8>>>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let (mut cuts, modes, sent) = (modes.clone(), modes.clone(), sent.clone());
        connections.spawn(async move {
            tokio::select! {
                _ = connect(client, modes, &sent) => {}
                _ = cuts.wait_for(|mode| *mode == Mode::Cut) => {}
            }
        });
    }
}

async fn connect(mut client: TcpStream, mut modes: watch::Receiver<Mode>, sent: &Mutex<Vec<u8>>) -> Option<()> {
    let Mode::To(target) = *modes.wait_for(|mode| *mode != Mode::Hang).await.ok()? else { return None };
    let mut server = TcpStream::connect(target).await.ok()?;
    client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    tokio::select! {
        end = pump(from_client, to_server, modes.clone(), Some(sent)) => end,
        end = pump(from_server, to_client, modes, None) => end,
    }
}

async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut modes: watch::Receiver<Mode>,
    record: Option<&Mutex<Vec<u8>>>,
) -> Option<()> {
    let mut buffer = vec![0; 16 * 1024];
    loop {
        let length = from.read(&mut buffer).await.ok()?;
        modes.wait_for(|mode| matches!(mode, Mode::To(_))).await.ok().filter(|_| length > 0)?;
        record.inspect(|sent| sent.lock().unwrap().extend(&buffer[..length]));
        to.write_all(&buffer[..length]).await.ok()?;
    }
}
