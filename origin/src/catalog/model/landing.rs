//! A listing record: the texts that make one listing a landing page.

use serde::{Deserialize, Serialize};

use super::tidy::tidy_facets;
use super::{Facets, MAX_RECORD_BYTES, Object};
use crate::decode::{Invalid, Text, lenient};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Landing {
    /// The listing's values as items write them, and its ranges as URLs do. Empty for the unfiltered listing.
    #[serde(deserialize_with = "lenient::lists_by_name")]
    pub listing: Facets,
    /// The heading, and the page's title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<Text>,
    /// The introduction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Text>,
    /// For search results. Without it, the start of the introduction stands there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meta_description: Option<Text>,
}

impl Landing {
    pub fn matches(object: &Object) -> bool {
        object.get("listing").is_some_and(serde_json::Value::is_object) && !object.contains_key("id")
    }

    /// Such a record removes the stored one.
    pub fn is_blank(&self) -> bool {
        let texts = [&self.title, &self.description, &self.meta_description].into_iter().flatten();
        texts.flat_map(Text::versions).all(|text| text.trim().is_empty())
    }

    pub fn validated(self) -> Result<Self, Invalid> {
        let (named, listing) = (self.listing.len(), tidy_facets(self.listing, "listing")?);
        // Dropping the facet would put the texts on a wider listing.
        Invalid::unless(listing.len() == named, "listing", || "give each facet once, with a value".into())?;
        let landing = Self { listing, ..self };
        let bytes = serde_json::to_vec(&landing).map_or(0, |json| json.len());
        Invalid::unless(bytes <= MAX_RECORD_BYTES, "record", || {
            format!("it is over {MAX_RECORD_BYTES} bytes; shorten it")
        })?;
        Ok(landing)
    }
}
