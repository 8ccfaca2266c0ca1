//! The records of a catalog, and their limits.

mod edits;
mod item;
mod label;
mod lenient;
mod moment;
mod removed;
mod text;
mod vocabulary;

pub use edits::Edits;
pub use item::{Counts, Facets, Item, MAX_BOOST, MAX_COUNT, Period, Pin, Slot};
pub use label::Label;
pub use lenient::list;
pub use moment::Moment;
pub use removed::{Removal, Removed};
pub use text::{Borrowed, Keywords, Text, language_key};
pub use vocabulary::{Value, Vocabulary};

/// The largest record, as JSON.
pub const MAX_RECORD_BYTES: usize = 1024 * 1024;

pub type Object = serde_json::Map<String, serde_json::Value>;

/// One line of an import or export.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Record {
    Item(Box<Item>),
    Label(Label),
    Removed(Box<Removed>),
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

    /// A record may repeat what its URL says, but not contradict it.
    pub fn unless_as_in_url(agrees: bool, key: &str, in_url: &str) -> Result<(), Self> {
        Self::unless(agrees, key, || format!("the URL says `{in_url}`; make the two agree, or leave this out"))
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

pub fn to_object(record: &impl serde::Serialize) -> Object {
    match serde_json::to_value(record) {
        Ok(serde_json::Value::Object(object)) => object,
        _ => unreachable!("every record is a JSON object"),
    }
}

impl Record {
    /// Whether `object` is a label or a removed item, neither of which has an `id`.
    pub fn is_other_than_item(object: &Object) -> bool {
        Label::matches(object) || Removed::matches(object)
    }

    pub fn from_object(object: Object) -> Result<Self, Invalid> {
        if Label::matches(&object) {
            from_json(object.into()).map(Self::Label)
        } else if Removed::matches(&object) {
            Removed::from_object(object).map(|removed| Self::Removed(removed.into()))
        } else {
            from_json(object.into()).map(Self::Item)
        }
    }
}
