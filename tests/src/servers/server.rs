//! A server under a shell that ends it once this program's end of a pipe closes.

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::within;

/// OpenSearch and PostgreSQL refuse to run as root.
const NOBODY: u32 = 65534;
const START_LIMIT: Duration = Duration::from_secs(180);

/// Its arguments are the signal that ends the server, and the server's script.
const SUPERVISOR: &str = r#"
folder=$PWD
{ sh -ec "$2" </dev/null & echo $! >pid; wait $!; rm pid; echo "the server has ended"; } &
read -r _
[ ! -e pid ] || kill -"$1" "$(cat pid)"
wait
cd / && rm -rf "$folder""#;

pub(super) struct Server {
    supervisor: Child,
    folder: PathBuf,
}

impl Server {
    /// Runs `script` in a new folder that holds `files`, and waits until it prints `ready`.
    /// The script ends with `exec`. The error is the log of a server that ended instead.
    pub async fn start(script: &str, signal: &str, files: &[(&str, &str)], ready: &str) -> Result<Self, String> {
        // Not in `TMPDIR`, which another user may be unable to enter.
        let folder = tempfile::Builder::new().prefix("facetgate-").tempdir_in("/tmp").unwrap().keep();
        let log = File::create(folder.join("log")).unwrap();
        for (name, content) in files {
            std::fs::write(folder.join(name), content).unwrap();
        }
        let mut command = Command::new("sh");
        // In a group of its own, it outlives a Ctrl-C for long enough to clean up.
        command.args(["-c", SUPERVISOR, "sh", signal, script]).current_dir(&folder).process_group(0);
        command.env("HOME", &folder).env("TMPDIR", &folder);
        if folder.metadata().unwrap().uid() == 0 {
            for entry in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder.clone()]) {
                chown(entry, Some(NOBODY), Some(NOBODY)).unwrap();
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        let supervisor = command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let server = Self { supervisor, folder };
        let decided = async || [ready, "the server has ended"].iter().any(|text| server.log().contains(text));
        within(START_LIMIT, &format!("`{script}` prints `{ready}`"), decided).await;
        let log = server.log();
        if log.contains(ready) { Ok(server) } else { Err(format!("{log}\n./dev installs the servers")) }
    }

    /// For a server that cannot pick its own port: another program may take the one that we pick for it.
    pub async fn on_free_port(start: impl AsyncFn(u16) -> Result<Self, String>) -> (Self, SocketAddr) {
        loop {
            let address = free_address();
            match start(address.port()).await {
                Ok(server) => return (server, address),
                Err(log) => assert!(log.contains("in use"), "{log}"),
            }
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.folder.join("log")).unwrap()).into_owned()
    }

    pub fn stop(&mut self) {
        // This closes the pipe first.
        let _ = self.supervisor.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// For programs that cannot be told to pick a port themselves.
pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

/// What a server's command-line client prints.
pub(super) async fn ask(client: &str, arguments: impl IntoIterator<Item = &str>) -> String {
    let output = tokio::process::Command::new(client).args(arguments).output().await.unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{client}: {stdout}{stderr}");
    stdout.trim().to_owned()
}
