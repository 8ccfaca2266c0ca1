//! The error for a record or a setting that breaks a rule.

/// The key at fault, what is wrong with it, and how to mend it.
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
