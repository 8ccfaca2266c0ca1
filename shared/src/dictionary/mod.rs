//! Everything needed to judge a URL: the legal names, the item ids, and the items of each value.

mod abridge;
mod file;
mod items;
mod names;
mod source;
mod spellings;
mod strings;
mod table;

use std::borrow::Cow;

pub use file::{Compiled, Contents, DEFAULT_BUDGET, DecodeError, FORMAT_VERSION, Notice, PartSizes};
pub use items::{Bits, Items, count_common, expand, list};
pub use names::{Names, ValueNames};
pub use roaring::RoaringBitmap;
pub use source::ByteSource;
pub use spellings::{ForeignSpellings, Spelled, SpelledValues};
pub use strings::Strings;

use crate::route::{Choice, Selection, ValueId};
use crate::rules::Rules;

/// The origin's snapshot, which has everything, or a [`Compiled`] file, which may be trimmed.
///
/// `None` always means "left out of this copy", never "no".
pub trait Dictionary {
    fn names(&self) -> &Names;
    /// How many items the unfiltered listing has.
    fn total(&self) -> u64;
    fn has_item(&self, id: &str) -> Option<bool>;
    fn items(&self, value: ValueId) -> Option<&Items>;

    /// For a guard, when the last import ran, in seconds since 1970; else 0.
    fn imported_at(&self) -> i64 {
        0
    }

    /// The items that have any of `group`'s values.
    fn any_of(&self, group: &[Choice]) -> Option<Cow<'_, Bits>> {
        let (first, rest) = group.split_first()?;
        rest.iter().try_fold(self.items(first.value)?.bits(), |mut union, choice| {
            union.to_mut().union_with(&self.items(choice.value)?.bits());
            Some(union)
        })
    }

    /// How many items `selection` leaves.
    fn count(&self, selection: &Selection) -> Option<u64> {
        self.count_until(selection, u64::MAX)
    }

    /// Like [`Self::count`], but exact only below `enough`.
    fn count_until(&self, selection: &Selection, enough: u64) -> Option<u64> {
        match selection.choices() {
            [] => Some(self.total()),
            [only] => Some(self.items(only.value)?.len()),
            choices => {
                let mut filters = Vec::with_capacity(choices.len());
                for group in selection.groups() {
                    filters.push(self.any_of(group)?);
                }
                Some(count_common(&filters, enough))
            }
        }
    }
}

/// The dictionary of a site with no catalog, which is all that a guard needs.
pub struct RulesOnly(Names);

impl RulesOnly {
    pub fn new(rules: Rules) -> Self {
        Self(Names::new(rules, []).spelled([]))
    }
}

impl Dictionary for RulesOnly {
    fn names(&self) -> &Names {
        &self.0
    }

    fn total(&self) -> u64 {
        0
    }

    fn has_item(&self, _: &str) -> Option<bool> {
        Some(false)
    }

    fn items(&self, _: ValueId) -> Option<&Items> {
        None
    }
}
