//! Roles that one holder has at a time. They expire by the instances' clocks, which must roughly agree.

use std::time::Duration;

use anyhow::Result;

use super::{Reader, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lease {
    pub name: String,
    /// `None` once it has expired.
    pub holder: Option<String>,
    /// Since it expired or was released.
    pub free_for: Duration,
    /// Text that the holder stores with the lease, for the next holder and for other instances.
    pub note: String,
}

fn now_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Store {
    /// Takes or renews the lease if it is free, expired or ours already.
    pub async fn claim_lease(&self, name: &str, holder: &str, length: Duration) -> Result<bool> {
        self.take_lease(name, holder, length, now_millis()).await
    }

    /// Takes the lease from whoever has it.
    pub async fn seize_lease(&self, name: &str, holder: &str, length: Duration) -> Result<()> {
        self.take_lease(name, holder, length, i64::MAX).await.map(drop)
    }

    async fn take_lease(&self, name: &str, holder: &str, length: Duration, expired_by: i64) -> Result<bool> {
        let sql =
            "INSERT INTO leases VALUES ($1, $2, $3, '') ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3
                   WHERE leases.holder = $2 OR leases.expires_at < $4";
        let expires_at = now_millis() + length.as_millis() as i64;
        self.change_lease(sqlx::query(sql).bind(name).bind(holder).bind(expires_at).bind(expired_by)).await
    }

    /// `false` if `holder` has lost the lease.
    pub async fn note_on_lease(&self, name: &str, holder: &str, note: &str) -> Result<bool> {
        self.change_lease(
            sqlx::query("UPDATE leases SET note = $3 WHERE name = $1 AND holder = $2")
                .bind(name)
                .bind(holder)
                .bind(note),
        )
        .await
    }

    /// Does nothing while the lease has a holder.
    pub async fn note_on_free_lease(&self, name: &str, note: &str) -> Result<()> {
        let statement = sqlx::query("UPDATE leases SET note = $2 WHERE name = $1 AND expires_at < $3");
        self.change_lease(statement.bind(name).bind(note).bind(now_millis())).await.map(drop)
    }

    pub async fn release_leases(&self, holder: &str) -> Result<()> {
        let statement = sqlx::query("UPDATE leases SET expires_at = $2 WHERE holder = $1 AND expires_at > $2");
        self.change_lease(statement.bind(holder).bind(now_millis() - 1)).await.map(drop)
    }

    pub async fn leases(&self) -> Result<Vec<Lease>> {
        let mut reader = self.read().await?;
        let leases = reader.leases().await?;
        reader.finish().await?;
        Ok(leases)
    }

    async fn change_lease(&self, statement: super::session::Statement<'_>) -> Result<bool> {
        let mut session = self.pools().writing().await?;
        let changed = statement.execute(session.connection()).await?.rows_affected() > 0;
        session.finish().await?;
        Ok(changed)
    }
}

impl Reader {
    pub async fn leases(&mut self) -> Result<Vec<Lease>> {
        let statement = sqlx::query_as("SELECT name, holder, expires_at, note FROM leases ORDER BY name");
        let rows: Vec<(String, String, i64, String)> = statement.fetch_all(self.0.connection()).await?;
        let now = now_millis();
        Ok(rows
            .into_iter()
            .map(|(name, holder, expires_at, note)| Lease {
                name,
                holder: (expires_at >= now).then_some(holder),
                free_for: Duration::from_millis((now - expires_at).max(0) as u64),
                note,
            })
            .collect())
    }
}
