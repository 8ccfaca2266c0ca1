//! The whole catalog as JSON Lines that an import restores.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::store::Store;

const BATCH: usize = 1024;

/// Writes a label record for every value, which fixes its slug, then every item with its counts.
pub async fn export(store: &Store, mut out: impl Write) -> Result<()> {
    let mut reader = store.read().await?;
    for (_, value) in reader.vocabulary().await?.iter() {
        write_line(&mut out, &value.to_label())?;
    }
    let mut from = 0;
    loop {
        let rows = reader.items_from(from, BATCH).await?;
        let Some(last) = rows.last() else { break };
        from = last.slot + 1;
        for row in &rows {
            write_line(&mut out, &row.item_with_counts()?)?;
        }
    }
    out.flush()?;
    reader.finish().await
}

pub fn write_line(out: &mut impl Write, record: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    out.write_all(b"\n")
}
