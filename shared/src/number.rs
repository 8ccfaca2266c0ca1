//! Exact decimal numbers and dates: the values of a range facet.

use std::fmt;

const DIGITS: usize = 17;
const SCALE: i64 = 10_i64.pow(DIGITS as u32);
/// The powers of ten that a number's first digit may stand for.
const POWERS: std::ops::RangeInclusive<i32> = -30..=60;

/// A decimal of up to 17 significant digits. A date is the number `YYYYMMDD`.
///
/// It is held as one integer that sorts as the numbers do: the sign, the power of the first digit, then the digits.
/// So bitmaps, columns and a search server all compare numbers exactly, and none of them needs floats.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Number(i64);

impl Number {
    /// `significand × 10^exponent`. `None` if that has too many digits, or is too large or too small.
    pub fn new(significand: i64, exponent: i32) -> Option<Self> {
        let (mut digits, mut exponent) = (significand.checked_abs()?, exponent);
        let Some(mut length) = digits.checked_ilog10().map(|power| power + 1) else { return Some(Self(0)) };
        while length > DIGITS as u32 && digits % 10 == 0 {
            (digits, exponent, length) = (digits / 10, exponent.checked_add(1)?, length - 1);
        }
        let power = exponent.checked_add(length as i32 - 1).filter(|power| POWERS.contains(power))?;
        let padded = digits * 10_i64.pow((DIGITS as u32).checked_sub(length)?);
        Some(Self(significand.signum() * (i64::from(power - POWERS.start() + 1) * SCALE + padded)))
    }

    /// The significand, with no zeros at its end, and the exponent.
    pub fn parts(self) -> (i64, i32) {
        if self.0 == 0 {
            return (0, 0);
        }
        let (mut digits, mut exponent) =
            (self.0 % SCALE, (self.0.abs() / SCALE) as i32 + POWERS.start() - DIGITS as i32);
        while digits != 0 && digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        (digits, exponent)
    }

    /// An integer with the same order. No number has `i64::MIN` or `i64::MAX`.
    pub const fn key(self) -> i64 {
        self.0
    }

    pub const fn from_key(key: i64) -> Self {
        Self(key)
    }

    /// Reads a number as programs write it: `-12.50`, `.5`, `1e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let (decimal, power) = match text.split_once(['e', 'E']) {
            Some((decimal, power)) => (decimal, power.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = decimal.strip_prefix(['-', '+']).unwrap_or(decimal);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        // Zeros wait until another digit follows, so that any number of them may pad either end.
        let (mut digits, mut zeros) = (0_i64, 0_u32);
        for byte in whole.bytes().chain(fraction.bytes()) {
            match byte {
                b'0' => zeros += u32::from(digits != 0),
                b'1'..=b'9' => {
                    digits = digits.checked_mul(10_i64.checked_pow(zeros + 1)?)?.checked_add((byte - b'0').into())?;
                    zeros = 0;
                }
                _ => return None,
            }
        }
        let exponent = i64::from(power) + i64::from(zeros) - fraction.len() as i64;
        Self::new(if decimal.starts_with('-') { -digits } else { digits }, exponent.try_into().ok()?)
    }

    /// `None` if there is no such day in the years 0 to 9999.
    pub fn of_date(year: u16, month: u8, day: u8) -> Option<Self> {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let days = match month {
            2 => 28 + u8::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        let exists = year <= 9999 && (1..=12).contains(&month) && (1..=days).contains(&day);
        Self::new(i64::from(year) * 10_000 + i64::from(month) * 100 + i64::from(day), 0).filter(|_| exists)
    }

    /// Reads `2026-01-31`.
    pub fn parse_date(text: &str) -> Option<Self> {
        let (year, rest) = text.split_once('-').filter(|(year, _)| year.len() == 4 && !text.contains('+'))?;
        let (month, day) = rest.split_once('-')?;
        Self::of_date(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
    }

    /// The year, month and day of a number that is a date.
    pub fn date(self) -> (u16, u8, u8) {
        let (digits, exponent) = self.parts();
        let whole = digits.saturating_mul(10_i64.saturating_pow(exponent.max(0) as u32));
        ((whole / 10_000) as u16, (whole / 100 % 100) as u8, (whole % 100) as u8)
    }
}

/// The shortest spelling that has no exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (significand, exponent) = self.parts();
        let (sign, digits) = (if significand < 0 { "-" } else { "" }, significand.unsigned_abs().to_string());
        let (places, whole) = (exponent.unsigned_abs() as usize, digits.len() as i32 + exponent);
        match whole {
            _ if exponent >= 0 => write!(f, "{sign}{digits}{:0<places$}", ""),
            ..=0 => write!(f, "{sign}0.{digits:0>places$}"),
            _ => write!(f, "{sign}{}.{}", &digits[..whole as usize], &digits[whole as usize..]),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_spelling_of_a_number_prints_one_way() {
        for (printed, spellings) in [
            ("20", &["20", "020", "+20", "20.", "20.000000000000000000000000", "2e1", "0.2E+2"][..]),
            ("0", &["0", "-0", ".0", "0e99"]),
            ("-0.05", &["-.05", "-5e-2"]),
            ("19.989999999999998", &["19.989999999999998"]),
            ("100000000000000000000", &["100000000000000000000"]),
        ] {
            spellings.iter().for_each(|text| assert_eq!(Number::parse(text).unwrap().to_string(), printed));
        }
        for text in ["", ".", "-", "1.2.3", "1,5", "1e", "nan", "1e61", "1e-31", "1.00000000000000001", "١"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_date_is_a_day_that_exists() {
        assert_eq!(Number::parse_date("2000-2-29").map(Number::date), Some((2000, 2, 29)));
        assert_eq!(Number::parse_date("2020-10-10").map(Number::date), Some((2020, 10, 10)));
        assert_eq!(["1900-02-29", "2020-13-01", "20-01-01", "2020-01"].map(Number::parse_date), [None; 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn numbers_sort_as_wide_integers_do_and_print_back(
            pair in proptest::array::uniform2((prop_oneof![-30..30_i64, 1 - SCALE..SCALE], -9..9_i32)),
        ) {
            let [a, b] = pair.map(|(significand, exponent)| Number::new(significand, exponent).unwrap());
            let [wide_a, wide_b] = pair.map(|(significand, exponent)| i128::from(significand) * 10_i128.pow((exponent + 9) as u32));
            prop_assert_eq!(a.cmp(&b), wide_a.cmp(&wide_b));
            prop_assert_eq!(Number::parse(&a.to_string()), Some(a));
        }
    }
}
