//! The filter of a range facet, and how a URL spells it.

use super::{FacetId, Selection};
use crate::number::Number;
use crate::rules::FacetKind;

/// Both ends count. At least one is set, and the lower is not above the upper.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub facet: FacetId,
    pub low: Option<Number>,
    pub high: Option<Number>,
}

impl Range {
    /// Reads `20..50`, `20..` or `..50`.
    pub fn parse(facet: FacetId, kind: FacetKind, text: &str) -> Option<Self> {
        let [low, high] = Self::ends(text);
        Self::between(facet, kind, low, high)
    }

    /// A number alone is both ends.
    pub(super) fn ends(text: &str) -> [&str; 2] {
        text.split_once("..").map_or([text; 2], Into::into)
    }

    /// An empty end is open.
    pub(super) fn between(facet: FacetId, kind: FacetKind, low: &str, high: &str) -> Option<Self> {
        let end = |text: &str| if text.trim().is_empty() { Some(None) } else { typed_end(kind, text.trim()).map(Some) };
        let (low, high) = (end(low)?, end(high)?);
        let is_ordered = low.zip(high).is_none_or(|(low, high)| low <= high);
        (is_ordered && low.or(high).is_some()).then_some(Self { facet, low, high })
    }

    /// It needs no escaping in a URL or in HTML.
    pub fn print(self, kind: FacetKind) -> String {
        [self.low, self.high].map(|end| end.map(|end| kind.print(end)).unwrap_or_default()).join("..")
    }

    /// The [keys](Number::key) of the numbers in the range.
    pub fn keys(self) -> std::ops::RangeInclusive<i64> {
        self.low.map_or(i64::MIN + 1, Number::key)..=self.high.map_or(i64::MAX - 1, Number::key)
    }
}

/// A decimal comma counts too, unless it could as well stand before thousands.
fn typed_end(kind: FacetKind, text: &str) -> Option<Number> {
    let with_comma = || text.split_once(',').filter(|(_, fraction)| fraction.len() != 3);
    kind.parse(text).or_else(|| with_comma().and_then(|(whole, fraction)| kind.parse(&[whole, fraction].join("."))))
}

/// All that a listing asks of an item's facets.
#[derive(Debug, Clone, Copy)]
pub struct Filters<'a> {
    pub selection: &'a Selection,
    /// In order of facet, and one for each at most.
    pub ranges: &'a [Range],
}

impl Filters<'_> {
    /// A bit for each facet in use.
    pub fn facets(self) -> u64 {
        self.ranges.iter().fold(self.selection.facets(), |facets, range| facets | 1 << range.facet)
    }

    pub fn range(self, facet: FacetId) -> Option<Range> {
        self.ranges.iter().copied().find(|range| range.facet == facet)
    }
}

impl<'a> From<&'a Selection> for Filters<'a> {
    fn from(selection: &'a Selection) -> Self {
        Self { selection, ranges: &[] }
    }
}
