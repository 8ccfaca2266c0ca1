//! The filters in a query.

use super::Note;
use super::filters::{Certainty, GuardedFilters};
use super::parameter::Parameter;
use crate::dialect::{COMMON_PARAMETERS, Dialect, Role, Scope, matches_name};
use crate::rules::Guard;

/// Adds what `parameter` holds to `filters`, as the first of `dialects` that knows it reads it.
pub(super) fn read<'d>(
    guard: &Guard,
    dialects: impl Iterator<Item = &'d Dialect> + Clone,
    parameter: Parameter,
    filters: &mut GuardedFilters<impl FnMut(Note)>,
) {
    let is_in = |patterns: &[String]| patterns.iter().any(|pattern| parameter.is(pattern));
    if is_in(&guard.reading.ignore) {
        return;
    }
    let common = || {
        let found = COMMON_PARAMETERS.iter().find(|(_, names)| names.iter().any(|name| parameter.is(name)));
        found.map(|(role, _)| *role)
    };
    for dialect in dialects.clone() {
        let Some(&(pattern, role)) = dialect.parameters.iter().find(|(pattern, _)| parameter.is(pattern)) else {
            continue;
        };
        // A prefix as short as `_` also fits `_ga`.
        let role = if role == Role::PrefixedSlugs { common().unwrap_or(role) } else { role };
        if read_as(role, pattern, parameter, filters).is_some() {
            return;
        }
    }

    let has_scope = |scope| dialects.clone().any(|dialect| dialect.scope == scope);
    let (takes_named, takes_all) = (has_scope(Scope::NamedParameters), has_scope(Scope::AllParameters));
    let is_facet = || guard.facets.iter().any(|facet| matches_name(&facet.param, parameter.name));
    let names_none = guard.facets.is_empty() && guard.reading.filters.is_empty();
    let role = match is_in(&guard.reading.filters) || ((takes_named || takes_all) && is_facet()) {
        true => Some(Role::List),
        false => common().or((takes_all || (takes_named && names_none)).then_some(Role::List)),
    };
    if role.and_then(|role| read_as(role, "", parameter, filters)).is_none() {
        filters.note(Note::OtherParameter(parameter.name));
    }
}

/// `None` if the parameter does not have the shape that `role` describes.
fn read_as(
    role: Role,
    pattern: &str,
    parameter: Parameter,
    filters: &mut GuardedFilters<impl FnMut(Note)>,
) -> Option<()> {
    let (name, value) = (parameter.name, parameter.value());
    let sure_if = |is_usual: bool| if is_usual && parameter.is_plain { Certainty::Sure } else { Certainty::Unsure };
    match role {
        Role::Slugs | Role::PrefixedSlugs => {
            let name = if role == Role::Slugs { name } else { name.get(pattern.len() - 1..)? };
            let list = if value == "0" { "" } else { &value };
            filters.add(name, list.split(','), sure_if(parameter.brackets.is_empty()));
        }
        Role::Terms => value.split([',', '+', ' ']).for_each(|term| filters.count(name, term)),
        Role::List => {
            match range_of(parameter) {
                Some(range) if !filters.has_facet(name) => filters.count_range(range, &value),
                _ => filters.add_list(name, &value, sure_if(parameter.is_indexed())),
            };
        }
        Role::Tagged => {
            let (name, value) = value.split_once(':').filter(|_| !parameter.brackets.is_empty())?;
            // Some widgets put several values into one parameter.
            filters.add(name, [value], sure_if(parameter.is_indexed() && !value.contains(',')));
        }
        Role::Quoted => {
            let (name, value) = value.split_once(':')?;
            // `~` joins values by OR, and `-` excludes. Without quotes a value may be a range or a query.
            let quoted = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
            let is_usual = quoted.is_some_and(|value| !value.contains(['*', '['])) && !name.starts_with('-');
            filters.add(name.trim_start_matches(['~', '-']), [quoted.unwrap_or(value)], sure_if(is_usual));
        }
        Role::Keyed => {
            let (key, is_indexed) = parameter.key()?;
            filters.add(key, [&*value], sure_if(is_indexed));
        }
        Role::KeyedRange => filters.count_range(parameter.key()?.0, &value),
        Role::Dotted => {
            let name = name.get(name.find(".f.").map_or(0, |at| at + 1) + "f.".len()..)?;
            match (name.strip_suffix(".min").or(name.strip_suffix(".max")), value.strip_suffix(",equals")) {
                (Some(range), _) => filters.count_range(range, &value),
                (None, equal) => filters.add(name, [equal.unwrap_or(&value)], sure_if(equal.is_some())),
            }
        }
        Role::Fragments => return read_fragments(&value, filters),
        Role::Single => filters.count(&[name, parameter.brackets].concat(), &value),
        Role::Bound(range) => filters.count_range(range, &value),
        Role::Setting if parameter.brackets.is_empty() => filters.add_setting(name, &value),
        Role::Setting | Role::Ignored => {}
    }
    Some(())
}

/// The range that a parameter such as `min_price`, `price_to` or `price[max]` is one end of.
fn range_of<'a>(parameter: Parameter<'a>) -> Option<&'a str> {
    let is_end = |word: &str| matches!(word, "min" | "max" | "from" | "to" | "gte" | "lte");
    let (name, joints) = (parameter.name, ['_', '-', '.']);
    let keyed = parameter.key().filter(|(key, _)| is_end(key)).map(|_| name);
    let before = || name.split_once(joints).filter(|(word, _)| is_end(word)).map(|(_, range)| range);
    let after = || name.rsplit_once(joints).filter(|(_, word)| is_end(word)).map(|(range, _)| range);
    keyed.or_else(before).or_else(after)
}

/// PrestaShop drops a label that it does not know and shows the rest, so no label is proof of an empty page.
fn read_fragments(text: &str, filters: &mut GuardedFilters<impl FnMut(Note)>) -> Option<()> {
    let mut found = None;
    for fragment in split_unescaped(text, '/') {
        let labels: Vec<&str> = split_unescaped(fragment, '-').collect();
        // Not the float parser, whose tables would add 13 KB to the Worker.
        let is_number = |text: &str| {
            let digits = text.strip_prefix(['-', '+']).unwrap_or(text).replacen('.', "", 1);
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        match labels[..] {
            // `Price-€-10-20` or `Weight-kg-0-2`
            [name, unit, from, to] if !is_number(unit) && is_number(from) && is_number(to) => {
                filters.count_range(name, unit);
            }
            [name, _, ..] => filters.add(name, labels[1..].iter().copied(), Certainty::Unsure),
            _ => continue,
        }
        found = Some(());
    }
    found
}

/// Splits at each `separator` that follows no backslash.
fn split_unescaped(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut last = separator;
    text.split(move |c| std::mem::replace(&mut last, c) != '\\' && c == separator)
}
