//! One facet's values for each slot. Counting from here takes time by the result, not by the facet's size.

use std::sync::Arc;

use facetgate_shared::route::ValueId;

use super::column::CHUNK;
use crate::model::Slot;

/// Values copied at once, and between two rounds of counting.
const WIDTH: usize = 8;
const GATHERED: usize = 256;

#[derive(Clone, Default)]
pub struct Forward(Vec<Arc<Chunk>>);

#[derive(Clone)]
struct Chunk {
    /// Row `n` is `values[bounds[n]..bounds[n + 1]]`.
    bounds: [u32; CHUNK + 1],
    values: Vec<ValueId>,
}

impl Chunk {
    fn range(&self, slot: Slot) -> std::ops::Range<usize> {
        let row = slot as usize % CHUNK;
        self.bounds[row] as usize..self.bounds[row + 1] as usize
    }
}

impl Forward {
    pub fn get(&self, slot: Slot) -> &[ValueId] {
        self.0.get(slot as usize / CHUNK).map_or(&[], |chunk| &chunk.values[chunk.range(slot)])
    }

    /// Adds one to `counts[value]` for each value of each of `slots`, which are sorted.
    ///
    /// Rows differ in length, so a loop over each would mispredict once an item. Instead every row is
    /// copied at one fixed width, each over the surplus of the last, and the copies are counted in one loop.
    pub fn count(&self, mut slots: &[Slot], counts: &mut [u32]) {
        let mut gathered = [0; GATHERED + WIDTH];
        let mut tally = |values: &[ValueId]| values.iter().for_each(|&value| counts[value as usize] += 1);
        let mut filled = 0;
        while let Some(chunk) = slots.first().and_then(|&first| self.0.get(first as usize / CHUNK)) {
            let (number, mut done) = (slots[0] as usize / CHUNK, 0);
            for &slot in slots.iter().take_while(|&&slot| slot as usize / CHUNK == number) {
                done += 1;
                let range = chunk.range(slot);
                match chunk.values.get(range.start..range.start + WIDTH).filter(|_| range.len() <= WIDTH) {
                    Some(row) => {
                        gathered[filled..filled + WIDTH].copy_from_slice(row);
                        filled += range.len();
                    }
                    None => tally(&chunk.values[range]),
                }
                if filled >= GATHERED {
                    tally(&gathered[..std::mem::take(&mut filled)]);
                }
            }
            slots = &slots[done..];
        }
        tally(&gathered[..filled]);
    }

    pub(super) fn set(&mut self, slot: Slot, values: &[ValueId]) {
        if self.get(slot) == values {
            return;
        }
        let chunks = self.0.len().max(slot as usize / CHUNK + 1);
        self.0.resize_with(chunks, || Arc::new(Chunk { bounds: [0; CHUNK + 1], values: Vec::new() }));
        let chunk = Arc::make_mut(&mut self.0[slot as usize / CHUNK]);
        let range = chunk.range(slot);
        let growth = values.len() as i32 - range.len() as i32;
        chunk.values.splice(range, values.iter().copied());
        for bound in &mut chunk.bounds[slot as usize % CHUNK + 1..] {
            *bound = bound.wrapping_add_signed(growth);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn counts_equal_a_loop_over_rows_of_any_length() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        let (mut forward, mut rows) = (Forward::default(), vec![Vec::new(); 4 * CHUNK]);
        for _ in 0..6000 {
            let slot = random.random_range(0..3 * CHUNK);
            rows[slot] = (0..random.random_range(0..2 * WIDTH)).map(|_| random.random_range(0..50)).collect();
            forward.set(slot as Slot, &rows[slot]);
        }
        for share in [0.0, 0.01, 0.5, 1.0] {
            let slots: Vec<Slot> = (0..rows.len() as Slot).filter(|_| random.random_bool(share)).collect();
            let (mut counted, mut expected) = ([0; 50], [0; 50]);
            forward.count(&slots, &mut counted);
            slots.iter().flat_map(|&slot| &rows[slot as usize]).for_each(|&value| expected[value as usize] += 1);
            assert_eq!(counted, expected);
        }
    }
}
