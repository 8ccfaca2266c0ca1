//! Counts that go straight to the database: all that arrive during one commit share the next.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use crate::backends::{Cause, Unavailable};
use crate::catalog::store::Store;

const QUEUE: usize = 8192;
/// A count's deadline, from the request's arrival. Counts bypass the breaker: failing writes must not stop reads.
const DEADLINE: Duration = Duration::from_millis(1300);

/// Dropping the sender says that the commit failed.
type PendingCount = (String, oneshot::Sender<()>);

pub(super) struct Direct(mpsc::Sender<PendingCount>);

impl Direct {
    pub fn start(store: Arc<Store>) -> Self {
        let (sender, queue) = mpsc::channel(QUEUE);
        tokio::spawn(commit_groups(store, queue));
        Self(sender)
    }

    pub async fn add(&self, counter: String, arrived: Instant) -> Result<(), Unavailable> {
        let unavailable = |cause| Unavailable { backend: "database", cause };
        let (acknowledge, committed) = oneshot::channel();
        self.0.try_send((counter, acknowledge)).map_err(|_| unavailable(Cause::Busy))?;
        timeout_at(arrived + DEADLINE, committed)
            .await
            .map_err(|_| unavailable(Cause::Timeout))?
            .map_err(|_| unavailable(Cause::Error))
    }
}

async fn commit_groups(store: Arc<Store>, mut queue: mpsc::Receiver<PendingCount>) {
    let (mut group, mut failing) = (Vec::new(), false);
    while queue.recv_many(&mut group, QUEUE).await > 0 {
        let (amounts, waiting): (Vec<_>, Vec<_>) =
            group.drain(..).map(|(counter, waiting)| ((counter, 1), waiting)).unzip();
        match timeout(DEADLINE, store.add_counts(&amounts)).await.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(()) => {
                failing = false;
                waiting.into_iter().for_each(|acknowledge| acknowledge.send(()).unwrap_or_default());
            }
            Err(error) if !std::mem::replace(&mut failing, true) => {
                tracing::error!("counts are refused, because the database did not take them: {error:#}")
            }
            Err(_) => {}
        }
    }
}
