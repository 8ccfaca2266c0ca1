//! The three numbers that place a catalog in its history. `docs/architecture.md` compares them.

use serde::{Deserialize, Serialize};

/// Counts the changes to a database. After a restore the same numbers come again, for other changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub i64);

/// The random id of one change. Unlike a revision, it never comes again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(pub i64);

/// A random number that is drawn again when an origin sees that the database was restored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(pub i64);

impl Revision {
    /// Before the empty database, whose revision is 0.
    pub const NONE: Self = Self(-1);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Stamp {
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl From<Stamp> for i128 {
    fn from(stamp: Stamp) -> Self {
        stamp.0.into()
    }
}

/// Eight hex digits, for the names of cache keys and indices.
impl std::fmt::Display for Epoch {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:08x}", self.0 as u32)
    }
}
