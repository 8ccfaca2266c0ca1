//! The key that signs passes when no setting gives one.

use anyhow::Result;

use super::Store;
use super::session::Session;

/// Part of a migration, so that no start has to wait for an import's write lock to draw the key.
pub(super) async fn draw(session: &mut Session) -> Result<()> {
    let statement = sqlx::query("INSERT INTO secrets VALUES ('passes', $1) ON CONFLICT (name) DO NOTHING");
    statement.bind(hex::encode(rand::random::<[u8; 32]>())).execute(session.connection()).await?;
    Ok(())
}

impl Store {
    pub async fn pass_secret(&self) -> Result<String> {
        let mut session = self.pools().reading().await?;
        let statement = sqlx::query_scalar("SELECT secret FROM secrets WHERE name = 'passes'");
        let secret = statement.fetch_one(session.connection()).await?;
        session.finish().await?;
        Ok(secret)
    }
}
