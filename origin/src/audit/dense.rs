//! A dictionary that counts with plain bit arrays, since an audit counts for nearly every line.

use std::borrow::Cow;

use facetgate_shared::dictionary::{Dictionary, Names, RoaringBitmap};
use facetgate_shared::route::{Selection, ValueId};

/// Past this many slots, a pass over the arrays is no faster than compressed bitmaps.
const MAX_SLOTS: usize = 1 << 16;
const MAX_BYTES: usize = 64 << 20;
/// Words that are combined at a time.
type Block = [u64; 8];
const BLOCK_SLOTS: usize = 8 * size_of::<Block>();

pub struct Dense<'a, D> {
    inner: &'a D,
    /// By value; `None` for a catalog past the limits.
    rows: Option<Vec<Vec<Block>>>,
}

impl<'a, D: Dictionary> Dense<'a, D> {
    pub fn new(inner: &'a D) -> Self {
        let values = 0..inner.names().value_limit() as ValueId;
        let rows = values.map(|value| inner.items(value)).collect::<Option<Vec<_>>>().and_then(|bitmaps| {
            let slots = bitmaps.iter().filter_map(|items| items.max()).max()? as usize + 1;
            let row = |items: &Cow<RoaringBitmap>| {
                let mut row = vec![Block::default(); slots.div_ceil(BLOCK_SLOTS)];
                items.iter().for_each(|slot| row.as_flattened_mut()[slot as usize / 64] |= 1 << (slot % 64));
                row
            };
            (slots <= MAX_SLOTS && slots / 8 * bitmaps.len() <= MAX_BYTES).then(|| bitmaps.iter().map(row).collect())
        });
        Self { inner, rows }
    }
}

impl<D: Dictionary> Dictionary for Dense<'_, D> {
    fn names(&self) -> &Names {
        self.inner.names()
    }

    fn total(&self) -> u64 {
        self.inner.total()
    }

    fn has_item(&self, id: &str) -> Option<bool> {
        self.inner.has_item(id)
    }

    fn items(&self, value: ValueId) -> Option<Cow<'_, RoaringBitmap>> {
        self.inner.items(value)
    }

    fn imported_at(&self) -> i64 {
        self.inner.imported_at()
    }

    fn count(&self, selection: &Selection) -> Option<u64> {
        let Some(rows) = self.rows.as_ref().filter(|_| !selection.is_empty()) else {
            return self.inner.count(selection);
        };
        let left = |block: usize| {
            selection.groups().fold([u64::MAX; _], |all: Block, group| {
                let blocks = group.iter().map(|choice| &rows[choice.value as usize][block]);
                let any = blocks.fold(Block::default(), |any, next| std::array::from_fn(|word| any[word] | next[word]));
                std::array::from_fn(|word| all[word] & any[word])
            })
        };
        Some(
            (0..rows[0].len())
                .map(|block| left(block).iter().map(|word| u64::from(word.count_ones())).sum::<u64>())
                .sum(),
        )
    }
}
