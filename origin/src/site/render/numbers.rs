//! A range facet's numbers as one language writes them. No digit is rounded away.

use std::collections::BTreeMap;

use facetgate_shared::number::Number;
use facetgate_shared::route::Range;
use facetgate_shared::rules::FacetKind;
use fixed_decimal::Decimal;
use icu_decimal::options::GroupingStrategy;
use icu_decimal::{DecimalFormatter, DecimalFormatterPreferences};
use icu_experimental::dimension::currency::formatter::CurrencyFormatter;
use icu_locale_core::Locale;

use super::titles::fill_in;
use crate::config::Facet;

/// Holds no formatter, because threads cannot share those of ICU4X.
pub(super) struct NumberFormat {
    kind: FacetKind,
    language: DecimalFormatterPreferences,
    grouping: GroupingStrategy,
    /// The fewest decimals of a price.
    places: i16,
    /// A currency's sign or a unit, with its spaces.
    before: String,
    after: String,
}

impl NumberFormat {
    pub fn new(facet: &Facet, is_price: bool, language: &str, fallback: &str) -> Self {
        let locale = language.parse().unwrap_or(Locale::UNKNOWN);
        let money = facet.currency.as_deref().and_then(|code| money_pattern(&locale, code));
        let is_money = is_price || money.is_some();
        let (before, places, mut after) = money.unwrap_or((String::new(), if is_price { 2 } else { 0 }, String::new()));
        if let Some(unit) = facet.unit.as_ref().and_then(|unit| unit.get(language, fallback)) {
            after.extend(["\u{a0}", unit]);
        }
        // Four digits stay together, since they may be a year.
        let grouping = if is_money { GroupingStrategy::Auto } else { GroupingStrategy::Min2 };
        Self { kind: facet.kind(), language: (&locale).into(), grouping, places, before, after }
    }

    /// The currency's sign or the unit; empty without either.
    pub fn unit(&self) -> String {
        let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}');
        [&*self.before, &self.after].concat().trim_matches(is_blank).to_owned()
    }

    pub fn text(&self, number: Number) -> String {
        self.with_places(number, self.places)
    }

    /// The two ends, or one number if they are the same.
    pub fn span(&self, low: Number, high: Number) -> String {
        self.joined(low, high, self.places)
    }

    /// A filter in words. Whole amounts of money go without their decimals.
    pub fn range(&self, range: Range, wording: &BTreeMap<String, String>) -> String {
        let is_whole = [range.low, range.high].into_iter().flatten().all(|end| end.parts().1 >= 0);
        let places = if is_whole { 0 } else { self.places };
        match (range.low, range.high) {
            (Some(low), Some(high)) => self.joined(low, high, places),
            (Some(low), None) => fill_in(&wording["range_from"], &[("{low}", &self.with_places(low, places))]),
            (None, Some(high)) => fill_in(&wording["range_until"], &[("{high}", &self.with_places(high, places))]),
            (None, None) => String::new(),
        }
    }

    fn joined(&self, low: Number, high: Number, places: i16) -> String {
        let first = self.with_places(low, places);
        if low == high { first } else { first + " – " + &self.with_places(high, places) }
    }

    /// As a visitor would type it: with no currency, unit or grouping.
    pub fn bare(&self, number: Number) -> String {
        self.digits(number, if number.parts().1 >= 0 { 0 } else { self.places }, GroupingStrategy::Never)
    }

    fn with_places(&self, number: Number, places: i16) -> String {
        [&*self.before, &self.digits(number, places, self.grouping), &self.after].concat()
    }

    fn digits(&self, number: Number, places: i16, grouping: GroupingStrategy) -> String {
        if self.kind == FacetKind::Dates {
            return self.kind.print(number);
        }
        let (significand, exponent) = number.parts();
        let mut decimal = Decimal::from(significand);
        decimal.absolute.multiply_pow10(exponent as i16);
        decimal.absolute.trim_start();
        decimal.absolute.pad_end(-places);
        let formatter = DecimalFormatter::try_new(self.language, grouping.into()).expect("the data is compiled in");
        formatter.format(&decimal).to_string()
    }
}

/// What stands before an amount, its usual decimals, and what stands after it. ICU4X's own output would round.
fn money_pattern(locale: &Locale, code: &str) -> Option<(String, i16, String)> {
    let formatter = CurrencyFormatter::try_new_symbol(locale.into(), code.parse().ok()?, Default::default()).ok()?;
    let one = formatter.format_fixed_decimal(&Decimal::from(1)).to_string();
    let (before, after) = (one.split(char::is_numeric).next()?, one.rsplit(char::is_numeric).next()?);
    Some((before.to_owned(), one.matches(char::is_numeric).count() as i16 - 1, after.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact_and_written_as_the_language_has_it() {
        for (settings, is_price, language, number, expected) in [
            ("currency = 'EUR'", true, "de", "1289.5", "1.289,50\u{a0}€"),
            ("currency = 'USD'", true, "en", "1289.5", "$1,289.50"),
            ("currency = 'USD'", true, "en", "0.125", "$0.125"),
            ("currency = 'JPY'", true, "en", "1200", "¥1,200"),
            ("", true, "en", "48", "48.00"),
            ("", true, "en", "0", "0.00"),
            ("", false, "en", "1850", "1850"),
            ("unit = 'km'", false, "de", "-120000.5", "-120.000,5\u{a0}km"),
        ] {
            let facet = toml::from_str(&format!("kind = 'range'\n{settings}")).unwrap();
            let format = NumberFormat::new(&facet, is_price, language, "en");
            assert_eq!(format.text(Number::parse(number).unwrap()), expected);
        }
    }
}
