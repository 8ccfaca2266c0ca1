//! Byte strings by number, read in place: opening a table costs nothing.

use bytes::Bytes;

/// A count, each entry's end offset, then the entries; numbers are little-endian `u32`.
#[derive(Debug, Clone)]
pub(super) struct Table(pub Bytes);

impl Table {
    pub fn build<T: AsRef<[u8]>>(entries: &[T]) -> Self {
        let mut bytes = (entries.len() as u32).to_le_bytes().to_vec();
        let mut end = 0;
        for entry in entries {
            end += entry.as_ref().len() as u32;
            bytes.extend(end.to_le_bytes());
        }
        entries.iter().for_each(|entry| bytes.extend(entry.as_ref()));
        Self(bytes.into())
    }

    pub fn len(&self) -> usize {
        self.number(0).unwrap_or(0)
    }

    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let count = self.len();
        if index >= count {
            return None;
        }
        let start = if index == 0 { 0 } else { self.number(index)? };
        self.0.get(count.checked_add(1)?.checked_mul(4)?..)?.get(start..self.number(index + 1)?)
    }

    fn number(&self, position: usize) -> Option<usize> {
        let bytes = self.0.get(position.checked_mul(4)?..)?.first_chunk()?;
        Some(u32::from_le_bytes(*bytes) as usize)
    }
}
