//! Which parameters are filters, in each kind of site.
//!
//! Names are matched exactly, as the sites do: to them `Color` and `amp;color` are no filters.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::{GuardedFilters, Note};
use crate::rules::Guard;

pub(super) fn acts(guard: &Guard, parameter: &str) -> bool {
    let name = decode(parameter.split('=').next().unwrap_or_default());
    guard.reading.actions.iter().any(|action| *action == name)
        || (name == "add-to-cart" && guard.reading.dialects.iter().any(|dialect| dialect == "woocommerce"))
}

/// Adds one `name=value` of a query to `filters`, and returns how many filter values it has.
pub(super) fn read(
    guard: &Guard,
    dialect: &str,
    parameter: &str,
    filters: &mut GuardedFilters,
    note: &mut impl FnMut(Note),
) -> usize {
    let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
    // This parameter chooses between AND and OR. We always assume OR, whose results include AND's.
    if dialect == "woocommerce" && name.starts_with("query_type_") {
        return 0;
    }
    let (name, value) = (decode(name), decode(value));
    let (head, brackets) = name.split_at(name.find('[').unwrap_or(name.len()));
    // The facet's `param`, its values, and whether the rest of the name is what the dialect writes.
    let filter = match dialect {
        "woocommerce" => head.starts_with("filter_").then_some((head, &*value, brackets.is_empty())),
        "query" => Some((head, &*value, is_index(brackets))),
        "drupal" if head == "f" && !brackets.is_empty() => {
            value.split_once(':').map(|(param, value)| (param, value, is_index(brackets)))
        }
        "blacklight" if matches!(head, "f" | "f_inclusive") => {
            let field = brackets.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            field.map(|(param, rest)| (param, &*value, is_index(rest)))
        }
        _ => None,
    };
    let Some((param, value, is_usual)) = filter else {
        note(Note::OtherParameter(head));
        return 0;
    };
    match guard.facets.iter().position(|facet| facet.param == param) {
        Some(facet) if is_usual => filters.add(facet, value, note),
        Some(facet) => filters.open(facet),
        None => note(Note::OtherParameter(param)),
    }
    match dialect {
        "query" if guard.facets.iter().all(|facet| facet.param != param) => 0,
        "query" | "woocommerce" => value.split(',').filter(|value| !value.is_empty()).count(),
        _ => 1,
    }
}

/// Nothing, `[]` or `[7]`.
fn is_index(brackets: &str) -> bool {
    let index = brackets.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    brackets.is_empty() || index.is_some_and(|index| index.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Leaves `+` as it is. It may mean a space, but a spelling's key ignores both.
pub(super) fn decode(text: &str) -> Cow<'_, str> {
    if text.contains('%') { percent_decode_str(text).decode_utf8_lossy() } else { Cow::Borrowed(text) }
}
