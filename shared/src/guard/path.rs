//! A path as the guarded site may understand it.

use std::borrow::Cow;

use super::parameter::decode;
use crate::dialect::{Dialect, PageKind, matches_path};
use crate::slug::fold;

pub(super) struct SitePath<'a> {
    /// Decoded, and with no slash at the end.
    written: Cow<'a, str>,
    /// What servers make of it, if that is something else.
    resolved: Option<String>,
}

/// The part of a path below a guarded prefix.
pub(super) struct Below<'a> {
    pub rest: &'a str,
    /// Whether the path spells the prefix as the owner did. Any other spelling may be some other page.
    pub is_exact: bool,
}

impl<'a> SitePath<'a> {
    pub fn new(raw: &'a str) -> Self {
        let written = decode(raw.strip_suffix('/').unwrap_or(raw));
        let is_usual = |pair: &[u8]| !matches!(pair, b"//" | b"/." | b".p" | b".P");
        let is_plain = written.bytes().all(|byte| byte.is_ascii() && !matches!(byte, b';' | b'\\'))
            && written.as_bytes().windows(2).all(is_usual)
            && !written.ends_with('/');
        let resolved = (!is_plain).then(|| resolve(&written)).filter(|resolved| *resolved != written);
        Self { written, resolved }
    }

    pub fn as_str(&self) -> &str {
        self.resolved.as_deref().unwrap_or(&self.written)
    }

    /// Servers disagree about `..`, so such a path cannot be trusted to be exempt.
    pub fn climbs(&self) -> bool {
        self.resolved.is_some() && self.written.contains("..")
    }

    /// What lies below the longest of `prefixes` that covers the path, in any spelling.
    pub fn below(&self, prefixes: &[String]) -> Option<Below<'_>> {
        let below = |prefix: &String| {
            let prefix = prefix.trim_end_matches('/');
            let folded = if prefix.is_ascii() { Cow::Borrowed(prefix) } else { fold(prefix) };
            let rest = strip(self.as_str(), &folded).or_else(|| strip(&self.written, prefix))?;
            Some(Below { rest, is_exact: crate::rules::is_at_or_below(&self.written, prefix) && !self.climbs() })
        };
        prefixes.iter().filter_map(below).min_by_key(|below| below.rest.len())
    }

    pub fn kind_in(&self, dialect: &Dialect) -> PageKind {
        let found = dialect.pages.iter().find(|(pattern, _)| matches_path(pattern, self.as_str()));
        match found.map_or(PageKind::Listing, |(_, kind)| *kind) {
            PageKind::Record | PageKind::Service if self.climbs() => PageKind::Either,
            kind => kind,
        }
    }

    /// Whether one of the owner's patterns fits the path. Those that start with no slash are not about paths.
    pub fn is_any_of(&self, patterns: &[String]) -> bool {
        let fits = |pattern: &String| matches_path(&fold(pattern.trim_end_matches('/')), self.as_str());
        patterns.iter().filter(|pattern| pattern.starts_with('/')).any(fits)
    }
}

/// `/catalog` also covers `/catalog.json`, which is the same listing in another format.
fn strip<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = path.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix))?.1;
    match rest.as_bytes() {
        [] | [b'/', ..] => Some(rest),
        [b'.', format @ ..] if format.iter().all(u8::is_ascii_alphabetic) => Some(""),
        _ => None,
    }
}

/// Folded, and without empty and dot segments, a servlet's `;jsessionid` and PHP's front controller.
fn resolve(path: &str) -> String {
    let (folded, mut segments) = (fold(path), Vec::new());
    for segment in folded.split(['/', '\\']) {
        match segment.split(';').next().unwrap_or_default() {
            "" | "." | "index.php" => {}
            ".." => _ = segments.pop(),
            segment => segments.push(segment),
        }
    }
    segments.into_iter().flat_map(|segment| ["/", segment]).collect()
}
