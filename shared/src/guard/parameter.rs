//! The parameters of a query, as servers read them.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::dialect::matches_name;

#[derive(Clone, Copy)]
pub(super) struct Parameter<'a> {
    /// Decoded, and without its brackets.
    pub name: &'a str,
    /// Nothing, or text such as `[color][]`.
    pub brackets: &'a str,
    raw_value: &'a str,
    /// `false` if only some servers read it like this. It then counts, but nothing is concluded from it.
    pub is_plain: bool,
}

impl<'a> Parameter<'a> {
    pub fn value(&self) -> Cow<'a, str> {
        decode(self.raw_value)
    }

    /// `pattern` is `name` or `name=value`.
    #[inline(always)]
    pub fn is(&self, pattern: &str) -> bool {
        // Most patterns differ in their first letter, and that test is worth inlining.
        match (pattern.as_bytes(), self.name.as_bytes()) {
            ([wanted @ b'a'..=b'z', ..], [found, ..]) if *wanted != found.to_ascii_lowercase() => false,
            _ => self.fits(pattern),
        }
    }

    fn fits(&self, pattern: &str) -> bool {
        match split_at_byte(pattern, b'=') {
            Some((name, value)) => matches_name(name, self.name) && matches_name(value, &self.value()),
            None => matches_name(pattern, self.name),
        }
    }

    /// Whether its brackets are none, `[]` or `[7]`, and not a key such as `[max]`.
    pub fn is_indexed(&self) -> bool {
        is_index(self.brackets)
    }

    /// The text in its first brackets, and whether only an index follows.
    pub fn key(&self) -> Option<(&'a str, bool)> {
        let (key, rest) = self.brackets.strip_prefix('[')?.split_once(']')?;
        Some((key, is_index(rest)))
    }
}

fn is_index(brackets: &str) -> bool {
    let index = brackets.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    brackets.is_empty() || index.is_some_and(|index| index.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) fn for_each_parameter(query: &str, mut each: impl FnMut(Parameter)) {
    let has_semicolon = query.contains(';');
    for text in query.split('&').filter(|text| !text.is_empty()) {
        read(text, true, &mut each);
        if has_semicolon {
            // Older Ruby and Java servers also split at a semicolon.
            text.split(';').skip(1).filter(|text| text.contains('=')).for_each(|text| read(text, false, &mut each));
        }
    }
}

fn read(text: &str, is_plain: bool, each: &mut impl FnMut(Parameter)) {
    let (raw_name, raw_value) = split_at_byte(text, b'=').unwrap_or((text, ""));
    if raw_name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return each(Parameter { name: raw_name, brackets: "", raw_value, is_plain });
    }
    let written = decode(raw_name);
    // PHP drops leading spaces and ends a name at a NUL, and Rack drops leading brackets. `amp;` is left by crawlers
    // that do not decode HTML: no site honours it, but links carry it along, and so it would make ever more URLs.
    let mut whole = written.trim_start_matches([' ', '+', '[', ']']);
    while let Some(rest) = whole.strip_prefix("amp;") {
        whole = rest;
    }
    let whole = split_at_byte(whole, 0).map_or(whole, |(start, _)| start);
    let opening = whole.bytes().position(|byte| byte == b'[').filter(|&at| whole[at..].contains(']'));
    let (name, brackets) = whole.split_at(opening.unwrap_or(whole.len()));
    let name = name.trim_end_matches(']');
    each(Parameter { name, brackets, raw_value, is_plain: is_plain && name.len() + brackets.len() == written.len() });
}

/// For texts this short, a plain loop is faster than `split_once`.
fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// Leaves `+` as it is. It may mean a space, but spellings are compared without regard to either.
pub(super) fn decode(text: &str) -> Cow<'_, str> {
    match text.bytes().any(|byte| byte == b'%') {
        true => percent_decode_str(text).decode_utf8_lossy(),
        false => Cow::Borrowed(text),
    }
}
