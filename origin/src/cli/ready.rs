//! `facetgate ready`: a health check for images that have no shell and no curl.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::config::Config;

const PATIENCE: Duration = Duration::from_secs(2);

pub fn run(config: &Path) -> Result<()> {
    let address = super::reachable(Config::load(config)?.admin.listen);
    let status_line = || -> std::io::Result<String> {
        let mut socket = TcpStream::connect_timeout(&address, PATIENCE)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(b"GET /readyz HTTP/1.0\r\n\r\n")?;
        BufReader::new(socket).lines().next().unwrap_or(Ok(String::new()))
    };
    let status = status_line().with_context(|| format!("no origin answers at `admin.listen`, {address}"))?;
    ensure!(status.split(' ').nth(1) == Some("200"), "the origin is starting or stopping");
    Ok(())
}
