//! The URLs of the challenge's form, and of the way back from it.
//!
//! The form posts to the URL that was asked for, with one more parameter and no body. So the request reaches us
//! wherever that URL did, even through a proxy that shows us only the request's head.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::gate::Method;
use crate::protocol::PASS_NAME;

/// Ends the parameter's value when the script finds that cookies do not come back.
const WITHOUT_COOKIES: &str = "-url";

/// A post of the form.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Submission<'a> {
    /// The path and query that the visitor asked for.
    pub target: &'a str,
    /// Empty if no script ran.
    pub(super) proof: &'a str,
    pub(super) without_cookies: bool,
}

impl<'a> Submission<'a> {
    pub fn of(method: Method, target: &'a str) -> Option<Self> {
        let (target, value) = split_parameter(Some(target).filter(|_| method == Method::Post)?)?;
        let proof = value.strip_suffix(WITHOUT_COOKIES);
        Some(Self { target, proof: proof.unwrap_or(value), without_cookies: proof.is_some() })
    }
}

/// `target` without our parameter, and that parameter's value, if it is the last one.
pub(super) fn split_parameter(target: &str) -> Option<(&str, &str)> {
    let at = target.bytes().rposition(|byte| byte == b'&' || byte == b'?')?;
    let value = target[at + 1..].strip_prefix(PASS_NAME)?.strip_prefix('=')?;
    let (before, starts_query) = (&target[..at], target[at..].starts_with('?'));
    (before.contains('?') != starts_query).then_some((before, value))
}

/// `target`, written so that it fits in a header or an attribute and no browser takes it for another site's.
pub(super) fn local_url(target: &str) -> String {
    const IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
    // Browsers read a backslash in a path as a slash.
    const IN_PATH: &AsciiSet = &IN_QUERY.add(b'\\');
    let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
    let mut url = String::with_capacity(target.len() + 32);
    url.push_str(match path.as_bytes() {
        // `//other.example` names a host. `/.//other.example` is the same path on this one.
        [b'/', b'/', ..] => "/.",
        [b'/', ..] => "",
        _ => "/",
    });
    url.extend(utf8_percent_encode(path, IN_PATH).chain(utf8_percent_encode(query, IN_QUERY)));
    url
}

/// [`local_url`] with our parameter at its end, in place of one that was there.
pub(super) fn with_parameter(target: &str, value: &str) -> String {
    let mut url = local_url(split_parameter(target).map_or(target, |(target, _)| target));
    url.push(if url.contains('?') { '&' } else { '?' });
    url.extend([PASS_NAME, "=", value]);
    url
}
