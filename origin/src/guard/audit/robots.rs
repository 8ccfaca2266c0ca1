//! Lines for `robots.txt` that keep crawlers from the URLs that a guard would stop, and from no others.
//!
//! A stopped URL is cut down for as long as the guard still stops it. What is left, without its values, is a rule.
//! So the rules need no knowledge of dialects, and spell each name as the site's links do.

use std::collections::HashMap;

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::guard::inspect;
use facetgate_shared::route::{Lexicon, Reason, split_target};
use facetgate_shared::rules::is_at_or_below;

use crate::site::frequent::top;

/// Cutting a URL down takes time by the square of its length.
pub(super) const MAX_URL_BYTES: usize = 1000;
/// What may stand between the values in one parameter.
const SEPARATORS: [&str; 7] = [",", "%2C", "|", "%7C", "/", "%2F", "-"];
/// A name is cut after one of these, so that one rule serves every facet.
const STEMS: [&str; 4] = ["filter_", "[", "%5B", "f."];

/// At most `limit` lines, of which the first cover most of `closed`. None of them matches a URL in `open`.
pub(super) fn propose(dictionary: &impl Dictionary, closed: &[String], open: &[String], limit: usize) -> Vec<String> {
    let mut counts = HashMap::new();
    for rule in closed.iter().filter_map(|url| rule_for(dictionary, url)) {
        *counts.entry(rule).or_default() += 1;
    }
    let (mut uncovered, mut lines) = (Vec::from_iter(closed), Vec::new());
    for (rule, _) in top(counts, usize::MAX) {
        let is_needed = || uncovered.iter().any(|url| covers(&rule, url));
        if lines.len() < limit && is_needed() && !open.iter().any(|url| covers(&rule, url)) {
            uncovered.retain(|url| !covers(&rule, url));
            lines.push(format!("Disallow: {rule}"));
        }
    }
    lines
}

fn rule_for(dictionary: &impl Dictionary, url: &str) -> Option<String> {
    let guard = dictionary.names().rules().guard.as_ref()?;
    let (path, query) = split_target(url);
    let reason = |path: &str, parameters: &[&str]| {
        inspect(dictionary, guard, &format!("{path}?{}", parameters.join("&")), |_| ())?.reason_without_data()
    };
    let mut parameters = Vec::from_iter(query.split('&'));
    if let Some(action) = parameters.iter().find(|parameter| reason("/", &[parameter]) == Some(Reason::Acts)) {
        let name = format!("{}=", action.split('=').next()?);
        let rule = if reason("/", &[&name]).is_some() { &name } else { *action };
        return is_printable(rule).then(|| format!("/*?*{rule}"));
    }

    let prefixes = guard.reading.paths.iter().filter(|prefix| is_at_or_below(path, prefix));
    let prefix = prefixes.max_by_key(|prefix| prefix.len())?.trim_end_matches('/');
    let is_stopped = |parameters: &[&str]| reason(&format!("{prefix}/"), parameters).is_some();
    if !is_stopped(&parameters) {
        return None;
    }
    for at in (0..parameters.len()).rev() {
        let mut parameter = parameters.remove(at);
        if is_stopped(&parameters) {
            continue;
        }
        parameters.insert(at, parameter);
        for (end, _) in separators(parameter).into_iter().rev() {
            parameters[at] = &parameter[..end];
            if !is_stopped(&parameters) {
                parameters[at] = parameter;
                break;
            }
            parameter = parameters[at];
        }
    }
    let parts = Vec::from_iter(parameters.iter().map(|parameter| without_values(parameter)));
    let rule = parts.join("*&");
    // A name alone would also cover the landing pages.
    let is_deep = rule.contains('*') || guard.reading.open_filters == Some(0);
    let is_plain =
        is_printable(prefix) && parameters.iter().all(|text| text.split('=').next().is_some_and(is_printable));
    (is_deep && is_plain && !rule.is_empty()).then(|| format!("/{}*?*{rule}", prefix.trim_start_matches('/')))
}

/// Where the value of `parameter` has separators, in order.
fn separators(parameter: &str) -> Vec<(usize, &'static str)> {
    let start = parameter.find('=').unwrap_or(parameter.len());
    let found =
        SEPARATORS.iter().flat_map(|separator| parameter.match_indices(separator).map(|(at, _)| (at, *separator)));
    let mut found = Vec::from_iter(found.filter(|(at, _)| *at > start));
    found.sort_unstable();
    found
}

/// `filter_color=red,dark-blue` becomes `filter_*,`.
fn without_values(parameter: &str) -> String {
    let name = parameter.split('=').next().unwrap_or_default();
    let stem = STEMS.iter().find_map(|stem| Some(&name[..name.find(stem)? + stem.len()]));
    // A hyphen is more often inside a value, so it counts only where nothing else separates.
    let (hyphens, others): (Vec<_>, Vec<_>) = separators(parameter).into_iter().partition(|(_, text)| *text == "-");
    let kept = if others.is_empty() && hyphens.len() > 1 { hyphens } else { others };
    let start = stem.map_or_else(|| format!("{name}="), str::to_owned);
    kept.iter().fold(start, |rule, (_, separator)| rule + "*" + separator)
}

/// Anyone can write to a log, so nothing goes into a rule that could end it, or change its meaning.
fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.=%[]".contains(&byte))
}

/// As crawlers match a rule: from the start of the URL, with `*` for any text.
fn covers(rule: &str, url: &str) -> bool {
    let mut parts = rule.split('*');
    let rest = parts.next().and_then(|start| url.strip_prefix(start));
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
