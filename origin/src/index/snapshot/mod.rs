//! The catalog at one revision, in memory and immutable. It has no item's text.
//!
//! Each part applies changes to itself. Parts are shared between snapshots and copied on write, so an edit costs far
//! less than a rebuild.

mod build;
mod column;
mod facets;
mod forward;
mod identity;
mod items;
mod order;
mod ranking;
mod schedule;
mod values;

use std::sync::Arc;

pub use build::SnapshotBuilder;
use facetgate_shared::dictionary::{Dictionary, Items, Names};
use facetgate_shared::route::ValueId;
use facets::FacetIndex;
pub use forward::Counter;
use identity::Identity;
use items::ItemTable;
pub use ranking::{Ranking, SortKey};
pub use values::Values;

use crate::catalog::store::Head;
use crate::index::text::Searcher;

#[derive(Clone)]
pub struct Snapshot {
    /// Where the database stood.
    pub head: Head,
    pub identity: Identity,
    pub values: Arc<Values>,
    pub items: ItemTable,
    pub facets: FacetIndex,
    pub ranking: Ranking,
    /// `None` where a search server holds the only text index.
    pub text: Option<Searcher>,
}

impl Dictionary for Snapshot {
    fn names(&self) -> &Names {
        &self.values.names
    }

    fn total(&self) -> u64 {
        self.items.slots_by_id().len() as u64
    }

    fn imported_at(&self) -> i64 {
        self.values.imported_at(&self.head)
    }

    fn has_item(&self, id: &str) -> Option<bool> {
        Some(self.items.slot(id).is_some())
    }

    fn items(&self, value: ValueId) -> Option<&Items> {
        Some(self.facets.items_with(value))
    }
}
