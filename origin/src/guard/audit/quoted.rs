//! A line with the request in quotes, and any fields before it or after it:
//!
//! | format | line |
//! |---|---|
//! | combined | `host - user [time] "GET /shop HTTP/1.1" 200 512 "referrer" "agent"` |
//! | AWS | `https time … "GET https://host/shop HTTP/1.1" "agent" …` |
//! | HAProxy | `… {captured|headers} "GET /shop HTTP/1.1"` |

use std::borrow::Cow;

use super::{Request, split_request_line};

pub(super) fn parse(line: &str) -> Option<Request<'_>> {
    let (before, (method, target), rest) = memchr::memchr_iter(b'"', line.as_bytes()).find_map(|at| {
        let (before, rest) = (&line[..at], &line[at + 1..]);
        // After `=` or `:` the quote opens a named field, which another reader takes with its neighbours.
        let starts_field = before.is_empty() || before.ends_with([' ', '\t', '|']);
        let (request_line, rest) = until_quote(Some(rest).filter(|_| starts_field)?)?;
        let request = split_request_line(request_line).filter(|(_, target)| target.contains('/'))?;
        Some((before, request, rest))
    })?;
    let (first, after_first) = next_quoted(rest);
    let (referrer, agent) = match rest {
        "" => captured_headers(before),
        // With no status between them, the agent follows the request.
        _ if rest.starts_with(" \"") && !first.contains("://") && !first.starts_with(|c: char| c.is_ascii_digit()) => {
            ("", first)
        }
        _ => (first, next_quoted(after_first).0),
    };
    Some(Request { method: method.into(), target: unescaped(target), referrer: referrer.into(), agent: agent.into() })
}

/// HAProxy does not name the headers that it captured, so the referrer and the agent are told by their looks.
fn captured_headers(before: &str) -> (&str, &str) {
    let headers = before.split_once('{').and_then(|(_, rest)| rest.split_once('}')).unwrap_or_default().0.split('|');
    let is_url = |header: &&str| header.starts_with("http://") || header.starts_with("https://");
    let agent = headers.clone().find(|header| !is_url(header) && header.contains(['/', ' ']));
    (headers.clone().find(is_url).unwrap_or_default(), agent.unwrap_or_default())
}

fn next_quoted(text: &str) -> (&str, &str) {
    text.split_once('"').and_then(|(_, rest)| until_quote(rest)).unwrap_or_default()
}

/// What stands before and after the first quote that no backslash escapes.
pub(super) fn until_quote(text: &str) -> Option<(&str, &str)> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let end = memchr::memchr_iter(b'"', text.as_bytes()).find(|&at| !is_escaped(at))?;
    Some((&text[..end], &text[end + 1..]))
}

/// Servers log a byte outside ASCII as `\xD0`, which a URL writes as `%D0`.
fn unescaped(target: &str) -> Cow<'_, str> {
    if !target.contains('\\') {
        return target.into();
    }
    target.replace("\\\\", "%5C").replace("\\\"", "%22").replace("\\x", "%").into()
}
