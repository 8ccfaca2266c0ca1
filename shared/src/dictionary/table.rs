//! Byte strings by number, read in place: opening a table costs nothing.

use std::ops::Range;

use bytes::Bytes;

use super::source::Part;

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

    pub fn get(&self, index: usize) -> Option<&[u8]> {
        self.0.get(locate(index, |range| self.0.get(range))?)
    }

    /// Reads one entry of the table in `part`, and no other.
    pub fn read_entry(part: &Part, index: usize) -> Option<Bytes> {
        let read = |range| Some(part.get(range)?.read());
        read(locate(index, read)?)
    }
}

fn locate<B: AsRef<[u8]>>(index: usize, read: impl Fn(Range<usize>) -> Option<B>) -> Option<Range<usize>> {
    let number = |position: usize| {
        let start = position.checked_mul(4)?;
        Some(u32::from_le_bytes(*read(start..start.checked_add(4)?)?.as_ref().first_chunk()?) as usize)
    };
    let count = number(0).filter(|&count| index < count)?;
    let entries = count.checked_add(1)?.checked_mul(4)?;
    let start = if index == 0 { 0 } else { number(index)? };
    Some(entries.checked_add(start)?..entries.checked_add(number(index + 1)?)?)
}
