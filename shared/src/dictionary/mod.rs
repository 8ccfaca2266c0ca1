//! Everything needed to judge a URL: the legal names, the item ids, and the items of each value.

mod file;
mod names;
mod spellings;
mod strings;
mod table;

use std::borrow::Cow;

pub use file::{Compiled, Contents, DEFAULT_BUDGET, DecodeError, FORMAT_VERSION, Notice, Summary};
pub use names::{Names, ValueNames};
pub use roaring::RoaringBitmap;
pub use spellings::{Meant, Spelled, Spellings};
pub use strings::Strings;

use crate::route::{Choice, Selection, ValueId};

/// The origin's snapshot, which has everything, or a [`Compiled`] file, which may be trimmed.
///
/// `None` always means "left out of this copy", never "no".
pub trait Dictionary {
    fn names(&self) -> &Names;
    /// How many items the unfiltered listing has.
    fn total(&self) -> u64;
    fn has_item(&self, id: &str) -> Option<bool>;
    /// The slots of the items that have `value`.
    fn items(&self, value: ValueId) -> Option<Cow<'_, RoaringBitmap>>;

    /// For a guard, when the last import ran, in seconds since 1970; else 0.
    fn imported_at(&self) -> i64 {
        0
    }

    /// The items that have any of `group`'s values.
    fn any_of(&self, group: &[Choice]) -> Option<Cow<'_, RoaringBitmap>> {
        let (first, rest) = group.split_first()?;
        rest.iter().try_fold(self.items(first.value)?, |mut union, choice| {
            *union.to_mut() |= &*self.items(choice.value)?;
            Some(union)
        })
    }

    /// How many items `selection` leaves.
    fn count(&self, selection: &Selection) -> Option<u64> {
        let mut groups = selection.groups().map(|group| self.any_of(group)).collect::<Option<Vec<_>>>()?;
        groups.sort_unstable_by_key(|items| items.len());
        let Some(largest) = groups.pop() else { return Some(self.total()) };
        Some(
            intersect(groups.iter().map(|items| &**items))
                .map_or(largest.len(), |rest| rest.intersection_len(&largest)),
        )
    }
}

/// The items in all of `sets`, or `None` if there is no set. Fastest with the smallest first.
pub fn intersect<'a>(sets: impl IntoIterator<Item = &'a RoaringBitmap>) -> Option<Cow<'a, RoaringBitmap>> {
    sets.into_iter().map(Cow::Borrowed).reduce(|all, next| match all {
        Cow::Borrowed(all) => Cow::Owned(all & &*next),
        Cow::Owned(all) => Cow::Owned(all & &*next),
    })
}
