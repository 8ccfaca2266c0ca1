//! The pages most asked for in the last minute, estimated in bounded memory.

use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::site::frequent::{Frequent, top};

/// The window slides by slices.
const SLICE: Duration = Duration::from_secs(10);
const SLICES: u32 = 6;
/// URLs in one slice. Any that has more than this share of its samples is among them.
const CAPACITY: usize = 512;
/// One request in this many is looked at, on average, which keeps the lock off the hot path.
const SAMPLING: u32 = 8;

thread_local! {
    static UNTIL_SAMPLE: Cell<u32> = const { Cell::new(0) };
}

type Slice = (Instant, Frequent<CAPACITY>);

#[derive(Default)]
pub struct Hot(Mutex<VecDeque<Slice>>);

impl Hot {
    pub(super) fn note(&self, url: &str, now: Instant) {
        match UNTIL_SAMPLE.get() {
            0 => {
                UNTIL_SAMPLE.set(rand::random_range(0..2 * SAMPLING - 1));
                self.sample(url, now);
            }
            left => UNTIL_SAMPLE.set(left - 1),
        }
    }

    fn sample(&self, url: &str, now: Instant) {
        let mut slices = self.0.lock();
        if slices.front().is_none_or(|(started, _)| now >= *started + SLICE) {
            slices.truncate(SLICES as usize - 1);
            slices.push_front((now, Frequent::default()));
        }
        slices[0].1.add(url);
    }

    /// URLs with their estimated requests, most first.
    pub fn top(&self, limit: usize, now: Instant) -> Vec<(String, u64)> {
        let mut totals = HashMap::<String, u64>::new();
        for (url, count) in self
            .0
            .lock()
            .iter()
            .filter(|(started, _)| now < *started + SLICE * SLICES)
            .flat_map(|(_, urls)| urls.counts())
        {
            *totals.entry(url.to_string()).or_default() += count * u64::from(SAMPLING);
        }
        top(totals, limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hot_page_stands_out_of_a_flood_and_is_forgotten_after_a_minute() {
        let (hot, start) = (Hot::default(), Instant::now());
        for request in 0..100_000 {
            hot.sample(&if request % 50 == 0 { "/hot".into() } else { format!("/once/{request}") }, start);
        }
        assert_eq!(hot.top(1, start)[0].0, "/hot");
        assert!(hot.0.lock()[0].1.counts().count() <= CAPACITY);
        assert_eq!(hot.top(1, start + SLICE * SLICES), []);
    }
}
