-- One row. Every writer locks it first, so revisions become visible in order.
CREATE TABLE head (
    site BIGINT NOT NULL,
    epoch BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    values_stamp BIGINT NOT NULL,
    imported_at BIGINT NOT NULL
);

-- The change log. What a revision changed is in the rows that carry its number.
CREATE TABLE changes (
    revision BIGINT PRIMARY KEY,
    stamp BIGINT NOT NULL,
    committed_at BIGINT NOT NULL
);

-- A deleted item leaves its row with no id, until a new item takes the slot.
CREATE TABLE items (
    slot BIGINT PRIMARY KEY,
    id TEXT UNIQUE,
    record TEXT NOT NULL,
    value_ids TEXT NOT NULL,
    revision BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    changed_at BIGINT NOT NULL
);
CREATE INDEX items_by_revision ON items (revision, slot);

CREATE TABLE facet_values (
    id BIGINT PRIMARY KEY,
    record TEXT NOT NULL
);

-- When each value's listing last changed, for the sitemap.
CREATE TABLE listing_changes (
    value_id BIGINT PRIMARY KEY,
    changed_at BIGINT NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX listing_changes_by_revision ON listing_changes (revision);

-- One row, and the lock of whoever writes counts. A flush is not a revision.
CREATE TABLE count_head (
    sequence BIGINT NOT NULL
);

CREATE TABLE counts (
    slot BIGINT PRIMARY KEY,
    views BIGINT NOT NULL,
    uses BIGINT NOT NULL,
    sequence BIGINT NOT NULL
);
CREATE INDEX counts_by_sequence ON counts (sequence);

-- How far each generation of Redis counters has been written back.
CREATE TABLE count_generations (
    generation TEXT PRIMARY KEY,
    flushed BIGINT NOT NULL,
    flushed_at BIGINT NOT NULL
);

CREATE TABLE count_marks (
    generation TEXT NOT NULL,
    counter TEXT NOT NULL,
    mark BIGINT NOT NULL,
    PRIMARY KEY (generation, counter)
);

CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    note TEXT NOT NULL
);
