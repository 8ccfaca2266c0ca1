//! The items in order of id.

use roaring::RoaringBitmap;

use crate::catalog::model::Slot;

#[derive(Default)]
pub(super) struct IdOrder {
    pub slots: Vec<Slot>,
    /// By slot: the position in `slots`.
    pub ranks: Vec<u32>,
}

impl IdOrder {
    /// The order after the `moved` slots lost or gained an id. `id` is empty for a slot that has none.
    pub fn updated<'a>(&self, moved: &RoaringBitmap, id: impl Fn(Slot) -> &'a str) -> Self {
        let mut kept = self.slots.clone();
        if moved.iter().any(|slot| self.ranks.get(slot as usize).is_some_and(|&rank| self.slots[rank as usize] == slot))
        {
            kept.retain(|&slot| !moved.contains(slot));
        }
        let mut added: Vec<(&str, Slot)> =
            moved.iter().map(|slot| (id(slot), slot)).filter(|(id, _)| !id.is_empty()).collect();
        added.sort_unstable();

        let mut slots = Vec::with_capacity(kept.len() + added.len());
        let mut rest = &kept[..];
        for (new_id, slot) in added {
            let before;
            (before, rest) = rest.split_at(rest.partition_point(|&other| id(other) < new_id));
            slots.extend_from_slice(before);
            slots.push(slot);
        }
        slots.extend_from_slice(rest);

        let mut ranks = vec![0; slots.iter().max().map_or(0, |&slot| slot as usize + 1)];
        for (&slot, rank) in slots.iter().zip(0..) {
            ranks[slot as usize] = rank;
        }
        Self { slots, ranks }
    }
}
