//! A running `facetgate serve`.

use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use crate::{Client, Process};

pub const TOKEN: &str = "test-admin-token";

/// Dereferences to a client of its public listener.
pub struct Origin {
    pub process: Process,
    pub public: Client,
    /// Sends the token.
    pub admin: Client,
    /// Keeps its database from being deleted with a site that is dropped first.
    pub(crate) _folder: Option<Arc<TempDir>>,
}

impl Origin {
    pub async fn start(command: &mut Command) -> Self {
        let mut process = Process::start(command);
        let line = process.line_with("ready in").await;
        let mut clients = line.split([' ', ')']).filter(|word| word.starts_with("http://")).map(Client::new);
        let (public, admin) =
            (clients.next().unwrap(), clients.next().unwrap().with("authorization", &format!("Bearer {TOKEN}")));
        Self { process, public, admin, _folder: None }
    }

    /// The sum of the series of `facetgate_{name}` that have all of `labels`, each written as `key="value"`.
    pub async fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let (text, name) = (self.admin.get("/metrics").await.ok().text(), format!("facetgate_{name}"));
        let series = text.lines().filter(|line| {
            line.split(['{', ' ']).next() == Some(&name) && labels.iter().all(|label| line.contains(label))
        });
        let values: Vec<f64> = series.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
        assert!(!values.is_empty(), "no series {name} {labels:?}");
        values.iter().sum()
    }

    /// Sends SIGTERM, and asserts a clean exit.
    pub async fn stop(mut self) {
        self.process.signal("TERM");
        assert!(self.process.ended().await.success());
    }
}

impl std::ops::Deref for Origin {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.public
    }
}
