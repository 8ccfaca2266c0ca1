//! The order in which pages list a facet's values, in HTML and in JSON.

use std::borrow::Cow;
use std::cmp::Reverse;

use facetgate_shared::dictionary::Strings;
use facetgate_shared::route::{FacetId, ValueId};
use facetgate_shared::rules::FacetKind;

use super::natural::{Piece, pieces};
use crate::config::{Facet, ValueOrder};
use crate::index::snapshot::Values;
use crate::index::text::Collation;

/// Each value's place in its facet's `order`, in one language.
pub(super) struct Order {
    /// By value. Values of the same rank go by count.
    ranks: Vec<u32>,
    /// A bit for each facet that is not simply listed by count.
    arranged: u64,
}

impl Order {
    pub fn new(facets: &[Facet], values: &Values, labels: &Strings, language: &str) -> Self {
        let mut order = Self { ranks: vec![u32::MAX; values.vocabulary.limit() as usize], arranged: 0 };
        let collation = Collation::new(language);
        for (id, facet) in facets.iter().enumerate().filter(|(_, facet)| is_arranged(facet)) {
            let mut sorted = values.by_facet[id].clone();
            match &facet.order {
                ValueOrder::Count => sorted.clear(),
                ValueOrder::Label => sorted.sort_by_cached_key(|&value| collation.key(labels.get(value))),
                ValueOrder::Natural => sorted.sort_by_cached_key(|&value| {
                    // A translated label, such as "Klein" for S, would hide the size.
                    let own = pieces(values.vocabulary.get(value).map_or("", |value| value.name()), &collation);
                    let is_words = matches!(own.first(), Some(Piece::Words(_)));
                    if is_words { pieces(labels.get(value), &collation) } else { own }
                }),
                ValueOrder::Given(texts) => {
                    sorted = texts.iter().filter_map(|text| values.vocabulary.find(&facet.name, text)).collect();
                }
            }
            sorted.into_iter().enumerate().rev().for_each(|(rank, value)| order.ranks[value as usize] = rank as u32);
            order.arranged |= 1 << id;
        }
        order
    }

    pub fn rank(&self, value: ValueId) -> u32 {
        self.ranks[value as usize]
    }

    /// `counts` as a page lists them. In a tree, each node is followed by those below it.
    pub fn arrange<'a>(
        &self,
        values: &Values,
        facet: FacetId,
        counts: &'a [(ValueId, u32)],
    ) -> Cow<'a, [(ValueId, u32)]> {
        if self.arranged & 1 << facet == 0 {
            return counts.into();
        }
        let key = |value: ValueId, count: u32| (self.rank(value), Reverse(count), values.ranks[value as usize]);
        let mut sorted = counts.to_vec();
        if counts.iter().all(|&(value, _)| values.trees.parent(value).is_none()) {
            sorted.sort_unstable_by_key(|&(value, count)| key(value, count));
        } else {
            sorted.sort_by_cached_key(|&(value, count)| {
                let path = [(value, count)].into_iter().chain(listed_above(values, value, counts));
                let mut keys = Vec::from_iter(path.map(|(node, count)| key(node, count)));
                keys.reverse();
                keys
            });
        }
        sorted.into()
    }
}

pub(super) fn is_arranged(facet: &Facet) -> bool {
    facet.order != ValueOrder::Count || facet.kind() == FacetKind::Tree
}

/// The nodes above `node`, up to the first that `counts` lacks. A finder lists nodes without their parents.
pub(super) fn listed_above(
    values: &Values,
    node: ValueId,
    counts: &[(ValueId, u32)],
) -> impl Iterator<Item = (ValueId, u32)> {
    values.trees.upwards(node).skip(1).map_while(|above| counts.iter().copied().find(|&(listed, _)| listed == above))
}
