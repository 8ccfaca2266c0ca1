//! A folder with a configuration, in which commands run.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Origin, SqlSession, TOKEN, binary, on_first_core};

pub struct Site {
    folder: Arc<TempDir>,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Output {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Asserts success, and returns what was printed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.succeeded, "{}", self.stderr);
        self.stdout
    }

    /// Asserts a failure whose message has all of `parts`.
    #[track_caller]
    pub fn fails_with(self, parts: &[&str]) {
        assert!(!self.succeeded, "it succeeded: {}", self.stdout);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "expected {parts:?} in: {}", self.stderr);
    }
}

impl Site {
    /// A folder with nothing in it.
    pub fn empty() -> Self {
        let site = Self { folder: tempfile::tempdir().unwrap().into(), variables: Vec::new() };
        site.set("server.listen", "127.0.0.1:0")
            .set("admin.listen", "127.0.0.1:0")
            .set("admin.token", TOKEN)
            .set("server.drain_seconds", "0")
    }

    /// `config` is a `facetgate.toml` from the line after `[site]` and its `url` on.
    pub fn new(config: &str) -> Self {
        let site = Self::empty();
        site.write("facetgate.toml", format!("[site]\nurl = \"https://example.com\"\n{config}"));
        site
    }

    /// The generated reference catalog's configuration and `catalog.jsonl`, not yet imported.
    pub fn sample(items: usize, languages: usize, seed: u64) -> Self {
        Self::generated(&format!("--reference --items {items} --languages {languages} --seed {seed}"))
    }

    /// The same, with prices, a tree and variants.
    pub fn sample_shop(items: usize, languages: usize, seed: u64) -> Self {
        Self::generated(&format!("--items {items} --languages {languages} --seed {seed}"))
    }

    fn generated(options: &str) -> Self {
        let site = Self::empty();
        site.run(&Vec::from_iter(["sample", "--out", "."].into_iter().chain(options.split(' ')))).ok();
        site
    }

    /// Overrides a key, such as `cache.page_mb`, through its variable.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.variables.push((Self::variable(key), value.to_string()));
        self
    }

    pub fn variable(key: &str) -> String {
        format!("FACETGATE_{}", key.replace('.', "__").to_uppercase())
    }

    pub fn with_records(self, records: &[Value]) -> Self {
        self.import(records).ok();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn sqlite_url(&self) -> String {
        format!("sqlite://{}", self.path("facetgate.db").display())
    }

    /// Copies the SQLite database to `name`, as is safe while it is in use.
    pub async fn back_up(&self, name: &str) {
        let _ = std::fs::remove_file(self.path(name));
        let mut session = SqlSession::open(&self.sqlite_url()).await;
        session.run(&format!("VACUUM INTO '{}'; ", self.path(name).display())).await;
        session.close().await;
        let mut backup = SqlSession::open(&format!("sqlite://{}", self.path(name).display())).await;
        backup.run("PRAGMA journal_mode = WAL").await;
        backup.close().await;
    }

    /// Deletes the SQLite database's files, and puts a copy of `backup` in their place.
    pub fn put_back(&self, backup: &str) {
        for suffix in ["", "-wal", "-shm", "-counts"] {
            let _ = std::fs::remove_file(self.path(&format!("facetgate.db{suffix}")));
        }
        std::fs::copy(self.path(backup), self.path("facetgate.db")).unwrap();
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).current_dir(self.folder.path()).envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { succeeded: output.status.success(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn write_records(&self, name: &str, records: &[Value]) {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>());
    }

    pub fn import(&self, records: &[Value]) -> Output {
        self.write_records("records.jsonl", records);
        self.run(&["import", "records.jsonl"])
    }

    /// Imports `content` as a file, with these options.
    pub fn import_file(&self, content: &str, options: &[&str]) -> Output {
        self.write("file", content);
        self.run(&[&["import", "file"], options].concat())
    }

    /// The exported record of one item; null if there is none.
    pub fn exported(&self, id: &str) -> Value {
        self.export().into_iter().find(|record| record["id"] == id).unwrap_or_default()
    }

    pub fn export(&self) -> Vec<Value> {
        self.run(&["export"]).ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The bytes of the dictionary as it is now.
    pub fn dictionary(&self) -> Vec<u8> {
        self.run(&["dictionary", "build", "--out", "dictionary.bin"]).ok();
        std::fs::read(self.path("dictionary.bin")).unwrap()
    }

    /// Starts one more origin, and waits until it is ready.
    pub async fn serve(&self) -> Origin {
        self.serve_with(&[]).await
    }

    /// On the first core alone, which benchmarks keep free of their load.
    pub async fn serve_on_one_core(&self, settings: &[(&str, &str)]) -> Origin {
        let mut pinned = on_first_core(binary());
        pinned.arg("serve").current_dir(self.folder.path()).envs(self.variables.iter().cloned());
        Origin::start(pinned.envs(settings.iter().map(|(key, value)| (Self::variable(key), value)))).await
    }

    /// With keys that differ for this origin alone.
    pub async fn serve_with(&self, settings: &[(&str, &str)]) -> Origin {
        let variables = settings.iter().map(|(key, value)| (Self::variable(key), value));
        Origin { _folder: Some(self.folder.clone()), ..Origin::start(self.command(&["serve"]).envs(variables)).await }
    }
}
