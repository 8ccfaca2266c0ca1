//! What the search server's index holds, as the instance that writes it has recorded on its lease.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::backends::digest::Digest;
use crate::catalog::model::{Revision, Stamp};
use crate::catalog::store::Lease;
use crate::index::snapshot::Snapshot;

/// Short enough that an edit still shows within five seconds when the instance that writes the index dies.
pub const INDEX_LEASE: Duration = Duration::from_secs(3);

/// What the index holds. It lives in the database, so any instance can carry on from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    pub revision: Revision,
    pub stamp: Stamp,
    pub schedule_mark: i64,
    pub count_sequence: i64,
    /// The stamp of the last rebuild or repair. Pages that were made from the index before it are not used again.
    pub repaired: Stamp,
    /// Set when the marker cannot be trusted. It is cleared once a sweep has compared the whole index with the database.
    pub in_doubt: bool,
}

impl Marker {
    /// If no origin held the lease for a while, the database may have been restored since, and its record of the
    /// index cannot be trusted.
    pub(super) fn on(lease: &Lease) -> Option<Self> {
        let marker: Self = serde_json::from_str(&lease.note).ok()?;
        Some(Self { in_doubt: marker.in_doubt || lease.free_for > INDEX_LEASE, ..marker })
    }

    pub fn of(snapshot: &Snapshot) -> Self {
        let head = snapshot.head;
        Self {
            revision: head.revision,
            stamp: head.stamp,
            schedule_mark: snapshot.ranking.schedule_mark(),
            count_sequence: head.count_sequence,
            repaired: Stamp::random(),
            in_doubt: false,
        }
    }

    pub fn add_to(&self, digest: Digest) -> Digest {
        let Self { revision, stamp, schedule_mark, count_sequence, repaired, in_doubt } = *self;
        digest
            .number(revision.0)
            .number(stamp)
            .number(schedule_mark)
            .number(count_sequence)
            .number(repaired)
            .number(in_doubt)
    }

    /// Whether the index has everything in `snapshot` but the latest counts.
    pub fn covers(&self, snapshot: &Snapshot) -> bool {
        self.stamp == snapshot.head.stamp && self.schedule_mark == snapshot.ranking.schedule_mark()
    }

    /// Whether the index is known to answer as `snapshot` would, but for the latest counts.
    pub fn vouches_for(&self, snapshot: &Snapshot) -> bool {
        !self.in_doubt && self.covers(snapshot)
    }
}
