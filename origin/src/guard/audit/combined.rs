//! The combined log format, with any fields before it or after it:
//!
//! `host - user [time] "GET /shop HTTP/1.1" 200 512 "referrer" "agent"`

use std::borrow::Cow;

use super::{Request, split_request_line};

pub(super) fn parse(line: &str) -> Option<Request<'_>> {
    let rest = line.match_indices(']').find_map(|(at, _)| line[at + 1..].strip_prefix(" \""))?;
    let (request_line, rest) = until_quote(rest)?;
    let (method, target) = split_request_line(request_line)?;
    // The common format ends here.
    let (referrer, rest) = next_quoted(rest);
    let (agent, _) = next_quoted(rest);
    Some(Request { method: method.into(), target: unescaped(target), referrer: referrer.into(), agent: agent.into() })
}

fn next_quoted(text: &str) -> (&str, &str) {
    text.split_once('"').and_then(|(_, rest)| until_quote(rest)).unwrap_or_default()
}

/// What stands before and after the first quote that no backslash escapes.
fn until_quote(text: &str) -> Option<(&str, &str)> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let (end, _) = text.match_indices('"').find(|&(at, _)| !is_escaped(at))?;
    Some((&text[..end], &text[end + 1..]))
}

/// Servers log a byte outside ASCII as `\xD0`, which a URL writes as `%D0`.
fn unescaped(target: &str) -> Cow<'_, str> {
    if !target.contains('\\') {
        return target.into();
    }
    target.replace("\\\\", "%5C").replace("\\\"", "%22").replace("\\x", "%").into()
}
