//! What one cell says: a name, a list, a number, yes or no.

use std::borrow::Cow;

use facetgate_shared::slug::fold;

/// Without the space, padding and stray byte order marks that exports leave around a text.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}'))
}

/// Column names with the same key are one name: `Start Year`, `start_year`, `start-year`.
pub fn name_key(name: &str) -> String {
    let folded = fold(trim(name));
    let words = folded.split(|c: char| c.is_whitespace() || c == '_' || c == '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// The values of a list. A backslash before the separator makes it part of a value.
pub fn split<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let mut rest = Some(text);
    let values = std::iter::from_fn(move || {
        let text = rest?;
        // Searching for one character needs no set-up, which matters in short cells.
        let first = separator.chars().next()?;
        let mut starts = text.match_indices(first).map(|(at, _)| at);
        let end = starts.find(|&at| text[at..].starts_with(separator) && !text[..at].ends_with('\\'));
        rest = end.map(|end| &text[end + separator.len()..]);
        let value = trim(&text[..end.unwrap_or(text.len())]);
        Some(if value.contains('\\') {
            value.replace(&format!("\\{separator}"), separator).into()
        } else {
            value.into()
        })
    });
    values.filter(|value: &Cow<str>| !value.is_empty())
}

/// Reads `1200`, `1200.0`, `1.2e3`, `1,200` and `1 200`.
pub fn whole_number(text: &str) -> Result<i64, String> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    let groups: Vec<_> = text.split(|c: char| c.is_whitespace() || ",.'’".contains(c)).collect();
    let leads = (1..=3).contains(&groups[0].trim_start_matches('-').len()) && !groups[0].starts_with('0');
    let grouped = leads && groups[1..].iter().all(|group| group.len() == 3);
    if grouped && groups.len() == 2 && text.ends_with(".000") {
        return Err(format!("`{text}` may be {0} or {0}000; write it with digits alone", groups[0]));
    }
    let decimal = || text.replace(',', ".").parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    let number = groups.concat().parse().ok().filter(|_| grouped).or_else(|| decimal().map(|number| number as i64));
    number.ok_or_else(|| format!("`{text}` is not a whole number; write one, or leave the cell empty"))
}

pub fn flag(text: &str) -> Result<bool, String> {
    match &*fold(text) {
        "true" | "yes" | "y" | "1" | "x" => Ok(true),
        "false" | "no" | "n" | "0" => Ok(false),
        _ => Err(format!("`{text}` is neither yes nor no; write one of those, or leave the cell empty")),
    }
}

/// Refuses what a spreadsheet shows for a formula that failed. Saved as CSV, that is in the program's language.
pub fn check_computed(text: &str) -> Result<(), String> {
    const ERRORS: &str = "#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #DATA! #ERROR! #NV #BEZUG! \
        #WERT! #ZAHL! #VALEUR! #NOM? #N/D #¡REF! #¡VALOR! #¡DIV/0! #¿NOMBRE? #VALOR! #VALORE! #RIF! #NOME? #N/B #Н/Д";
    match text.starts_with('#') && ERRORS.split(' ').any(|error| error == text) {
        true => Err(format!("`{text}` is a formula's error; mend the formula, or empty the cell")),
        false => Ok(()),
    }
}

/// A number in any local spelling, perhaps with a currency or percent sign.
pub fn is_figure(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && !text.contains(char::is_alphabetic)
}
