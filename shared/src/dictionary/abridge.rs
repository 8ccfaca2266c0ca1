//! Leaving values that have no items out of the file.
//!
//! The catalog keeps every value for good, so that its slug is never reused. One bad import can add a
//! hundred thousand of them, which would crowd the bitmaps out of the file's budget.

use super::{Dictionary, Names};
use crate::route::{Lexicon, ValueId};

/// A facet keeps its itemless values up to this many, so that the edge normally calls them `empty`, as the origin does.
const KEPT_ITEMLESS: usize = 16;

/// The values that go into a file, numbered from 0 without gaps.
pub(super) struct Abridgement {
    /// By a value's id in the file: its id in the full dictionary. Sorted.
    pub kept: Vec<ValueId>,
    /// A bit for each facet that loses values.
    pub facets: u64,
}

impl Abridgement {
    pub fn of(dictionary: &impl Dictionary) -> Self {
        let names = dictionary.names();
        let is_itemless = |value| dictionary.items(value).is_some_and(|items| items.is_empty());
        let (mut kept, mut itemless) = (Vec::new(), vec![Vec::new(); names.rules().facets.len()]);
        for choice in names.choices() {
            if is_itemless(choice.value) { &mut itemless[choice.facet] } else { &mut kept }.push(choice.value);
        }
        let mut facets = 0;
        for (facet, values) in itemless.into_iter().enumerate() {
            if values.len() > KEPT_ITEMLESS {
                facets |= 1 << facet;
            } else {
                kept.extend(values);
            }
        }
        kept.sort_unstable();
        Self { kept, facets }
    }

    /// Whether the file can take `names` as they are.
    pub fn keeps_all_of(&self, names: &Names) -> bool {
        self.kept.len() == names.value_limit()
    }

    /// `None` if the value is left out.
    pub fn id_in_file(&self, value: ValueId) -> Option<ValueId> {
        self.kept.binary_search(&value).ok().map(|position| position as ValueId)
    }
}
