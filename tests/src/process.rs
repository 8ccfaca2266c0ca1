//! A child process whose output is kept, and which ends with its owner.

use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::NamedTempFile;

use crate::eventually;

pub struct Process {
    child: Child,
    log: NamedTempFile,
    name: String,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let name = command.get_program().to_string_lossy().into_owned();
        let output = || log.as_file().try_clone().unwrap();
        let started = command.stdin(Stdio::piped()).stdout(output()).stderr(output()).spawn();
        Self {
            child: started.unwrap_or_else(|error| panic!("cannot start {name}: {error}; ./dev installs it")),
            log,
            name,
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// The first whole line of the log that has `text`, once there is one.
    pub async fn line_with(&mut self, text: &str) -> String {
        let mut found = None;
        eventually(&format!("{} prints `{text}`", self.name), async || {
            let ended = self.child.try_wait().unwrap();
            found = self
                .log()
                .split_inclusive('\n')
                .find(|line| line.contains(text) && line.ends_with('\n'))
                .map(str::to_owned);
            assert!(found.is_some() || ended.is_none(), "{} ended without printing `{text}`", self.name);
            found.is_some()
        })
        .await;
        found.unwrap()
    }

    /// `name` is `TERM`, `STOP` and so on.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Closes its standard input and waits, for a program that ends then and has children of its own to stop.
    pub fn hang_up(&mut self) {
        let _ = self.child.wait();
    }

    pub async fn ended(&mut self) -> ExitStatus {
        eventually(&format!("{} ends", self.name), async || self.child.try_wait().unwrap().is_some()).await;
        self.child.wait().unwrap()
    }

    /// See [`memory_of`].
    pub fn memory(&self, figure: &str) -> u64 {
        memory_of(self.id(), figure).unwrap()
    }
}

/// A figure from `/proc/{id}/status` in bytes, such as `VmRSS` or the peak, `VmHWM`. `None` once the process has ended.
pub fn memory_of(id: u32, figure: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(figure))?;
    Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? * 1024)
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("--- {}\n{}", self.name, &log[log.floor_char_boundary(log.len().saturating_sub(4000))..]);
        }
    }
}
