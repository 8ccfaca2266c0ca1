//! The most frequent texts of a stream, in bounded memory.

use std::collections::HashMap;

/// The Misra–Gries summary. Any text that makes up more than one in `CAPACITY` of the stream is among its
/// counts, and a count is short by no more than that share.
#[derive(Default)]
pub struct Frequent<const CAPACITY: usize> {
    counts: HashMap<Box<str>, u64>,
    shortfall: u64,
}

impl<const CAPACITY: usize> Frequent<CAPACITY> {
    /// When the summary is full, a new text costs every other one a count.
    pub fn add(&mut self, text: &str) {
        if let Some(count) = self.counts.get_mut(text) {
            *count += 1;
        } else if self.counts.len() < CAPACITY {
            self.counts.insert(text.into(), 1);
        } else {
            self.shortfall += 1;
            self.counts.retain(|_, count| {
                *count -= 1;
                *count > 0
            });
        }
    }

    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.counts.iter().map(|(text, count)| (&**text, *count))
    }

    /// The most by which any count is too low.
    pub fn shortfall(&self) -> u64 {
        self.shortfall
    }
}

/// The highest `limit` of `counts`, highest first.
pub fn top<T: Ord>(counts: impl IntoIterator<Item = (T, u64)>, limit: usize) -> Vec<(T, u64)> {
    let mut top = Vec::from_iter(counts);
    top.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    top.truncate(limit);
    top
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_count_is_short_by_at_most_the_shortfall(stream in "[aaaab-k]{0,200}") {
            let mut summary = Frequent::<4>::default();
            stream.matches(|_| true).for_each(|letter| summary.add(letter));
            prop_assert!(summary.counts().count() <= 4 && summary.shortfall() <= stream.len() as u64 / 5);
            for letter in stream.matches(|_| true) {
                let counted = summary.counts.get(letter).copied().unwrap_or(0);
                prop_assert!((counted..=counted + summary.shortfall()).contains(&(stream.matches(letter).count() as u64)));
            }
        }
    }
}
