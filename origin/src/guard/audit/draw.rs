//! A fair draw of the URLs of a log, in bounded memory.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

/// Keeps the URLs with the lowest hashes, so the draw is from the whole log, and the same on every run.
pub(super) struct Draw<T, const SIZE: usize> {
    by_hash: BTreeMap<u64, T>,
    /// No URL with a higher hash can be drawn any more.
    highest: u64,
}

impl<T, const SIZE: usize> Default for Draw<T, SIZE> {
    fn default() -> Self {
        Self { by_hash: BTreeMap::new(), highest: u64::MAX }
    }
}

impl<T, const SIZE: usize> Draw<T, SIZE> {
    /// What is kept for `url`, if it is in the draw so far.
    pub fn offer(&mut self, url: &str, make: impl FnOnce() -> T) -> Option<&mut T> {
        let hash = Some(xxh3_64(url.as_bytes())).filter(|hash| *hash <= self.highest)?;
        if self.by_hash.len() < SIZE {
            return Some(self.by_hash.entry(hash).or_insert_with(make));
        }
        self.by_hash.entry(hash).or_insert_with(make);
        if self.by_hash.len() > SIZE {
            self.highest = self.by_hash.pop_last()?.0 - 1;
        }
        self.by_hash.get_mut(&hash)
    }

    pub fn into_vec(self) -> Vec<T> {
        self.by_hash.into_values().collect()
    }
}
