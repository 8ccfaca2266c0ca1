//! A log line in JSON, with the field names of nginx, Caddy, Traefik, Cloudflare or Google Cloud.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Request, split_request_line};
use crate::decode::Borrowed;

#[derive(Clone, Copy)]
enum Field {
    Method,
    /// The target as it was asked for.
    Target,
    /// `GET /shop HTTP/1.1`, or an object with more fields.
    Request,
    /// It may lack the query, and nginx's `uri` may be rewritten.
    Path,
    Query,
    Referrer,
    Agent,
    Headers,
}

const FIELDS: usize = Field::Headers as usize + 1;

impl Field {
    /// Case, `_` and `-` make no difference.
    fn named(name: &str) -> Option<Self> {
        let (mut plain, mut length) = ([0; 24], 0);
        for byte in name.bytes().filter(u8::is_ascii_alphanumeric) {
            *plain.get_mut(length)? = byte.to_ascii_lowercase();
            length += 1;
        }
        let plain = &plain[..length];
        let short = [&b"clientrequest"[..], b"request", b"http"].iter().find_map(|prefix| plain.strip_prefix(*prefix));
        Some(match (short.is_some(), short.unwrap_or(plain)) {
            (_, b"method") => Self::Method,
            (true, b"uri") | (_, b"url" | b"target") => Self::Target,
            (true, b"" | b"request" | b"line") | (false, b"req") => Self::Request,
            (_, b"uri" | b"path") => Self::Path,
            (_, b"args" | b"query" | b"querystring") => Self::Query,
            (_, b"referer" | b"referrer") => Self::Referrer,
            (_, b"useragent" | b"agent" | b"ua") => Self::Agent,
            (_, b"headers") => Self::Headers,
            _ => return None,
        })
    }
}

pub(super) fn parse(line: &str) -> Option<Request<'_>> {
    let (mut texts, mut json) = (<[Cow<str>; FIELDS]>::default(), serde_json::Deserializer::from_str(line));
    Fill { texts: &mut texts, field: Field::Headers }.deserialize(&mut json).and_then(|()| json.end()).ok()?;
    let [mut method, mut target, request, path, query, referrer, agent, _] = texts;
    if let Some((written_method, written_target)) = split_request_line(&request) {
        (method, target) = (written_method.to_owned().into(), written_target.to_owned().into());
    }
    if target.is_empty() {
        target = if path.is_empty() { request } else { path };
    }
    if !matches!(&*query, "" | "-") && !target.contains('?') {
        target = [&target, "?", query.trim_start_matches('?')].concat().into();
    }
    Some(Request { method: if method.is_empty() { "GET".into() } else { method }, target, referrer, agent })
}

/// Reads the value of `field`: a text, a list of them as for a header, or an object with more fields.
struct Fill<'t, 'a> {
    texts: &'t mut [Cow<'a, str>; FIELDS],
    field: Field,
}

impl<'a> DeserializeSeed<'a> for Fill<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Fill<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a text")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<(), E> {
        self.texts[self.field as usize] = text.into();
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.texts[self.field as usize] = text.to_owned().into();
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Fill { texts: self.texts, field: self.field })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        let has_fields = matches!(self.field, Field::Request | Field::Headers | Field::Target);
        while let Some(Borrowed(name)) = object.next_key()? {
            match Field::named(&name).filter(|_| has_fields) {
                Some(field) => object.next_value_seed(Fill { texts: self.texts, field })?,
                None => _ = object.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
