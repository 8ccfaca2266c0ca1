//! Which node lies below which.

use std::collections::HashMap;

use facetgate_shared::dictionary::Names;
use facetgate_shared::route::{FacetId, Lexicon, ValueId};
use facetgate_shared::rules::FacetKind;

use crate::catalog::model::Vocabulary;

#[derive(Default)]
pub struct Trees {
    parents: HashMap<ValueId, ValueId>,
    /// By facet and parent, which is `None` for the top level. In order of slug.
    children: HashMap<(FacetId, Option<ValueId>), Vec<ValueId>>,
}

impl Trees {
    pub(super) fn new(vocabulary: &Vocabulary, names: &Names, by_facet: &[Vec<ValueId>]) -> Self {
        let mut trees = Self::default();
        let facets =
            by_facet.iter().enumerate().filter(|(facet, _)| names.rules().facets[*facet].kind == FacetKind::Tree);
        for (facet, node) in facets.flat_map(|(facet, nodes)| nodes.iter().map(move |&node| (facet, node))) {
            let parent = vocabulary.get(node).and_then(|node| vocabulary.parent_of(node));
            trees.parents.extend(parent.map(|parent| (node, parent)));
            trees.children.entry((facet, parent)).or_default().push(node);
        }
        trees
    }

    pub fn parent(&self, node: ValueId) -> Option<ValueId> {
        self.parents.get(&node).copied()
    }

    /// `value`, and then each node above it.
    pub fn upwards(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        std::iter::successors(Some(value), |&node| self.parent(node))
    }

    pub fn children(&self, facet: FacetId, parent: Option<ValueId>) -> &[ValueId] {
        self.children.get(&(facet, parent)).map_or(&[], Vec::as_slice)
    }
}
