//! An item that an import removed. It is kept for a while, so that it can come back whole.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Item, Moment};
use crate::decode::{Invalid, from_json};

/// In an export it is the item's record with `removed` in place of `id`, so that no program takes it for an item.
#[derive(Debug, Clone, PartialEq)]
pub struct Removed {
    pub item: Item,
    pub removal: Removal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Removal {
    pub at: Moment,
    /// Its row failed `import.only`. A file without that column, such as a price list, does not bring it back.
    pub unlisted: bool,
}

impl Removal {
    pub const KEPT_DAYS: i64 = 90;
}

impl Removed {
    pub fn matches(object: &Map<String, Value>) -> bool {
        object.contains_key("removed") && object.contains_key("removed_at") && !object.contains_key("id")
    }

    pub(super) fn from_object(mut object: Map<String, Value>) -> Result<Self, Invalid> {
        let mut take = |key| object.shift_remove(key).unwrap_or_default();
        let (id, at, unlisted) = (take("removed"), take("removed_at"), take("unlisted") == true);
        let at = at.as_str().unwrap_or_default().parse().map_err(|problem| Invalid::new("removed_at", problem))?;
        object.insert("id".into(), id);
        Ok(Self { item: from_json(object.into())?, removal: Removal { at, unlisted } })
    }
}

impl Serialize for Removed {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let head = [("removed", self.item.id.as_str().into()), ("removed_at", self.removal.at.to_string().into())];
        let unlisted = self.removal.unlisted.then_some(("unlisted", true.into()));
        let head = head.into_iter().chain(unlisted).map(|(key, value): (&str, Value)| (key.to_owned(), value));
        to.collect_map(head.chain(super::to_object(&self.item).into_iter().filter(|(key, _)| key != "id")))
    }
}
