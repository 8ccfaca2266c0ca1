//! A 64-bit hash for names and versions that outlive a process or travel between instances.
//!
//! `std::hash::Hash` may change with the compiler or the platform, so the bytes that go in are spelled out here.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Each part is hashed with the digest so far as its seed. XXH3's streaming state is slow to set up for a few words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.0))
    }

    pub fn number(self, number: impl Into<i128>) -> Self {
        self.bytes(&(number.into() as u64).to_le_bytes())
    }

    /// Ended by a byte that no text has.
    pub fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).bytes(&[0xff])
    }

    pub fn texts(self, texts: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>) -> Self {
        let texts = texts.into_iter();
        let counted = self.number(texts.len() as u64);
        texts.fold(counted, |digest, text| digest.text(text.as_ref()))
    }

    pub fn with(self, other: Self) -> Self {
        self.number(other.0)
    }

    pub fn to_u64(self) -> u64 {
        self.0
    }
}

/// Sixteen hex digits.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
