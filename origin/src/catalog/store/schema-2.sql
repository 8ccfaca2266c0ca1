-- Which keys an editor set, as JSON; empty for none. Schema 1 kept no such record, so its merchandised
-- items get NULL, and their merchandising then counts as an editor's.
ALTER TABLE items ADD COLUMN edits TEXT DEFAULT '';
UPDATE items SET edits = NULL WHERE record LIKE '%"boost"%' OR record LIKE '%"withdrawn"%';

-- Items that an import removed, kept so that they can come back whole.
CREATE TABLE removed_items (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    edits TEXT NOT NULL,
    views BIGINT NOT NULL,
    uses BIGINT NOT NULL,
    removed_at BIGINT NOT NULL,
    unlisted BIGINT NOT NULL
);
CREATE INDEX removed_items_by_time ON removed_items (removed_at);

-- Where this database has been opened, which tells it from a copy.
CREATE TABLE locations (
    address TEXT PRIMARY KEY,
    instance TEXT NOT NULL
);
-- The number that it had before it was found to be a copy, until that site's counts in Redis have been read.
ALTER TABLE head ADD COLUMN former_site BIGINT;

-- The batches of deferred counts that have been added, so that none is added twice.
CREATE TABLE added_batches (
    batch TEXT PRIMARY KEY,
    added_at BIGINT NOT NULL
);
