//! Adding views and uses: directly, or as the differences of Redis counters.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use sqlx::{AssertSqlSafe, FromRow};

use super::Store;
use super::session::Session;
use crate::backends::redis::{CounterReading, Generation};
use crate::catalog::model::{Counts, MAX_COUNT, Moment, Slot};

/// A generation's marks are deleted once it has had no flush for this long, and a newer generation exists.
const MARK_RETENTION_SECONDS: i64 = 86_400;
/// A lock that is held for longer than this is probably an import's.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CountKind {
    Views,
    Uses,
}

impl CountKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Views => "views",
            Self::Uses => "uses",
        }
    }

    /// Reads a counter's name: `views/{id}` or `uses/{id}`.
    pub fn split(counter: &str) -> Option<(Self, &str)> {
        let (kind, id) = counter.split_once('/')?;
        Some(([Self::Views, Self::Uses].into_iter().find(|known| known.name() == kind)?, id))
    }
}

impl Store {
    /// Adds each amount to its counter, or defers that while an import runs. An item that is gone is skipped.
    pub async fn add_counts(&self, amounts: &[(String, i64)]) -> Result<()> {
        if !self.deferred.is_in_use.load(Relaxed)
            && let Ok(locked) = tokio::time::timeout(LOCK_PATIENCE, self.lock_counts()).await
        {
            let (mut session, sequence) = locked?;
            session.add_counts(amounts, sequence).await?;
            return session.finish().await;
        }
        self.defer_counts(amounts).await
    }

    /// A transaction that holds the lock on all counts, and its number in their sequence.
    pub(super) async fn lock_counts(&self) -> Result<(Session, i64)> {
        let mut session = self.pools().begin_write().await?;
        let sequence = session.next_count_sequence().await?;
        Ok((session, sequence))
    }

    /// The increment up to which `generation` has been written back.
    pub async fn flushed_through(&self, Generation(generation): &Generation) -> Result<i64> {
        let mut session = self.pools().reading().await?;
        let statement =
            sqlx::query_scalar("SELECT flushed FROM count_generations WHERE generation = $1").bind(generation);
        let flushed = statement.fetch_optional(session.connection()).await?;
        session.finish().await?;
        Ok(flushed.unwrap_or(0))
    }

    /// Adds `max(0, value − mark)` for each counter and raises its mark, in one transaction. So a
    /// reading that is repeated, late or overtaken adds nothing twice.
    pub async fn write_back(&self, reading: &CounterReading) -> Result<()> {
        let CounterReading { generation: Generation(generation), through, counters } = reading;
        let (mut session, sequence) = self.lock_counts().await?;

        let sql = "SELECT counter, mark FROM count_marks WHERE generation = $1 AND counter IN {}";
        let rows = session
            .select_in(sql, Some(generation), counters, |statement, (counter, _)| statement.bind(counter.as_str()))
            .await?;
        let marks: HashMap<String, i64> = rows.iter().map(FromRow::from_row).collect::<Result<_, _>>()?;
        let mark = |counter| marks.get(counter).copied().unwrap_or(0);
        let risen: Vec<_> = counters.iter().filter(|(counter, value)| *value > mark(counter)).collect();
        let differences: Vec<_> =
            risen.iter().map(|(counter, value)| (counter.clone(), value - mark(counter))).collect();
        session.add_counts(&differences, sequence).await?;
        let sql =
            "INSERT INTO count_marks VALUES {} ON CONFLICT (generation, counter) DO UPDATE SET mark = excluded.mark";
        session
            .insert(sql, 3, &risen, |statement, (counter, value)| {
                statement.bind(generation.as_str()).bind(counter.as_str()).bind(value)
            })
            .await?;

        let now = Moment::now().seconds();
        let advance = "INSERT INTO count_generations VALUES ($1, $2, $3) ON CONFLICT (generation)
                       DO UPDATE SET flushed = excluded.flushed, flushed_at = excluded.flushed_at WHERE excluded.flushed > count_generations.flushed";
        // An old Redis dump could bring back a generation whose marks we have deleted, and it would be added again.
        // Recording it as flushed to the largest number makes it look as if it went backwards, so it is dropped.
        let retire =
            "UPDATE count_generations SET flushed = $3 WHERE generation <> $1 AND flushed_at < $2 AND flushed < $3";
        let prune =
            "DELETE FROM count_marks WHERE generation IN (SELECT generation FROM count_generations WHERE flushed = $1)";
        for statement in [
            sqlx::query(advance).bind(generation.as_str()).bind(through).bind(now),
            sqlx::query(retire).bind(generation.as_str()).bind(now - MARK_RETENTION_SECONDS).bind(i64::MAX),
            sqlx::query(prune).bind(i64::MAX),
        ] {
            statement.execute(session.connection()).await?;
        }
        session.finish().await
    }
}

impl Session {
    /// Takes the lock on all counts until the transaction ends.
    pub(super) async fn next_count_sequence(&mut self) -> Result<i64> {
        let sql = "UPDATE count_head SET sequence = sequence + 1 RETURNING sequence";
        Ok(sqlx::query_scalar(sql).fetch_all(self.connection()).await?.pop().unwrap_or_default())
    }

    /// `update` says what becomes of a slot's stored counts.
    pub(super) async fn put_counts(&mut self, update: &str, counts: &[(Slot, Counts)], sequence: i64) -> Result<()> {
        let sql = format!(
            "INSERT INTO counts VALUES {{}} ON CONFLICT (slot) DO UPDATE SET {update}, sequence = excluded.sequence"
        );
        self.insert(&sql, 4, counts, |statement, (slot, counts)| {
            statement.bind(i64::from(*slot)).bind(counts.views).bind(counts.uses).bind(sequence)
        })
        .await
    }

    pub(super) async fn add_counts(&mut self, amounts: &[(String, i64)], sequence: i64) -> Result<()> {
        let mut by_id = HashMap::<&str, Counts>::new();
        for (counter, amount) in amounts {
            match CountKind::split(counter) {
                Some((CountKind::Views, id)) => by_id.entry(id).or_default().views += amount,
                Some((CountKind::Uses, id)) => by_id.entry(id).or_default().uses += amount,
                None => {}
            }
        }
        let ids: Vec<&str> = by_id.keys().copied().collect();
        let rows = self
            .select_in("SELECT slot, id FROM items WHERE id IN {}", None, &ids, |statement, id| statement.bind(*id))
            .await?;
        let slots = rows.iter().map(<(i64, String)>::from_row).collect::<Result<Vec<_>, _>>()?;
        let counts: Vec<_> =
            slots.iter().filter_map(|(slot, id)| Some((*slot as Slot, by_id.remove(id.as_str())?))).collect();
        let update = sums("counts", ["excluded.views", "excluded.uses"]);
        self.put_counts(&update, &counts, sequence).await?;

        // An item may have been counted just before an import removed it.
        let update = format!("UPDATE removed_items SET {} WHERE id = $3", sums("removed_items", ["$1", "$2"]));
        for (id, Counts { views, uses }) in by_id {
            let statement = sqlx::query(AssertSqlSafe(update.as_str())).bind(views).bind(uses).bind(id);
            statement.execute(self.connection()).await?;
        }
        Ok(())
    }
}

/// SQL that adds two amounts to a row's views and uses. Each stops at the largest count that an import accepts.
fn sums(table: &str, [views, uses]: [&str; 2]) -> String {
    let sum = |column: &str, amount: &str| {
        let sum = format!("{table}.{column} + {amount}");
        format!("{column} = CASE WHEN {sum} > {MAX_COUNT} THEN {MAX_COUNT} ELSE {sum} END")
    };
    format!("{}, {}", sum("views", views), sum("uses", uses))
}
