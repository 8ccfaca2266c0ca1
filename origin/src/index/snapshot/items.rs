//! Which item is in which slot.

use std::sync::Arc;

use facetgate_shared::dictionary::Items;
use roaring::RoaringBitmap;

use super::column::Column;
use super::order::IdOrder;
use crate::catalog::model::{Revision, Slot, Stamp};
use crate::catalog::store::ItemRow;

#[derive(Clone, Default)]
pub struct ItemTable {
    /// The slots of the items that are on the site.
    pub live: Arc<Items>,
    /// The slots of the items that are stored, but on no page.
    pub withdrawn: Arc<RoaringBitmap>,
    /// `false` until the first import, and so in a database that a mistyped `store.url` created.
    pub has_had_any: bool,
    pub slots: Column<SlotState>,
    order: Arc<IdOrder>,
    /// The slots whose id has changed since `order` was made.
    unsorted: RoaringBitmap,
}

/// A slot's item, and its last change.
#[derive(Debug, Clone, Default)]
pub struct SlotState {
    /// `None` while the slot is free, or its item is withdrawn.
    pub id: Option<Arc<str>>,
    pub revision: Revision,
    pub stamp: Stamp,
    pub changed_at: i64,
}

impl ItemTable {
    pub fn slot(&self, id: &str) -> Option<Slot> {
        let position = self.order.slots.binary_search_by(|&slot| self.id(slot).cmp(id)).ok()?;
        Some(self.order.slots[position])
    }

    /// Empty if the slot has no item on the site.
    pub fn id(&self, slot: Slot) -> &str {
        self.slots.get(slot).and_then(|state| state.id.as_deref()).unwrap_or_default()
    }

    pub fn slots_by_id(&self) -> &[Slot] {
        &self.order.slots
    }

    /// By slot: the item's position in [`Self::slots_by_id`], which breaks ties in every order.
    pub fn id_ranks(&self) -> &[u32] {
        &self.order.ranks
    }

    pub(super) fn put(&mut self, row: &ItemRow, is_on_site: bool) {
        let (slot, id) = (row.slot, row.id.as_deref().filter(|_| is_on_site));
        self.has_had_any = true;
        if (row.id.is_some() && !is_on_site) != self.withdrawn.contains(slot) {
            *Arc::make_mut(&mut self.withdrawn) ^= RoaringBitmap::from([slot]);
        }
        let state = self.slots.get_mut(slot);
        (state.revision, state.stamp, state.changed_at) = (row.revision, row.stamp, row.changed_at.seconds());
        if state.id.as_deref() != id {
            state.id = id.map(Arc::from);
            self.unsorted.insert(slot);
            let live = Arc::make_mut(&mut self.live).slots_mut();
            _ = if is_on_site { live.insert(slot) } else { live.remove(slot) };
        }
    }

    pub(super) fn finish(&mut self) {
        let unsorted = std::mem::take(&mut self.unsorted);
        if !unsorted.is_empty() {
            self.order = Arc::new(self.order.updated(&unsorted, |slot| self.id(slot)));
        }
    }
}
