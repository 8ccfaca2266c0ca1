//! Rates, kept as one number each: the time at which an allowance is whole again (the generic cell rate algorithm).

use std::collections::BTreeMap;

use crate::gate::Millis;

/// Of each of a [`Recent`]'s two generations. Together they take about 2 MB when full.
const GENERATION: usize = 32 * 1024;

#[derive(Debug, Clone, Copy)]
pub(super) struct Rate {
    pub per_second: f64,
    /// How many may come at once.
    pub burst: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bucket {
    whole_at_micros: u64,
}

impl Rate {
    /// What one request costs and how much may be owed, in microseconds. `None` for a rate of zero.
    fn terms(self) -> Option<(u64, u64)> {
        let cost = (1e6 / self.per_second).round();
        (self.per_second > 0.0).then_some((cost as u64, (cost * self.burst.max(1.0)) as u64))
    }
}

impl Bucket {
    /// Whether one more request is within `rate`. If so, it is counted.
    pub fn take(&mut self, rate: Rate, now: Millis) -> bool {
        let Some((cost, most)) = rate.terms() else { return false };
        let owed = self.whole_at_micros.saturating_sub(now * 1000).saturating_add(cost);
        // More than a minute past the limit cannot have been spent: the clock was set back.
        let owed = if owed > most.saturating_add(cost).saturating_add(60_000_000) { cost } else { owed };
        if owed <= most {
            self.whole_at_micros = (now * 1000).saturating_add(owed);
        }
        owed <= most
    }
}

/// A value for each of the keys that were used last. A key in use is never forgotten, however many others come.
#[derive(Debug, Default)]
pub(super) struct Recent<V> {
    newer: BTreeMap<u64, V>,
    older: BTreeMap<u64, V>,
}

impl<V: Default> Recent<V> {
    pub fn get(&self, key: u64) -> Option<&V> {
        self.newer.get(&key).or_else(|| self.older.get(&key))
    }

    pub fn entry(&mut self, key: u64) -> &mut V {
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(bucket: &mut Bucket, per_second: f64, now: Millis) -> usize {
        (0..100).filter(|_| bucket.take(Rate { per_second, burst: per_second }, now)).count()
    }

    #[test]
    fn a_bucket_refills_at_its_rate_and_no_further_than_its_burst() {
        let mut bucket = Bucket::default();
        assert_eq!([1000, 1199, 1200, 1800, 9000].map(|now| taken(&mut bucket, 5.0, now)), [5, 0, 1, 3, 5]);
        assert_eq!([0.0, 0.5, 3.0, 7.0].map(|rate| taken(&mut Bucket::default(), rate, 1000)), [0, 1, 3, 7]);
    }

    #[test]
    fn a_clock_that_is_set_back_does_not_shut_the_bucket() {
        let mut bucket = Bucket::default();
        assert_eq!([3_600_000, 0].map(|now| taken(&mut bucket, 5.0, now)), [5, 5]);
    }

    #[test]
    fn endless_keys_take_bounded_room_and_do_not_push_out_one_in_use() {
        let mut recent = Recent::<u64>::default();
        for key in 1..=200_000 {
            *recent.entry(key) = 1;
            *recent.entry(0) += u64::from(key % 1000 == 0);
        }
        assert_eq!((recent.get(0), recent.get(1)), (Some(&200), None));
        assert!(recent.newer.len() + recent.older.len() <= 2 * GENERATION);
    }
}
