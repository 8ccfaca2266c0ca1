//! A 64-bit hash that instances agree on, for versions and names.

use std::hash::{Hash, Hasher};

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = Chained(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Seeds each write with the hash so far. XXH3's own streaming state is slow to set up for a few words.
struct Chained(u64);

impl Hasher for Chained {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxhash_rust::xxh3::xxh3_64_with_seed(bytes, self.0);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
