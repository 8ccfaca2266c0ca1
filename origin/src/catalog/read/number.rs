//! Numbers as people write them, and the decimal mark and unit of one column.

use facetgate_shared::number::Number;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::unit::{agree, is_unit, suits};
use crate::config::DecimalMark;

const LONGEST: usize = 80;
/// Where these stand before a number, a comma separates thousands.
const POINT_SIGNS: [&str; 6] = ["$", "£", "¥", "￥", "₹", "₩"];

/// A number's meaning with each decimal mark; at least one exists.
#[derive(Debug, Clone)]
pub struct NumberReadings {
    text: String,
    with_point: Option<Number>,
    with_comma: Option<Number>,
    /// As it is written, such as `€` or `kg`.
    pub unit: Option<String>,
    /// Whether a program could have written it: digits, and at most a sign and a point.
    is_plain: bool,
}

/// A spelling of `number` that means the same under either decimal mark. It is for numbers that a file stores as such.
pub fn exact(number: &str) -> String {
    if number.contains(['e', 'E']) { number.to_owned() } else { format!("{number}e0") }
}

impl NumberReadings {
    pub fn parse(text: &str) -> Option<Self> {
        let plain = Number::parse(text);
        let (with_point, with_comma, unit) = match plain {
            Some(_) if text.contains(['e', 'E']) || !text.contains('.') => (plain, plain, None),
            Some(_) => (plain, reading(text.trim_start_matches(['-', '+']), ',', text.starts_with('-')), None),
            None => readings(text)?,
        };
        with_point.or(with_comma)?;
        Some(Self { text: text.to_owned(), with_point, with_comma, unit, is_plain: plain.is_some() })
    }

    /// The one mark with which this is a number.
    fn settles(&self) -> Option<DecimalMark> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// Such as `1.289` and `1,289`.
    pub fn is_ambiguous(&self) -> bool {
        self.settles().is_none() && self.with_point != self.with_comma
    }

    pub fn is_positive(&self) -> bool {
        self.with_point.or(self.with_comma) > Some(Number::default())
    }

    fn customary_mark(&self) -> Option<DecimalMark> {
        let is_signed = POINT_SIGNS.iter().any(|sign| self.text.starts_with(sign));
        (is_signed && self.text.contains(',')).then_some(DecimalMark::Point)
    }
}

/// With a decimal point, with a decimal comma, and the unit.
fn readings(text: &str) -> Option<(Option<Number>, Option<Number>, Option<String>)> {
    let text: String = Some(text).filter(|text| text.len() <= LONGEST)?.chars().filter_map(in_ascii).collect();
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = bracketed.unwrap_or(&text);
    let (first, end) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())? + 1);
    // The point in `Fr.12` belongs to the word, and that in `$.50` to the number.
    let word = text[..first].strip_suffix(['.', ',']).filter(|word| !word.ends_with(char::is_alphabetic));
    let (before, after) = (word.unwrap_or(&text[..first]), &text[end..]);
    // `12,-` is a price with no cents.
    let after = after.strip_prefix(['.', ',']).map_or(after, |rest| rest.trim_start_matches('-'));
    let is_negative = bracketed.is_some() || before.contains('-');
    let (digits, before, after) = (&text[before.len()..end], before.trim_matches([' ', '-', '+']), after.trim());
    let units = Vec::from_iter([after, before].into_iter().filter(|unit| !unit.is_empty()));
    if !units.iter().all(|unit| is_unit(unit) && agree(unit, units[0])) {
        return None;
    }
    let unit = units.first().map(|unit| unit.to_string());
    Some((reading(digits, '.', is_negative), reading(digits, ',', is_negative), unit))
}

/// Brings digits, signs and spaces of any script to ASCII, and drops marks of direction.
fn in_ascii(c: char) -> Option<char> {
    let is_digit = |c: &char| c.general_category() == GeneralCategory::DecimalNumber;
    Some(match c {
        '\u{200e}' | '\u{200f}' | '\u{61c}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => return None,
        '−' | '–' | '—' | '－' => '-',
        '’' | '‘' | 'ʼ' | '٬' => '\'',
        '．' => '.',
        '，' => ',',
        _ if c.is_whitespace() => ' ',
        // Unicode keeps each script's digits together, from zero up.
        _ if !c.is_ascii() && is_digit(&c) => {
            char::from_digit(('\0'..c).rev().take_while(is_digit).count() as u32 % 10, 10)?
        }
        _ => c,
    })
}

/// Groups are of three digits, or of two before the last, as in India.
fn reading(digits: &str, mark: char, is_negative: bool) -> Option<Number> {
    let (whole, fraction) = digits.split_once([mark, '٫']).unwrap_or((digits, ""));
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    let groups = Vec::from_iter(whole.split(|c| Some(c) == separator));
    if let [first, middle @ .., last] = &groups[..] {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let is_even = last.len() == 3 && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size));
        if !(leads && is_even && matches!(separator, Some('.' | ',' | ' ' | '\''))) {
            return None;
        }
    }
    let whole = groups.concat();
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    Number::parse(&format!("{}{whole}.{fraction}", if is_negative { "-" } else { "" })).filter(|_| is_digits)
}

/// Who wrote a number, which decides what `1.289` means where nothing else does.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    /// Of a record or a shop's export. A plain decimal is at home there, whatever other texts look like.
    Program,
}

/// How one column writes its numbers, as far as that is known.
#[derive(Default)]
pub struct Notation {
    /// Each with the text that settled it.
    mark: Option<(DecimalMark, String)>,
    unit: Option<(String, String)>,
    /// `import.decimal_mark`, for a column that does not settle its own.
    setting: Option<DecimalMark>,
    currency: Option<String>,
}

impl Notation {
    pub fn new(setting: Option<DecimalMark>, currency: Option<String>) -> Self {
        Self { setting, currency, ..Self::default() }
    }

    pub fn unit(&self) -> Option<&str> {
        self.unit.as_ref().map(|(unit, _)| unit.as_str())
    }

    pub fn is_unsure_of(&self, number: &NumberReadings) -> bool {
        self.mark.is_none() && number.is_ambiguous()
    }

    pub fn learn_mark(&mut self, number: &NumberReadings, author: Author) {
        if self.mark.is_none() && !(number.is_plain && author == Author::Program) {
            self.mark = number.settles().map(|mark| (mark, number.text.clone()));
        }
    }

    pub fn read(&mut self, number: &NumberReadings, author: Author) -> Result<Number, String> {
        self.learn_mark(number, author);
        if self.unit.is_none() {
            self.unit = number.unit.clone().map(|unit| (unit, number.text.clone()));
        }
        let text = &number.text;
        if let Some(unit) = &number.unit {
            if let Some(code) = self.currency.as_ref().filter(|code| !suits(unit, code)) {
                return Err(format!("`{text}` is not in {code}; convert it, or change the facet's `currency`"));
            }
            if let Some((_, first)) = self.unit.as_ref().filter(|(first, _)| !agree(first, unit)) {
                return Err(format!("`{text}` has another unit than `{first}`; write the whole column in one"));
            }
        }
        let settled = self.mark.as_ref().map(|(mark, _)| *mark);
        let mark = match author {
            Author::Program if number.is_plain => {
                settled.filter(|_| number.is_ambiguous()).or(Some(DecimalMark::Point))
            }
            _ => settled.or(self.setting).or_else(|| number.customary_mark()),
        };
        let read = match mark {
            Some(DecimalMark::Point) => number.with_point,
            Some(DecimalMark::Comma) => number.with_comma,
            None => number.with_point.filter(|_| !number.is_ambiguous()),
        };
        read.ok_or_else(|| match (&self.mark, number.with_point.zip(number.with_comma)) {
            (None, Some((with_point, with_comma))) => format!(
                "`{text}` is ambiguous; set `import.decimal_mark` to \".\" if it is {with_point}, or to \",\" if it is {with_comma}"
            ),
            (mark, _) => format!(
                "`{text}` has another decimal mark than `{}`; write the whole column one way",
                mark.as_ref().map_or("", |(_, first)| first)
            ),
        })
    }
}

pub fn not_a_number(text: &str) -> String {
    format!("`{text:.LONGEST$}` is not a number; correct it, or name it in `import.blanks` if it stands for none")
}
