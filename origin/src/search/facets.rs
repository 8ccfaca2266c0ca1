//! Each facet's counts, under every filter but its own.

use std::borrow::Cow;
use std::cmp::Reverse;

use facetgate_shared::dictionary::{Dictionary, intersect};
use facetgate_shared::route::{FacetId, ValueId};

use super::passed::{Filter, Passed, list};
use super::top::Top;
use crate::model::Slot;
use crate::snapshot::{Question, Snapshot, Tally};

/// The items that some filters leave: those whose values are counted already, and the rest.
struct Population<'a> {
    /// By value.
    counted: Option<&'a [u32]>,
    rest: Cow<'a, [Slot]>,
}

impl<'a> Population<'a> {
    /// `listed` are the items that `filters` leave, if the caller has them.
    fn of(snapshot: &'a Snapshot, filters: &[&Filter], listed: Option<&'a Passed>) -> Self {
        if let [only] = filters
            && let Some(most) = only.choices.iter().max_by_key(|choice| snapshot.totals[choice.value as usize])
            && let Some((counted, items)) = snapshot.companions(most.value).zip(snapshot.items(most.value))
        {
            let mut rest = only.items.as_ref().clone();
            rest.difference_with(&items.bits());
            return Self { counted: Some(counted), rest: list(&rest).into() };
        }
        match listed {
            _ if filters.is_empty() => Self { counted: Some(&snapshot.totals), rest: Cow::default() },
            Some(passed) => Self { counted: None, rest: passed.slots().into() },
            None => {
                let items = intersect(filters.iter().map(|filter| &*filter.items)).unwrap_or_default();
                Self { counted: None, rest: list(&items).into() }
            }
        }
    }
}

/// `passed` are the items that all of `filters` leave.
pub(super) fn tallies(snapshot: &Snapshot, question: &Question, filters: &[Filter], passed: &Passed) -> Vec<Tally> {
    let hits = Population::of(snapshot, &Vec::from_iter(filters), Some(passed));
    let mut counts = vec![0; snapshot.totals.len()];
    let of_facet = |facet: FacetId| {
        let is_own = |filter: &Filter| filter.choices.first().is_some_and(|choice| choice.facet == facet);
        let wider = filters
            .iter()
            .any(is_own)
            .then(|| Population::of(snapshot, &Vec::from_iter(filters.iter().filter(|filter| !is_own(filter))), None));
        let Population { counted, rest } = wider.as_ref().unwrap_or(&hits);
        snapshot.forward[facet].count(rest, &mut counts);
        match counted {
            Some(counted) => tally(snapshot, question, facet, |value| counted[value as usize] + counts[value as usize]),
            None => tally(snapshot, question, facet, |value| counts[value as usize]),
        }
    };
    (0..question.show.len()).map(of_facet).collect()
}

fn tally(snapshot: &Snapshot, question: &Question, facet: FacetId, count_of: impl Fn(ValueId) -> u32) -> Tally {
    let values = question
        .only
        .filter(|(narrowed, _)| *narrowed == facet)
        .map_or(&snapshot.values.by_facet[facet][..], |(_, only)| only);
    let mut top = Top::new(question.show[facet], values.len());
    // A later value loses a tie, so only a count above the floor can still get in.
    let (mut present, mut floor) = (0, 0);
    for (position, &value) in values.iter().enumerate() {
        let count = count_of(value);
        present += usize::from(count > 0);
        if count > floor {
            top.offer((Reverse(count), position as u32));
            floor = top.bar().map_or(0, |(Reverse(count), _)| count);
        }
    }
    let listed =
        top.finish(0).into_iter().map(|(Reverse(count), position)| (values[position as usize], count)).collect();
    let selected =
        question.listing.selection.of_facet(facet).iter().map(|choice| (choice.value, count_of(choice.value)));
    Tally { counts: listed, more: present > question.show[facet] }.with_selected(selected)
}
