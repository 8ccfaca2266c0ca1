//! Whose URL rules count during a rolling restart.
//!
//! Two instances with different rules would redirect to each other's spelling for ever, and each would
//! answer 404 for pages that the other links to. So the rules of the instance that started last hold a
//! lease, and the others serve what they can understand and answer 503 for the rest.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{sleep, timeout};

use super::{Follower, POLL_INTERVAL};

pub(super) const LEASE: &str = "url-rules";
const LENGTH: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(3);

impl Follower {
    /// Makes our rules the ones that count, and gives other instances the time to notice.
    pub async fn assert_rules(&self) -> Result<()> {
        if !self.store.claim_lease(LEASE, &self.rules_holder, LENGTH).await? {
            self.store.seize_lease(LEASE, &self.rules_holder, LENGTH).await?;
            sleep(POLL_INTERVAL * 3).await;
        }
        Ok(())
    }

    /// Renews the lease for ever, and takes it back if the newer instances are gone.
    pub async fn keep_rules(&self, mut asserted: bool) {
        loop {
            sleep(RENEWAL).await;
            // The follower's own polls report a database that fails.
            if asserted {
                let _ = timeout(LENGTH, self.store.claim_lease(LEASE, &self.rules_holder, LENGTH)).await;
            } else {
                asserted = matches!(timeout(LENGTH, self.assert_rules()).await, Ok(Ok(())));
            }
        }
    }
}
