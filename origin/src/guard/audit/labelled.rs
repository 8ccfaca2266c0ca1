//! A line of named fields: `method=GET path="/shop"` in logfmt, or `method:GET` between tabs in LTSV.

use super::fields::{Fields, LogField};
use super::quoted::until_quote;

pub(super) fn parse(line: &str) -> Fields<'_> {
    let (between, within) = if line.contains('\t') { ('\t', [':', '=']) } else { (' ', ['=', '=']) };
    let (mut fields, mut rest) = (Fields::default(), line);
    while let Some((before, after)) = rest.split_once(within) {
        let quoted = after.strip_prefix('"').and_then(until_quote);
        let (value, unread) = quoted.or_else(|| after.split_once(between)).unwrap_or((after, ""));
        if let Some(field) = before.rsplit(between).next().and_then(LogField::named) {
            fields.set(field, value.into());
        }
        rest = unread;
    }
    fields
}
