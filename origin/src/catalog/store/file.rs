//! Noticing that an SQLite file has been deleted, replaced or overwritten while it is open.
//!
//! SQLite would go on writing as if it had the old file, and those writes would be gone after a restart.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Result, ensure};
use sqlx::{AnyConnection, Connection};
use tokio::sync::Mutex;

pub(super) struct OpenFile {
    pub path: PathBuf,
    /// The device and inode that `path` had when it was opened.
    inode: (u64, u64),
    /// The inode and when it was created. A copy has others, and a restart of the machine changes neither.
    pub identity: String,
    /// Keeps the old file within reach after another has taken its name.
    connection: Mutex<Option<AnyConnection>>,
    /// Stays open until the connections are closed: closing it would release this process's locks on the file.
    file: File,
    highest: parking_lot::Mutex<FilePosition>,
}

/// Three fields of the file's header. In this order, nothing that goes through SQLite makes them fall.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct FilePosition {
    /// 2 with a write-ahead log. The output of `VACUUM INTO` has 1.
    write_version: u8,
    /// Rises with each migration, `VACUUM` or `.restore`. The output of `.backup` has 1.
    schema_cookie: [u8; 4],
    change_counter: [u8; 4],
}

impl FilePosition {
    /// The lowest of all for a file with no header, as while a copy begins.
    fn of(file: &File) -> Self {
        let mut header = [0; 44];
        let _ = file.read_at(&mut header, 0);
        let field = |at: usize| std::array::from_fn(|byte| header[at + byte]);
        Self { write_version: header[18], schema_cookie: field(40), change_counter: field(24) }
    }
}

impl OpenFile {
    pub fn new(path: &Path, connection: AnyConnection) -> Result<Self> {
        let metadata = path.metadata()?;
        let created = metadata.created().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Ok(Self {
            path: path.to_owned(),
            inode: (metadata.dev(), metadata.ino()),
            identity: format!("{} {}", metadata.ino(), created.as_nanos()),
            connection: Mutex::new(Some(connection)),
            file: File::open(path)?,
            highest: Default::default(),
        })
    }

    /// A connection opens the write-ahead log, by its name, at its first read.
    pub async fn hold_log(&self) -> Result<()> {
        if let Some(connection) = &mut *self.connection.lock().await {
            sqlx::raw_sql("SELECT 1 FROM head").execute(connection).await?;
        }
        self.check()
    }

    pub fn is_replaced(&self) -> bool {
        !self.path.metadata().is_ok_and(|now| (now.dev(), now.ino()) == self.inode)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_replaced(), "{} was deleted or replaced while it was open", self.path.display());
        let mut highest = self.highest.lock();
        let now = FilePosition::of(&self.file);
        ensure!(
            now >= *highest,
            "another file was copied over {0} while it was open; stop the origin, delete {0}*, and copy it again",
            self.path.display()
        );
        *highest = now;
        Ok(())
    }

    pub async fn close(&self) {
        let Some(mut connection) = self.connection.lock().await.take() else { return };
        // SQLite leaves the log of a moved file where it is, and would later replay it over the new file.
        if self.is_replaced() {
            let _ = sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut connection).await;
        }
        let _ = connection.close().await;
    }
}
