//! One form in which an item comes, such as red in size M.

use serde::{Deserialize, Serialize};

use super::Facets;
use super::tidy::{IMAGE_STARTS, LINK_STARTS, checked_price, checked_url, tidy_facets};
use crate::decode::{Invalid, lenient};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// Such as a SKU. A variant has no page of its own.
    #[serde(default, deserialize_with = "lenient::optional_scalar", skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The values that it has beside the item's own.
    #[serde(default, deserialize_with = "lenient::lists_by_name", skip_serializing_if = "Facets::is_empty")]
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub facets: Facets,
    /// What it cost before a reduction.
    #[serde(default, deserialize_with = "lenient::optional_scalar", skip_serializing_if = "Option::is_none")]
    pub former_price: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

impl Variant {
    pub(super) fn validated(self) -> Result<Self, Invalid> {
        Ok(Self {
            id: self.id.filter(|id| !id.trim().is_empty()),
            facets: tidy_facets(self.facets, "variants.facets")?,
            former_price: checked_price(self.former_price, "variants.former_price")?,
            image: checked_url(self.image, "variants.image", IMAGE_STARTS)?,
            link: checked_url(self.link, "variants.link", LINK_STARTS)?,
        })
    }
}
