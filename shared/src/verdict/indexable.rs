//! Every listing that search engines may index.

use std::borrow::Cow;

use crate::dictionary::{Dictionary, RoaringBitmap};
use crate::route::{Choice, Lexicon, Selection};

/// Calls `visit` with each indexable filtered listing and its number of items. `false` if the file has too little to tell.
pub fn indexable_listings(dictionary: &impl Dictionary, mut visit: impl FnMut(&Selection, u64)) -> bool {
    let names = dictionary.names();
    let rules = names.rules();
    let mut candidates = Vec::new();
    for choice in names.choices().filter(|choice| rules.facets[choice.facet].index) {
        let Some(items) = dictionary.items(choice.value) else { return false };
        candidates.push((choice, Cow::Borrowed(&**items)));
    }
    let mut is_whole = true;
    descend(names, &Selection::default(), candidates, &mut |selection, items| {
        let total = if dictionary.needs_variants(selection) { dictionary.count(selection) } else { Some(items.len()) };
        is_whole &= total.is_some();
        let is_enough = |total: &u64| *total >= rules.index_min_items.max(1) && !names.has_landing(selection);
        total.filter(is_enough).into_iter().for_each(|total| visit(selection, total));
    });
    for landing in names.landings().iter().filter(|landing| !landing.is_empty() && landing.is_within_caps(rules)) {
        match dictionary.count(landing) {
            None => return false,
            Some(0) => {}
            Some(total) => visit(landing, total),
        }
    }
    is_whole
}

/// `candidates` are the choices that may be added to `selection`, by facet, each with the items that would be left.
fn descend(
    names: &impl Lexicon,
    selection: &Selection,
    mut candidates: Vec<(Choice, Cow<RoaringBitmap>)>,
    visit: &mut impl FnMut(&Selection, &RoaringBitmap),
) {
    let rules = names.rules();
    let room = rules.index_depth.min(rules.max_filters) - selection.choices().len();
    candidates.retain(|(_, items)| room > 0 && items.len() >= rules.index_min_items.max(1));
    for (choice, items) in &candidates {
        let deeper = selection.with(*choice);
        visit(&deeper, items);
        if room > 1 {
            let later = &candidates[candidates.partition_point(|(other, _)| other.facet <= choice.facet)..];
            descend(
                names,
                &deeper,
                later.iter().map(|(other, others)| (*other, Cow::Owned(&**items & &**others))).collect(),
                visit,
            );
        }
    }
}
