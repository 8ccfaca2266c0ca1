-- Counts that arrived while an import held the lock. With SQLite this table is in a file of its own.
CREATE TABLE IF NOT EXISTS deferred_counts (
    batch TEXT PRIMARY KEY,
    amounts TEXT NOT NULL
);
