//! A log whose header names its columns: the W3C format of IIS and CloudFront, or an export as a table.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::fields::{Fields, LogField};

pub(super) struct LogColumns {
    fields: Vec<Option<LogField>>,
    /// `None` in the W3C format, where it is a tab or a space.
    separator: Option<char>,
    /// CloudFront escapes the `%` of every escape once more.
    is_escaped_twice: bool,
}

impl LogColumns {
    /// `None` unless `line` names a column with the URL in it.
    pub fn of_header(line: &str) -> Option<Self> {
        let columns = match line.strip_prefix("#Fields:") {
            Some(names) => Self {
                fields: names.split_whitespace().map(LogField::named).collect(),
                separator: None,
                is_escaped_twice: names.contains("x-edge-"),
            },
            None => {
                let separator = ['\t', ';', ',', '|'].into_iter().find(|separator| line.contains(*separator));
                let fields = cells(line, separator?).map(|name| LogField::named(&name)).collect();
                Self { fields, separator, is_escaped_twice: false }
            }
        };
        let has_url =
            |field: &Option<LogField>| matches!(field, Some(LogField::Target | LogField::Request | LogField::Path));
        columns.fields.iter().any(has_url).then_some(columns)
    }

    /// `None` if the row has more or fewer cells than there are columns, since any of them may then be misplaced.
    pub fn parse<'a>(&self, row: &'a str) -> Option<Fields<'a>> {
        let separator = self.separator.unwrap_or_else(|| if row.contains('\t') { '\t' } else { ' ' });
        let (mut fields, mut cells) = (Fields::default(), cells(row, separator));
        for field in &self.fields {
            let (cell, Some(field)) = (cells.next()?, *field) else { continue };
            let text = match field {
                LogField::Agent if self.is_escaped_twice => {
                    percent_decode_str(&cell.replace("%25", "%")).decode_utf8_lossy().into_owned().into()
                }
                // IIS writes a space as `+`.
                LogField::Agent if separator == ' ' && !cell.contains(' ') => cell.replace('+', " ").into(),
                _ if self.is_escaped_twice => cell.replace("%25", "%").into(),
                _ => cell,
            };
            fields.set(field, text);
        }
        cells.all(|cell| cell.is_empty()).then_some(fields)
    }
}

/// A cell in quotes may hold the separator, and writes a quote twice.
fn cells(row: &str, separator: char) -> impl Iterator<Item = Cow<'_, str>> {
    let (mut is_quoted, mut last) = (false, separator);
    let mut opened_with_quote = false;
    let ends_cell = move |c: char| {
        if std::mem::replace(&mut last, c) == separator && !is_quoted {
            opened_with_quote = c == '"';
        }
        is_quoted ^= opened_with_quote && c == '"';
        c == separator && !is_quoted
    };
    row.split(ends_cell).map(|cell| match cell.trim().strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
        Some(quoted) if quoted.contains('"') => quoted.replace("\"\"", "\"").into(),
        quoted => quoted.unwrap_or(cell.trim()).into(),
    })
}
