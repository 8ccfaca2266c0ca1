//! A record as a file gives it: where it stands, and which keys the file speaks of.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::cell::name_key;
use crate::catalog::model::Record;

/// Where a record stands in its file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Located {
    pub record: Record,
    pub place: Place,
    /// `None` for a whole record.
    pub columns: Option<Arc<Columns>>,
    /// The row fails `import.only`, so its item should not be on the site.
    pub is_unlisted: bool,
}

impl Located {
    pub fn whole(record: Record, place: Place) -> Self {
        Self { record, place, columns: None, is_unlisted: false }
    }
}

/// What the columns of a table or of a flat object cover. A row changes no other key of its record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Columns {
    /// The keys that a row clears if it gives them no value.
    pub(super) keys: BTreeSet<String>,
    /// Whether cells name further columns. Those are known only once the whole file is read.
    pub has_attributes: bool,
    /// Those of `import.only` that are here.
    pub conditions: BTreeSet<String>,
    /// Whether the header lacks the title's configured column. Such a file updates items, and adds none.
    pub lacks_title: bool,
    /// Whether the row is a store view's. It does not speak for an item that exists.
    pub is_view: bool,
    /// Those that the configuration names and the header lacks, each with the message that says so.
    pub missing: Vec<(String, String)>,
}

impl Columns {
    pub fn add(&mut self, key: &str) {
        self.keys.insert(comparable(key));
    }

    pub fn covers(&self, key: &str) -> bool {
        self.keys.contains(&comparable(key))
    }

    /// For a row whose item also has values from rows that the file lacks.
    pub fn clearing_no_facet(&self) -> Self {
        let keys = self.keys.iter().filter(|key| !key.starts_with("facets.")).cloned().collect();
        Self { keys, has_attributes: false, ..self.clone() }
    }
}

/// `Sale price` and `sale_price` are one column, and so one field.
pub fn comparable(key: &str) -> String {
    key.strip_prefix("fields.").map_or_else(|| key.to_owned(), |name| format!("fields.{}", name_key(name)))
}
