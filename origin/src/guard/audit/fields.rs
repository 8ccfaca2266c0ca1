//! The named fields of a log line, by the names that servers, clouds and log shippers give them.

use std::borrow::Cow;

use super::{Request, split_request_line};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LogField {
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
    /// A whole line of another log, which a container runtime or a log shipper has wrapped.
    Line,
    /// An object with more fields.
    Group,
}

impl LogField {
    /// Case and punctuation make no difference.
    pub fn named(name: &str) -> Option<Self> {
        let (mut plain, mut length) = ([0; 32], 0);
        for byte in name.bytes().filter(u8::is_ascii_alphanumeric) {
            *plain.get_mut(length)? = byte.to_ascii_lowercase();
            length += 1;
        }
        let plain = &plain[..length];
        let prefixes = [&b"clientrequest"[..], b"httprequest", b"request", b"req", b"http", b"cs"];
        let short = prefixes.iter().find_map(|prefix| plain.strip_prefix(*prefix));
        Some(match (short.is_some(), short.unwrap_or(plain)) {
            (_, b"method" | b"verb") => Self::Method,
            (true, b"uri") | (_, b"url" | b"target" | b"urloriginal" | b"urlfull") => Self::Target,
            (_, b"originalrequesturiwithargs" | b"originalurl") => Self::Target,
            (true, b"" | b"request" | b"line") => Self::Request,
            (_, b"uri" | b"path" | b"uripath" | b"urlpath" | b"uristem") => Self::Path,
            (_, b"args" | b"query" | b"querystring" | b"qs" | b"uriquery" | b"urlquery") => Self::Query,
            (_, b"referer" | b"referrer") => Self::Referrer,
            (_, b"useragent" | b"agent" | b"ua" | b"useragentoriginal") => Self::Agent,
            (false, b"log" | b"message" | b"msg" | b"line" | b"textpayload" | b"raw") => Self::Line,
            (_, b"headers" | b"properties" | b"jsonpayload" | b"attributes" | b"fields" | b"source") => Self::Group,
            _ => return None,
        })
    }

    /// What `name` is inside an object that this field holds.
    pub fn member(self, name: &str) -> Option<Self> {
        match (self, name) {
            (Self::Target | Self::Agent, "original" | "full") => Some(self),
            (Self::Target | Self::Request | Self::Group, _) => Self::named(name),
            // An object here describes the log file, or is the wrapped line already parsed.
            (Self::Line, _) => Self::named(name).filter(|field| *field != Self::Path),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Fields<'a>([Cow<'a, str>; LogField::Group as usize + 1]);

impl<'a> Fields<'a> {
    /// Logs write `-` for what a request lacks.
    pub fn set(&mut self, field: LogField, text: Cow<'a, str>) {
        match text.trim() {
            "" | "-" => {}
            trimmed if trimmed.len() < text.len() => self.0[field as usize] = trimmed.to_owned().into(),
            _ => self.0[field as usize] = text,
        }
    }

    pub fn take_line(&mut self) -> Cow<'a, str> {
        std::mem::take(&mut self.0[LogField::Line as usize])
    }

    pub fn request(self) -> Request<'a> {
        let [mut method, mut target, request, path, query, referrer, agent, ..] = self.0;
        if let Some((written_method, written_target)) = split_request_line(&request) {
            (method, target) = (written_method.to_owned().into(), written_target.to_owned().into());
        }
        if target.is_empty() {
            target = if path.is_empty() { request } else { path };
        }
        if !query.is_empty() && !target.contains('?') {
            target = [&target, "?", query.trim_start_matches('?')].concat().into();
        }
        if method.bytes().any(|byte| byte.is_ascii_lowercase()) {
            method = method.to_ascii_uppercase().into();
        }
        Request { method: if method.is_empty() { "GET".into() } else { method }, target, referrer, agent }
    }
}
