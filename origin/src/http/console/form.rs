//! Forms that change only what the operator changed.
//!
//! Beside each input `NAME`, a hidden `was.NAME` holds what the page showed. An input that still equals it is
//! left alone, so nothing is lost that a form does not show or cannot carry exactly.

use std::str::FromStr;

use axum::extract::{FromRequest, Request};
use axum::http::Method;
use bytes::Bytes;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::Expected;
use crate::catalog::model::MAX_RECORD_BYTES;
use crate::decode::{Invalid, Text};
use crate::http::limits::check_length;
use crate::http::problem::Problem;

/// A whole record, twice over, with every byte escaped.
pub const MAX_BYTES: usize = 8 * MAX_RECORD_BYTES;

/// A request's parameters, and the fields of its form if it is a POST.
#[derive(Default)]
pub struct Form(IndexMap<String, String>);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        check_length(request.headers(), MAX_BYTES)?;
        let mut form = Self::of_query(request.uri());
        if request.method() == Method::POST {
            form.read(&Bytes::from_request(request, state).await?);
        }
        Ok(form)
    }
}

/// An input, as a page shows it.
#[derive(Serialize)]
pub struct FormField {
    pub name: String,
    /// What the operator typed, or else what is stored.
    pub value: String,
    pub stored: String,
    /// What the operator saw before, if someone else has changed it since.
    pub before: Option<String>,
    pub typed: bool,
}

impl Form {
    pub fn of_query(uri: &axum::http::Uri) -> Self {
        let mut form = Self::default();
        form.read(uri.query().unwrap_or_default().as_bytes());
        form
    }

    fn read(&mut self, encoded: &[u8]) {
        self.0.extend(url::form_urlencoded::parse(encoded).map(|(name, value)| (name.into(), unix_lines(&value))));
    }

    /// Empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// `None` if it is blank.
    pub fn parse<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>, Invalid> {
        let text = Some(self.get(name).trim()).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|_| Invalid::new(name, format!("write {expected}")))).transpose()
    }

    /// From 1 to `pages`.
    pub fn page(&self, pages: u64) -> u64 {
        self.get("page").parse().unwrap_or(1).clamp(1, pages.max(1))
    }

    /// A form without its version matches none.
    pub fn version(&self) -> Expected {
        Expected::OneOf(self.get("version").to_owned())
    }

    pub fn was(&self, name: &str) -> Option<&str> {
        self.0.get(&format!("was.{name}")).map(String::as_str)
    }

    /// The inputs that the operator changed, and their new values.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        all.filter(|(name, value)| self.was(name).is_some_and(|was| was != *value))
    }

    /// After a refusal, this lays the operator's changes over what is stored now.
    pub fn input(&self, name: impl Into<String>, stored: &str) -> FormField {
        let (name, stored) = (name.into(), unix_lines(stored));
        let was = self.was(&name);
        let typed = was.is_some_and(|was| self.has(&name) && was != self.get(&name));
        let before = was.filter(|was| *was != stored).map(str::to_owned);
        FormField {
            value: if typed { self.get(&name).to_owned() } else { stored.clone() },
            name,
            stored,
            before,
            typed,
        }
    }

    /// The input `KEY.LANGUAGE`.
    pub fn translation(&self, key: &str, text: Option<&Text>, language: &str, fallback: &str) -> FormField {
        let stored = text.and_then(|text| text.written_in(language, fallback));
        self.input(format!("{key}.{language}"), stored.unwrap_or_default())
    }
}

/// Browsers send every line end as CR LF.
fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// In a patch, where a blank input removes its field.
pub fn text_or_null(text: &str) -> Value {
    json!(Some(text.trim()).filter(|text| !text.is_empty()))
}

/// As [`text_or_null`], for an input with an entry on each line.
pub fn lines_or_null(text: &str) -> Value {
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    json!(Some(lines).filter(|lines| !lines.is_empty()))
}
