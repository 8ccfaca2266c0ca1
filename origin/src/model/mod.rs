//! The records of a catalog, and their limits.

mod item;
mod label;
mod lenient;
mod moment;
mod text;
mod vocabulary;

pub use item::{Counts, Item, MAX_BOOST, Period, Pin, Slot};
pub use label::Label;
pub use lenient::list;
pub use moment::Moment;
pub use text::{Borrowed, Keywords, Text, language_key};
pub use vocabulary::{Value, Vocabulary};

/// The largest record, as JSON.
pub const MAX_RECORD_BYTES: usize = 1024 * 1024;

/// One line of an import or export.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Record {
    Item(Box<Item>),
    Label(Label),
}

/// What is wrong with a record, and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{key}`: {problem}")]
pub struct Invalid {
    pub key: String,
    pub problem: String,
}

impl Invalid {
    pub fn new(key: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { key: key.into(), problem: problem.into() }
    }

    /// `Ok` if `holds`; the message is built only otherwise.
    pub fn unless(holds: bool, key: &str, problem: impl FnOnce() -> String) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(key, problem())) }
    }
}

/// Reads a record from parsed JSON; an error names the key at fault.
pub fn from_json<T: serde::de::DeserializeOwned>(json: serde_json::Value) -> Result<T, Invalid> {
    Invalid::unless(json.is_object(), "record", || "write a JSON object, in braces".into())?;
    serde_path_to_error::deserialize(json).map_err(|error| {
        let key = error.path().to_string();
        Invalid::new(if key == "." { "record".into() } else { key }, error.into_inner().to_string())
    })
}

impl Record {
    /// A record with `facet` and no `id` is a label.
    pub fn from_json(json: serde_json::Value) -> Result<Self, Invalid> {
        if json.get("facet").is_some() && json.get("id").is_none() {
            from_json(json).map(Self::Label)
        } else {
            from_json(json).map(Self::Item)
        }
    }
}
