//! Shedding under overload: text searches first, then other usable pages, and indexable pages last.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

use crate::backends::metrics::Metrics;
use crate::search::Class;

/// By class: the pages under way, of any class, past which it is turned away.
const IN_FLIGHT: [usize; 3] = [2048, 4096, 16_384];
/// By class: how long a ready task may wait for a thread, in milliseconds. Cheap pages never wait for
/// anything else, so this is the only place where too many of them show.
const LAG_MILLIS: [u32; 3] = [100, 300, u32::MAX];
const TICK: Duration = Duration::from_millis(25);
/// Lag counts only when this many ticks in a row were late: one late tick is a hiccup, not a queue.
const TICKS: usize = 4;
/// Requests in one tick below which lag comes from something else on the machine, and shedding would not help.
const BUSY_TICK: usize = 100;

pub struct Admission {
    in_flight: AtomicUsize,
    arrivals: AtomicUsize,
    lag_millis: AtomicU32,
    shed: [Counter; 3],
}

pub(super) struct Admitted<'a>(&'a Admission);

impl Drop for Admitted<'_> {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, Relaxed);
    }
}

impl Admission {
    pub(super) fn new(metrics: &Metrics) -> Self {
        let shed = Class::ALL.map(|class| metrics.shed.get_or_create_owned(&[("class", class.name())]));
        Self { in_flight: 0.into(), arrivals: 0.into(), lag_millis: 0.into(), shed }
    }

    pub(super) fn admit(&self, class: Class) -> Option<Admitted<'_>> {
        self.arrivals.fetch_add(1, Relaxed);
        let (ahead, admitted) = (self.in_flight.fetch_add(1, Relaxed), Admitted(self));
        if ahead < IN_FLIGHT[class as usize] && self.lag_millis.load(Relaxed) <= LAG_MILLIS[class as usize] {
            return Some(admitted);
        }
        self.note_shed(class);
        None
    }

    pub(super) fn note_shed(&self, class: Class) {
        self.shed[class as usize].inc();
    }

    /// Measures, for ever, how late the runtime wakes a sleeping task.
    pub async fn watch(&self) {
        let mut lags = [0; TICKS];
        for tick in (0..TICKS).cycle() {
            let due = Instant::now() + TICK;
            tokio::time::sleep_until(due).await;
            let busy = self.arrivals.swap(0, Relaxed) >= BUSY_TICK;
            lags[tick] = if busy { due.elapsed().as_millis() as u32 } else { 0 };
            self.lag_millis.store(lags.into_iter().min().unwrap_or(0), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(admission: &Admission) -> Vec<Class> {
        Class::ALL.into_iter().filter(|&class| admission.admit(class).is_some()).collect()
    }

    #[test]
    fn as_pages_pile_up_searches_go_first_and_indexable_pages_last() {
        let admission = Admission::new(&Metrics::default());
        let mut waiting = Vec::new();
        for (limit, left) in IN_FLIGHT.into_iter().zip(1..) {
            assert_eq!(admitted(&admission), Class::ALL[left - 1..]);
            waiting.resize_with(limit, || admission.admit(Class::Indexable).unwrap());
            assert_eq!(admitted(&admission), Class::ALL[left..]);
        }
        waiting.clear();
        assert_eq!(admitted(&admission), Class::ALL);
    }

    #[test]
    fn a_lagging_runtime_never_sheds_an_indexable_page() {
        let admission = Admission::new(&Metrics::default());
        admission.lag_millis.store(150, Relaxed);
        assert_eq!(admitted(&admission), [Class::Usable, Class::Indexable]);
        admission.lag_millis.store(5000, Relaxed);
        assert_eq!(admitted(&admission), [Class::Indexable]);
    }
}
