//! The deadline, concurrency bound and circuit breaker around every call that a request waits for.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::backends::metrics::Metrics;

/// Failures in a row that open the breaker.
const FAILURES_TO_OPEN: u32 = 3;
/// The pause between probes of a backend that has failed.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{backend} is unavailable ({})", cause.name())]
pub struct Unavailable {
    pub backend: &'static str,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The call failed.
    Error,
    /// The call ran past its deadline.
    Timeout,
    /// Not called: the breaker is open.
    Open,
    /// Not called: too many calls are running.
    Busy,
}

impl Cause {
    const ALL: [Self; 4] = [Self::Error, Self::Timeout, Self::Open, Self::Busy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Timeout => "timeout",
            Self::Open => "open",
            Self::Busy => "busy",
        }
    }
}

pub struct Backend {
    name: &'static str,
    permits: Semaphore,
    /// How many calls in a row have failed.
    failures: Mutex<u32>,
    metrics: Arc<Metrics>,
    seconds: Histogram,
    waiting: Gauge,
    open: Gauge,
}

/// Counts a call as waiting until it ends or is cancelled.
struct Waiting<'a>(&'a Gauge);

impl<'a> Waiting<'a> {
    fn begin(gauge: &'a Gauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Backend {
    pub fn new(name: &'static str, concurrency: usize, metrics: &Arc<Metrics>) -> Self {
        for cause in Cause::ALL {
            drop(metrics.backend_errors.get_or_create(&[("backend", name), ("kind", cause.name())]));
        }
        Self {
            name,
            permits: Semaphore::new(concurrency),
            failures: Mutex::default(),
            metrics: metrics.clone(),
            seconds: metrics.backend_seconds.get_or_create_owned(&[("backend", name)]),
            waiting: metrics.backend_waiting.get_or_create_owned(&[("backend", name)]),
            open: metrics.breaker_open.get_or_create_owned(&[("backend", name)]),
        }
    }

    /// Runs `call`, unless the breaker is open. `limit` covers the wait for a turn too.
    pub async fn call<T>(
        &self,
        limit: Duration,
        call: impl Future<Output = anyhow::Result<T>>,
    ) -> Result<T, Unavailable> {
        let arrived = Instant::now();
        if self.is_open() {
            return Err(self.unavailable(Cause::Open));
        }
        let _waiting = Waiting::begin(&self.waiting);
        // A call that spent most of its time in the queue would time out, and open the breaker of a healthy backend.
        let Ok(_permit) = timeout_at(arrived + limit / 2, self.permits.acquire()).await else {
            return Err(self.unavailable(Cause::Busy));
        };
        let started = Instant::now();
        let outcome = timeout_at(arrived + limit, call).await;
        self.seconds.observe(started.elapsed().as_secs_f64());
        match outcome {
            Ok(Ok(value)) => {
                self.succeeded();
                Ok(value)
            }
            Ok(Err(error)) => Err(self.failed(Cause::Error, &format!("{error:#}"))),
            Err(_) => Err(self.failed(Cause::Timeout, &format!("no answer in {limit:?}"))),
        }
    }

    /// Runs `probe`, which must have a deadline, after any failure. So no visitor has to try
    /// a backend that is known to be down. Never returns.
    pub async fn watch<F: Future<Output = anyhow::Result<()>>>(&self, probe: impl Fn() -> F) {
        loop {
            tokio::time::sleep(PROBE_INTERVAL).await;
            if *self.failures.lock() == 0 {
                continue;
            }
            match probe().await {
                // A probe asks less than a real call does, so one more failure opens the breaker again.
                Ok(()) => self.set_failures(if self.is_open() { FAILURES_TO_OPEN - 1 } else { 0 }),
                Err(error) => _ = self.failed(Cause::Error, &format!("{error:#}")),
            }
        }
    }

    fn is_open(&self) -> bool {
        *self.failures.lock() >= FAILURES_TO_OPEN
    }

    pub fn succeeded(&self) {
        self.set_failures(0);
    }

    fn set_failures(&self, fewer: u32) {
        let mut failures = self.failures.lock();
        if std::mem::replace(&mut *failures, fewer) >= FAILURES_TO_OPEN {
            self.open.set(0);
            tracing::info!(backend = self.name, "the backend answers again; its breaker is closed");
        }
    }

    pub fn failed(&self, cause: Cause, detail: &str) -> Unavailable {
        let mut failures = self.failures.lock();
        *failures = failures.saturating_add(1);
        if *failures == FAILURES_TO_OPEN {
            self.open.set(1);
            tracing::error!(backend = self.name, "the breaker is open: {detail}");
        } else if *failures < FAILURES_TO_OPEN {
            tracing::warn!(backend = self.name, "a call failed: {detail}");
        }
        self.unavailable(cause)
    }

    fn unavailable(&self, cause: Cause) -> Unavailable {
        self.metrics.backend_errors.get_or_create(&[("backend", self.name), ("kind", cause.name())]).inc();
        Unavailable { backend: self.name, cause }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use super::*;

    const LIMIT: Duration = Duration::from_millis(100);

    #[tokio::test(start_paused = true)]
    async fn a_hanging_backend_is_left_alone_until_a_probe_succeeds() {
        let backend = Backend::new("test", 1, &Arc::default());
        for _ in 0..FAILURES_TO_OPEN {
            assert_eq!(backend.call::<()>(LIMIT, pending()).await.unwrap_err().cause, Cause::Timeout);
        }
        assert_eq!(backend.call(LIMIT, ready(Ok(()))).await.unwrap_err().cause, Cause::Open);

        let a_while = PROBE_INTERVAL * 3 / 2;
        let _ = tokio::time::timeout(a_while, backend.watch(|| ready(Err(anyhow::anyhow!("down"))))).await;
        assert_eq!(backend.call(LIMIT, ready(Ok(()))).await.unwrap_err().cause, Cause::Open);

        let _ = tokio::time::timeout(a_while, backend.watch(|| ready(Ok(())))).await;
        assert_eq!(backend.call(LIMIT, ready(Ok(1))).await, Ok(1));
        assert_eq!(backend.call(LIMIT, ready(Ok(2))).await, Ok(2));
    }

    #[tokio::test(start_paused = true)]
    async fn calls_past_the_bound_are_turned_away_without_opening_the_breaker() {
        let backend = Backend::new("test", 1, &Arc::default());
        let slow = || {
            backend.call(LIMIT, async {
                tokio::time::sleep(LIMIT * 3 / 4).await;
                Ok(())
            })
        };
        let outcomes = futures_util::future::join_all((0..10).map(|_| slow())).await;
        assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
        assert_eq!(slow().await, Ok(()));
    }
}
