//! A label record: how one value is shown and addressed.

use facetgate_shared::slug::{fold, is_url_name, slugify};
use serde::{Deserialize, Serialize};

use super::{Invalid, Text, Value, lenient};

const MAX_ALIASES: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub facet: String,
    /// The value as items write it.
    #[serde(deserialize_with = "lenient::scalar")]
    pub value: String,
    /// The value's name in URLs. If omitted, it keeps the one it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slug: Option<String>,
    /// If omitted, pages show the value itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Text>,
    /// Other names that redirect to the slug. If omitted, the stored ones stay.
    #[serde(default, deserialize_with = "lenient::optional_list", skip_serializing_if = "Option::is_none")]
    pub aliases: Option<Vec<String>>,
}

impl Label {
    /// Checks the limits, and folds the names.
    pub fn validated(mut self) -> Result<Self, Invalid> {
        self.facet = fold(self.facet.trim()).into_owned();
        Invalid::unless(is_url_name(&self.facet), "facet", || "write the name of a [[facet]]".into())?;
        self.value = self.value.trim().to_owned();
        Value::check_text(&self.value, "value")?;
        self.slug = self.slug.filter(|slug| !slug.trim().is_empty()).map(|slug| url_name(&slug, "slug")).transpose()?;
        if let Some(aliases) = &mut self.aliases {
            Invalid::unless(aliases.len() <= MAX_ALIASES, "aliases", || {
                format!("a value can have {MAX_ALIASES} at most")
            })?;
            for alias in aliases {
                *alias = url_name(alias, "aliases")?;
            }
        }
        Ok(self)
    }
}

/// `text` folded if URLs can carry that, else made into a slug.
fn url_name(text: &str, key: &str) -> Result<String, Invalid> {
    // A generated slug can outgrow its value, by lower-casing and a suffix, and must import again.
    Invalid::unless(text.len() <= 2 * Value::MAX_BYTES, key, || {
        format!("it is over {} bytes; shorten it", 2 * Value::MAX_BYTES)
    })?;
    let folded = fold(text.trim());
    let name = if is_url_name(&folded) { folded.into_owned() } else { slugify(text) };
    Invalid::unless(!name.is_empty(), key, || format!("{text:?} cannot stand in a URL; use letters or digits"))?;
    Ok(name)
}
