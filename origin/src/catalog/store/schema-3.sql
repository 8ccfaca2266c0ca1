-- Random keys that the instances of a site share. No export holds them.
CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    secret TEXT NOT NULL
);
