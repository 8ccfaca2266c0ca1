//! One facet's values for each slot. Counting from here takes time by the result, not by the facet's size.

use std::sync::Arc;

use facetgate_shared::route::ValueId;

use super::column::CHUNK;
use crate::model::Slot;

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

    /// Adds one to `counts[value]` for each value of each of `slots`.
    pub fn count(&self, slots: &[Slot], counts: &mut [u32]) {
        for &slot in slots {
            for &value in self.get(slot) {
                counts[value as usize] += 1;
            }
        }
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
