//! Visitors who keep asking for pages while something else happens.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use reqwest::Method;
use tokio::task::JoinSet;

use crate::{Client, Reply, eventually};

/// Bounds traffic that nobody stops.
const MOST_REQUESTS: usize = 2_000_000;

pub struct Traffic {
    /// The number of the next request, and the number past the last.
    progress: Arc<[AtomicUsize; 2]>,
    visitors: JoinSet<Vec<Outcome>>,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub number: usize,
    /// 0 if no answer came.
    pub status: u16,
    /// Whether the origin's page cache had it.
    pub cached: bool,
    pub took: Duration,
}

pub struct Outcomes(pub Vec<Outcome>);

impl Traffic {
    /// Request number `n` is for `target(n)`, at each of `sites` in turn. A count is a POST, the rest are GETs.
    /// Each visitor pauses between its requests.
    pub fn start(
        sites: Vec<Client>,
        visitors: usize,
        pause: Duration,
        target: impl Fn(usize) -> String + Send + Sync + 'static,
    ) -> Self {
        Self::launch(sites, visitors, pause, MOST_REQUESTS, Arc::new(target))
    }

    /// So many requests, with no pause.
    pub async fn burst(
        sites: Vec<Client>,
        visitors: usize,
        requests: usize,
        target: impl Fn(usize) -> String + Send + Sync + 'static,
    ) -> Outcomes {
        Self::launch(sites, visitors, Duration::ZERO, requests, Arc::new(target)).finish().await
    }

    fn launch(
        sites: Vec<Client>,
        visitors: usize,
        pause: Duration,
        requests: usize,
        target: Arc<dyn Fn(usize) -> String + Send + Sync>,
    ) -> Self {
        rlimit::increase_nofile_limit(u64::MAX).unwrap();
        let progress = Arc::new([0, requests].map(AtomicUsize::new));
        let visitor = |_| {
            let (sites, target, progress) = (sites.clone(), target.clone(), progress.clone());
            async move {
                let ([next, end], mut outcomes) = (&*progress, Vec::new());
                while let Some(number) = Some(next.fetch_add(1, Relaxed)).filter(|number| *number < end.load(Relaxed)) {
                    outcomes.push(visit(&sites[number % sites.len()], &target(number), number).await);
                    if !pause.is_zero() {
                        tokio::time::sleep(pause).await;
                    }
                }
                outcomes
            }
        };
        Self { visitors: (0..visitors).map(visitor).collect(), progress }
    }

    /// Waits until so many more requests have been made.
    pub async fn more(&self, requests: usize) {
        let goal = self.progress[0].load(Relaxed) + requests;
        eventually("more requests are made", async || self.progress[0].load(Relaxed) >= goal).await;
    }

    pub async fn stop(self) -> Outcomes {
        self.progress[1].store(0, Relaxed);
        self.finish().await
    }

    async fn finish(self) -> Outcomes {
        Outcomes(self.visitors.join_all().await.concat())
    }
}

async fn visit(site: &Client, target: &str, number: usize) -> Outcome {
    let method = if target.starts_with("/api/count/") { Method::POST } else { Method::GET };
    let started = Instant::now();
    let reply = Reply::to(site.request(method, target)).await.ok();
    Outcome {
        number,
        status: reply.as_ref().map_or(0, |reply| reply.status),
        cached: reply.is_some_and(|reply| reply.header("cache-status").ends_with("hit")),
        took: started.elapsed(),
    }
}

impl Outcomes {
    pub fn count(&self, status: u16) -> usize {
        self.0.iter().filter(|outcome| outcome.status == status).count()
    }

    #[track_caller]
    pub fn assert_all(&self, status: u16) {
        let other = self.0.iter().find(|outcome| outcome.status != status);
        let (right, all) = (self.count(status), self.0.len());
        assert!(all > 0 && other.is_none(), "{right} of {all} requests got {status}; another: {other:?}");
    }

    /// The time within which this share of the requests ended: 1.0 for the slowest.
    pub fn latency(&self, share: f64) -> Duration {
        let mut times: Vec<_> = self.0.iter().map(|outcome| outcome.took).collect();
        times.sort_unstable();
        times[((times.len() - 1) as f64 * share) as usize]
    }
}
