//! One facet's values for each slot. Counting with it takes time by the number of hits, not of values.
//!
//! In a large catalog nearly every item that is counted misses the processor's cache. So most rows are
//! also kept in four bytes at a known place, and rows are fetched in batches, which lets the misses overlap.

use std::ops::Range;
use std::sync::Arc;

use facetgate_shared::route::ValueId;

use super::column::{CHUNK, Column};
use crate::catalog::model::Slot;

/// A value's number within its facet, which keeps a facet's counts together.
type Code = u32;
/// A row of up to two codes.
type Short = [u16; 2];

/// Pads a short row.
const NONE: u16 = 0;
/// Stands for a row that does not fit.
const LONG: u16 = 1;
const FIRST_CODE: usize = 2;

/// Rows fetched before any is counted.
const BATCH: usize = 128;
/// Codes of a long row that are copied at once.
const WIDTH: usize = 8;

#[derive(Clone, Default)]
pub struct Forward {
    chunks: Vec<Arc<Chunk>>,
    /// By value. A code stays when its value is deleted, with a count of zero.
    codes: Column<Code>,
    /// By code, from [`FIRST_CODE`] on.
    values: Arc<Vec<ValueId>>,
    totals: Arc<Counted>,
    long_rows: usize,
}

#[derive(Clone)]
struct Chunk {
    short: [Short; CHUNK],
    /// Row `n` is `codes[bounds[n]..bounds[n + 1]]`.
    bounds: [u32; CHUNK + 1],
    codes: Vec<Code>,
}

impl Chunk {
    fn range(&self, slot: Slot) -> Range<usize> {
        let row = slot as usize % CHUNK;
        self.bounds[row] as usize..self.bounds[row + 1] as usize
    }
}

impl Forward {
    pub fn get(&self, slot: Slot) -> impl ExactSizeIterator<Item = ValueId> {
        let row = self.chunk(slot).map_or(&[][..], |chunk| &chunk.codes[chunk.range(slot)]);
        row.iter().map(|&code| self.values[code as usize - FIRST_CODE])
    }

    fn chunk(&self, slot: Slot) -> Option<&Chunk> {
        self.chunks.get(slot as usize / CHUNK).map(Arc::as_ref)
    }

    /// How many values have items.
    pub(super) fn values_in_use(&self) -> u64 {
        self.totals.0.iter().skip(FIRST_CODE).filter(|&&count| count > 0).count() as u64
    }

    pub fn counter(&self) -> Counter<'_> {
        self.resume(&Counted::default())
    }

    /// Starts from the counts over the whole catalog.
    pub fn totals(&self) -> Counter<'_> {
        self.resume(&self.totals)
    }

    /// `counted` may come from another snapshot, with more or fewer codes. Those codes count zero for its items.
    pub(super) fn resume(&self, counted: &Counted) -> Counter<'_> {
        let mut counts = Vec::with_capacity(FIRST_CODE + self.values.len());
        counts.extend_from_slice(&counted.0);
        counts.resize(FIRST_CODE + self.values.len(), 0);
        Counter { forward: self, counts }
    }

    /// Calls `count` with the codes of `slots`, in any order, and with any number of [`NONE`] and [`LONG`].
    fn walk(&self, slots: &[Slot], mut count: impl FnMut(Code)) {
        if self.long_rows * 2 > self.chunks.len() * CHUNK {
            return slots.chunks(BATCH).for_each(|batch| self.walk_long(batch, &mut count));
        }
        let (mut rows, mut long) = ([[NONE; 2]; BATCH], [0; BATCH]);
        for batch in slots.chunks(BATCH) {
            let rows = &mut rows[..batch.len()];
            for (row, &slot) in rows.iter_mut().zip(batch) {
                *row = self.chunk(slot).map_or([NONE; 2], |chunk| chunk.short[slot as usize % CHUNK]);
            }
            rows.as_flattened().iter().for_each(|&code| count(code.into()));
            if self.long_rows > 0 {
                let mut found = 0;
                for (row, &slot) in rows.iter().zip(batch) {
                    long[found] = slot;
                    found += usize::from(row[0] == LONG);
                }
                self.walk_long(&long[..found], &mut count);
            }
        }
    }

    /// Rows differ in length, so a loop over each would mispredict once an item. Instead every row is
    /// copied at one fixed width, each over the surplus of the last, and the copies are counted in one loop.
    fn walk_long(&self, batch: &[Slot], mut count: impl FnMut(Code)) {
        if batch.is_empty() {
            return;
        }
        let mut rows = [(&[][..], 0); BATCH];
        for (row, &slot) in rows.iter_mut().zip(batch) {
            if let Some(chunk) = self.chunk(slot) {
                let range = chunk.range(slot);
                *row = (&chunk.codes[range.start..], range.len());
            }
        }
        let (mut copies, mut filled) = ([0; BATCH * WIDTH], 0);
        for &(codes, length) in &rows[..batch.len()] {
            match codes.first_chunk::<WIDTH>().filter(|_| length <= WIDTH) {
                Some(codes) => {
                    copies[filled..filled + WIDTH].copy_from_slice(codes);
                    filled += length;
                }
                None => codes[..length].iter().for_each(|&code| count(code)),
            }
        }
        copies[..filled].iter().for_each(|&code| count(code));
    }

    pub(super) fn set(&mut self, slot: Slot, values: &[ValueId]) {
        let blank = || Arc::new(Chunk { short: [[NONE; 2]; CHUNK], bounds: [0; CHUNK + 1], codes: Vec::new() });
        self.chunks.resize_with(self.chunks.len().max(slot as usize / CHUNK + 1), blank);
        values.iter().for_each(|&value| self.give_code(value));

        let (chunk, row) = (Arc::make_mut(&mut self.chunks[slot as usize / CHUNK]), slot as usize % CHUNK);
        let range = chunk.range(slot);
        let growth = values.len() as i32 - range.len() as i32;
        let Counted(totals) = Arc::make_mut(&mut self.totals);
        totals.resize(FIRST_CODE + self.values.len(), 0);
        let codes = values.iter().map(|&value| self.codes[value]);
        codes.clone().for_each(|code| totals[code as usize] += 1);
        chunk.codes.splice(range, codes).for_each(|code| totals[code as usize] -= 1);
        for bound in &mut chunk.bounds[row + 1..] {
            *bound = bound.wrapping_add_signed(growth);
        }

        let short = shortened(&chunk.codes[chunk.range(slot)]).unwrap_or([LONG, NONE]);
        self.long_rows += usize::from(short[0] == LONG);
        self.long_rows -= usize::from(std::mem::replace(&mut chunk.short[row], short)[0] == LONG);
    }

    fn code(&self, value: ValueId) -> Option<Code> {
        self.codes.get(value).copied().filter(|&code| code != Code::from(NONE))
    }

    fn give_code(&mut self, value: ValueId) {
        if self.code(value).is_none() {
            *self.codes.get_mut(value) = (FIRST_CODE + self.values.len()) as Code;
            Arc::make_mut(&mut self.values).push(value);
        }
    }
}

fn shortened(codes: &[Code]) -> Option<Short> {
    let mut short = [NONE; 2];
    for (position, &code) in codes.iter().enumerate() {
        *short.get_mut(position)? = code.try_into().ok()?;
    }
    Some(short)
}

/// Counts by code. Those before [`FIRST_CODE`] mean nothing.
#[derive(Clone, Default)]
pub(super) struct Counted(Vec<u32>);

/// How many of some items have each of one facet's values.
pub struct Counter<'a> {
    forward: &'a Forward,
    counts: Vec<u32>,
}

impl Counter<'_> {
    pub fn add(&mut self, slots: &[Slot]) {
        self.step(slots, 1);
    }

    pub fn subtract(&mut self, slots: &[Slot]) {
        self.step(slots, -1);
    }

    /// Counts one item less for a value that an added item has.
    pub fn take_back(&mut self, value: ValueId) {
        self.forward.code(value).into_iter().for_each(|code| self.counts[code as usize] -= 1);
    }

    fn step(&mut self, slots: &[Slot], by: i32) {
        let counts = &mut self.counts[..];
        self.forward.walk(slots, |code| counts[code as usize] = counts[code as usize].wrapping_add_signed(by));
    }

    pub fn of(&self, value: ValueId) -> u32 {
        self.forward.code(value).map_or(0, |code| self.counts[code as usize])
    }

    /// Offers values that have items, with their counts. `offer` returns the lowest count that it still wants.
    pub fn offer(&self, mut offer: impl FnMut(ValueId, u32) -> u32) {
        const AT_ONCE: usize = 16;
        let mut least = 1;
        for (counts, values) in self.counts[FIRST_CODE..].chunks(AT_ONCE).zip(self.forward.values.chunks(AT_ONCE)) {
            let mut wanted = counts.iter().rev().fold(0_u32, |wanted, &count| wanted << 1 | u32::from(count >= least));
            while wanted != 0 {
                let position = wanted.trailing_zeros() as usize;
                least = offer(values[position], counts[position]);
                wanted &= wanted - 1;
            }
        }
    }

    pub(super) fn finish(self) -> Counted {
        Counted(self.counts)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn counts_equal_a_loop_over_rows_of_any_length() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        // Only short rows; a few long ones; mostly long ones; and more codes than a short row can hold.
        for (longest, values, edits) in [(2, 50, 6000), (3, 50, 6000), (2 * WIDTH, 50, 6000), (2, 500_000, 90_000)] {
            let (mut forward, mut rows) = (Forward::default(), vec![Vec::new(); 4 * CHUNK]);
            for _ in 0..edits {
                let slot = random.random_range(0..3 * CHUNK);
                rows[slot] = (0..random.random_range(0..=longest)).map(|_| random.random_range(0..values)).collect();
                forward.set(slot as Slot, &rows[slot]);
            }
            assert!((0..).zip(&rows).all(|(slot, row)| forward.get(slot).eq(row.iter().copied())));

            for share in [0.0, 0.01, 0.5, 1.0] {
                let slots: Vec<Slot> = (0..rows.len() as Slot).filter(|_| random.random_bool(share)).collect();
                let (kept, taken_back) = slots.split_at(slots.len() * 2 / 3);
                let mut counter = if share == 1.0 { forward.totals() } else { forward.counter() };
                counter.add(if share == 1.0 { &[] } else { &slots });
                counter.subtract(taken_back);

                let (mut counted, mut expected) = (BTreeMap::new(), BTreeMap::new());
                counter.offer(|value, count| counted.insert(value, count).map_or(1, |_| panic!("{value} came twice")));
                kept.iter()
                    .flat_map(|&slot| &rows[slot as usize])
                    .for_each(|&value| *expected.entry(value).or_insert(0) += 1);
                assert_eq!(counted, expected);
                assert!((0..50).all(|value| counter.of(value) == expected.get(&value).copied().unwrap_or(0)));
            }
        }
    }
}
