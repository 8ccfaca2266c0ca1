//! An array whose copies share every chunk that neither has changed.

use std::ops::Index;
use std::sync::Arc;

pub(super) const CHUNK: usize = 1024;

#[derive(Clone, Default)]
pub struct Column<T>(Vec<Arc<[T; CHUNK]>>);

impl<T: Clone + Default> Column<T> {
    pub fn get(&self, index: u32) -> Option<&T> {
        Some(&self.0.get(index as usize / CHUNK)?[index as usize % CHUNK])
    }

    /// Grows the column to hold `index`.
    pub(super) fn get_mut(&mut self, index: u32) -> &mut T {
        self.reserve(index);
        &mut Arc::make_mut(&mut self.0[index as usize / CHUNK])[index as usize % CHUNK]
    }

    pub(super) fn reserve(&mut self, index: u32) {
        let chunks = index as usize / CHUNK + 1;
        if self.0.len() < chunks {
            let blank = T::default();
            self.0.resize_with(chunks, || Arc::new(std::array::from_fn(|_| blank.clone())));
        }
    }

    /// The entries, 64 at a time.
    pub fn words(&self) -> impl Iterator<Item = &[T; 64]> {
        self.0.iter().flat_map(|chunk| chunk.as_chunks().0)
    }

    /// Every index that the column holds, with its entry.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(self.0.iter().flat_map(|chunk| chunk.iter()))
    }
}

impl<T> Index<u32> for Column<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.0[index as usize / CHUNK][index as usize % CHUNK]
    }
}
