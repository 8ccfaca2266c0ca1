//! The values of the `availability` facet, which pages and search engines understand.

use crate::catalog::model::Value;

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Availability {
    InStock,
    Backorder,
    Preorder,
    OutOfStock,
}

impl Availability {
    pub const FACET: &str = "availability";

    pub fn of(value: &Value) -> Option<Self> {
        let known = [
            ("In stock", Self::InStock),
            ("Backorder", Self::Backorder),
            ("Preorder", Self::Preorder),
            ("Out of stock", Self::OutOfStock),
        ];
        let is_meant = |text: &str| value.facet == Self::FACET && text.eq_ignore_ascii_case(&value.text);
        known.into_iter().find(|(text, _)| is_meant(text)).map(|(_, availability)| availability)
    }

    /// Its key in the wording.
    pub fn key(self) -> &'static str {
        match self {
            Self::InStock => "in_stock",
            Self::Backorder => "backorder",
            Self::Preorder => "preorder",
            Self::OutOfStock => "out_of_stock",
        }
    }

    pub fn schema_url(self) -> &'static str {
        match self {
            Self::InStock => "https://schema.org/InStock",
            Self::Backorder => "https://schema.org/BackOrder",
            Self::Preorder => "https://schema.org/PreOrder",
            Self::OutOfStock => "https://schema.org/OutOfStock",
        }
    }
}
