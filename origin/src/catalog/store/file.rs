//! Noticing that an SQLite file has been deleted or replaced while it is open.
//!
//! SQLite would go on writing to the old file, and those writes would be gone after a restart.

use std::os::unix::fs::MetadataExt;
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
        })
    }

    /// A connection opens the write-ahead log, by its name, at its first read.
    pub async fn hold_log(&self) -> Result<()> {
        if let Some(connection) = &mut *self.connection.lock().await {
            sqlx::raw_sql("SELECT 1 FROM head").execute(connection).await?;
        }
        Ok(())
    }

    pub fn is_replaced(&self) -> bool {
        !self.path.metadata().is_ok_and(|now| (now.dev(), now.ino()) == self.inode)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_replaced(), "{} was deleted or replaced while it was open", self.path.display());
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
