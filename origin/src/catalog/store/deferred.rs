//! Counts that arrive while an import holds the lock on the counts. They are stored aside, and added afterwards.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use sqlx::AnyPool;
use tokio::sync::OnceCell;

use super::Store;
use super::pools::{Database, IfMissing};
use super::session::Session;
use crate::catalog::model::Moment;

pub(super) const SCHEMA: &str = include_str!("deferred.sql");
const BATCHES_AT_ONCE: i64 = 500;
/// How long a batch is remembered as added. Another instance may have read it just before it was deleted.
const REMEMBERED_SECONDS: i64 = 3600;

#[derive(Default)]
pub(super) struct DeferredCounts {
    /// While this is set, new counts are deferred without a try at the lock.
    pub is_in_use: AtomicBool,
    /// SQLite locks a whole file, so it needs a second one. It is made when a count is first deferred.
    file: OnceCell<AnyPool>,
}

impl Store {
    /// `None` if there is no such table, and none was to be created.
    async fn deferred_table(&self, if_missing: IfMissing) -> Result<Option<Session>> {
        let Database::Sqlite(path) = &self.database else { return self.pools().reading().await.map(Some) };
        let mut path = path.clone();
        path.as_mut_os_string().push("-counts");
        if !path.exists() && if_missing == IfMissing::Fail {
            return Ok(None);
        }
        // No connection is kept, since the file may be deleted along with the database.
        let connect = async || Database::Sqlite(path.clone()).pool(2, IfMissing::Create);
        let pool = self.deferred.file.get_or_try_init(connect).await?;
        let mut session = Session::open(pool, self.pools().file.clone()).await?.closing();
        sqlx::raw_sql(SCHEMA).execute(session.connection()).await?;
        Ok(Some(session))
    }

    pub(super) async fn defer_counts(&self, amounts: &[(String, i64)]) -> Result<()> {
        let mut table = self.deferred_table(IfMissing::Create).await?.expect("it was to be created");
        let statement = sqlx::query("INSERT INTO deferred_counts VALUES ($1, $2)");
        let statement =
            statement.bind(format!("{:032x}", rand::random::<u128>())).bind(serde_json::to_string(amounts)?);
        statement.execute(table.connection()).await?;
        self.deferred.is_in_use.store(true, Relaxed);
        table.finish().await
    }

    /// Adds every instance's deferred counts, once the lock is free. Any number of instances may do so at once.
    pub async fn add_deferred_counts(&self) -> Result<()> {
        loop {
            let batches = self.deferred_batches().await?;
            if !batches.is_empty() {
                self.add_batches(&batches).await?;
            }
            self.deferred.is_in_use.store(false, Relaxed);
            if batches.len() < BATCHES_AT_ONCE as usize {
                return Ok(());
            }
        }
    }

    async fn deferred_batches(&self) -> Result<Vec<(String, String)>> {
        let Some(mut table) = self.deferred_table(IfMissing::Fail).await? else { return Ok(Vec::new()) };
        let statement = sqlx::query_as("SELECT batch, amounts FROM deferred_counts LIMIT $1").bind(BATCHES_AT_ONCE);
        let batches = statement.fetch_all(table.connection()).await?;
        table.finish().await?;
        Ok(batches)
    }

    async fn add_batches(&self, batches: &[(String, String)]) -> Result<()> {
        let (mut session, sequence) = self.lock_counts().await?;
        let (mut new, now) = (Vec::<(String, i64)>::new(), Moment::now().seconds());
        for (batch, amounts) in batches {
            let note = sqlx::query("INSERT INTO added_batches VALUES ($1, $2) ON CONFLICT (batch) DO NOTHING");
            if note.bind(batch).bind(now).execute(session.connection()).await?.rows_affected() > 0 {
                new.append(&mut serde_json::from_str(amounts)?);
            }
        }
        session.add_counts(&new, sequence).await?;
        let forget = sqlx::query("DELETE FROM added_batches WHERE added_at < $1").bind(now - REMEMBERED_SECONDS);
        forget.execute(session.connection()).await?;
        session.finish().await?;

        let Some(mut table) = self.deferred_table(IfMissing::Fail).await? else { return Ok(()) };
        let delete = "DELETE FROM deferred_counts WHERE batch IN {}";
        table.select_in(delete, None, batches, |statement, (batch, _)| statement.bind(batch.as_str())).await?;
        table.finish().await
    }
}
