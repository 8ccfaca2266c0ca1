//! `[import]`: how a table's columns become records.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    /// The column for each field whose column has another name.
    pub columns: BTreeMap<String, String>,
    /// Between the values in a cell.
    pub separator: String,
}

impl Default for Import {
    fn default() -> Self {
        Self { columns: BTreeMap::new(), separator: "|".into() }
    }
}
