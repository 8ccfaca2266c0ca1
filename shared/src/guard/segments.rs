//! The filters in a path.

use super::Note;
use super::filters::{Certainty, GuardedFilters};
use crate::dialect::matches_name;
use crate::rules::Guard;

/// `/brand/acme/color/red,blue`. If the owner has named no filter, any two segments are one.
pub(super) fn read_pairs(guard: &Guard, path: &str, filters: &mut GuardedFilters<impl FnMut(Note)>) {
    let segments = without_pages(path);
    let is_in = |patterns: &[String], name| patterns.iter().any(|pattern| matches_name(pattern, name));
    let names_none = guard.facets.is_empty() && guard.reading.filters.is_empty();
    // With no names to go by, a segment that is left over is taken to be a category, ahead of the pairs.
    let mut rest = &segments[if names_none { segments.len() % 2 } else { 0 }..];
    while let [name, value, ..] = rest {
        let is_ignored = is_in(&guard.reading.ignore, name);
        let is_filter = names_none || filters.has_facet(name) || is_in(&guard.reading.filters, name);
        if is_filter && !is_ignored {
            // A segment may hold more than the value, such as `.html` or an id.
            filters.add_list(name, value, if value.contains('.') { Certainty::Unsure } else { Certainty::Sure });
        }
        rest = &rest[if is_filter || is_ignored { 2 } else { 1 }..];
    }
}

/// `/acme/red,blue`
pub(super) fn read_values(guard: &Guard, path: &str, filters: &mut GuardedFilters<impl FnMut(Note)>) {
    let is_ignored = |segment: &&str| guard.reading.ignore.iter().any(|pattern| matches_name(pattern, segment));
    let segments = without_pages(path).into_iter().filter(|segment| !is_ignored(segment));
    // A repeated segment counts again, since relative links can repeat one without end.
    for (position, segment) in segments.enumerate() {
        segment.split([',', '|']).for_each(|value| filters.count(&position.to_string(), value));
    }
}

/// `/product-tag/red,blue`. The first term names the page, and each further one is a filter.
pub(super) fn read_terms(path: &str, filters: &mut GuardedFilters<impl FnMut(Note)>) {
    path.split([',', '+', ' ']).skip(1).for_each(|term| filters.count("", term));
}

/// The segments, less `page/2` and `page-2`.
fn without_pages(path: &str) -> Vec<&str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut segments = Vec::new();
    for segment in path.split('/').filter(|segment| !segment.is_empty()) {
        if is_number(segment) && segments.last() == Some(&"page") {
            segments.pop();
        } else if !segment.strip_prefix("page-").is_some_and(is_number) {
            segments.push(segment);
        }
    }
    segments
}
