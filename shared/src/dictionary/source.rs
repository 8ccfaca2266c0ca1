//! A file that is read in pieces.
//!
//! The Worker leaves its file in a JavaScript buffer: copying megabytes into new Wasm memory would be most of a cold start.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3Default;

const HASHED_AT_ONCE: usize = 32 * 1024;

/// The bytes of a file, wherever they are.
pub trait ByteSource: Send + Sync + 'static {
    fn size(&self) -> usize;
    /// Fills `target` from `start` on. The file has that many bytes.
    fn copy(&self, start: usize, target: &mut [u8]);
}

impl ByteSource for Vec<u8> {
    fn size(&self) -> usize {
        self.len()
    }

    fn copy(&self, start: usize, target: &mut [u8]) {
        target.copy_from_slice(&self[start..][..target.len()]);
    }
}

/// A stretch of a file, not yet read.
pub(super) struct Part {
    source: Arc<dyn ByteSource>,
    range: Range<usize>,
}

impl Part {
    pub fn whole(source: impl ByteSource) -> Self {
        Self { range: 0..source.size(), source: Arc::new(source) }
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn get(&self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end <= self.len()).then(|| Self {
            source: self.source.clone(),
            range: self.range.start + range.start..self.range.start + range.end,
        })
    }

    pub fn after(&self, bytes: usize) -> Option<Self> {
        self.get(bytes..self.len())
    }

    pub fn read(&self) -> Bytes {
        self.read_up_to(usize::MAX)
    }

    pub fn read_up_to(&self, most: usize) -> Bytes {
        let mut bytes = vec![0; most.min(self.len())];
        self.source.copy(self.range.start, &mut bytes);
        bytes.into()
    }

    pub fn xxh3(&self) -> u64 {
        let (mut hasher, mut buffer) = (Xxh3Default::new(), vec![0; HASHED_AT_ONCE]);
        for start in self.range.clone().step_by(HASHED_AT_ONCE) {
            let piece = &mut buffer[..HASHED_AT_ONCE.min(self.range.end - start)];
            self.source.copy(start, piece);
            hasher.update(piece);
        }
        hasher.digest()
    }
}
