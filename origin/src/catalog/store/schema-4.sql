-- The kind of each facet, by which the items' `value_ids` were made. A facet that is not here is a list.
CREATE TABLE facet_kinds (
    facet TEXT PRIMARY KEY,
    kind TEXT NOT NULL
);

-- Listing records, as JSON. They are read with the values, and written all at once.
CREATE TABLE landings (
    position BIGINT PRIMARY KEY,
    record TEXT NOT NULL
);
