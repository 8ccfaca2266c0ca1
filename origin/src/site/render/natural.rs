//! The natural order of values: numbers by size, then clothing sizes from small to large, then words.

use crate::index::text::Collation;

/// Texts sort as their lists of pieces do.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Piece {
    /// In millionths.
    Number(i128),
    /// Steps from M.
    Size(i32),
    Words(Vec<u8>),
}

const FRACTIONS: [(char, &str); 9] = [
    ('½', " 1/2"),
    ('⅓', " 1/3"),
    ('⅔', " 2/3"),
    ('¼', " 1/4"),
    ('¾', " 3/4"),
    ('⅛', " 1/8"),
    ('⅜', " 3/8"),
    ('⅝', " 5/8"),
    ('⅞', " 7/8"),
];

pub(super) fn pieces(text: &str, collation: &Collation) -> Vec<Piece> {
    if let Some(sizes) = sizes(text) {
        return sizes;
    }
    let text = FRACTIONS.iter().fold(text.replace('−', "-"), |text, (sign, plain)| text.replace(*sign, plain));
    let (mut rest, mut pieces) = (text.trim(), Vec::new());
    // Further on, a hyphen joins two numbers, as in 10-12.
    let mut sign = 1.0;
    if let Some(unsigned) = rest.strip_prefix('-').filter(|unsigned| number(unsigned).is_some()) {
        (rest, sign) = (unsigned, -1.0);
    }
    while !rest.is_empty() {
        if let Some((number, after)) = number(rest) {
            pieces.push(Piece::Number((std::mem::replace(&mut sign, 1.0) * number * 1e6).round() as i128));
            rest = after;
        } else {
            let (words, after) = rest.split_at(rest.find(|next: char| next.is_ascii_digit()).unwrap_or(rest.len()));
            pieces.push(Piece::Words(collation.key(&words.to_lowercase())));
            rest = after;
        }
    }
    pieces
}

/// Reads `XL`, `2XL`, `X-Large` or `S/M`, with any remark after it.
fn sizes(text: &str) -> Option<Vec<Piece>> {
    let text = text.to_lowercase().replace("extra", "x").replace("x-", "x").replace("x ", "x");
    let sizes = text.split(['/', '-', ' ', '(']).filter(|word| !word.is_empty()).map_while(size);
    Some(Vec::from_iter(sizes.map(Piece::Size))).filter(|sizes| !sizes.is_empty())
}

fn size(word: &str) -> Option<i32> {
    let (times, letters) = digits(word);
    let base = letters.trim_start_matches('x');
    let extras = match letters.len() - base.len() {
        written if times.is_empty() => i32::try_from(written).ok()?,
        1 => times.parse::<u8>().ok()?.into(),
        _ => return None,
    };
    match base {
        "s" | "small" => Some(-1 - extras),
        "m" | "medium" if extras == 0 => Some(0),
        "l" | "large" => Some(1 + extras),
        "" if !times.is_empty() => Some(1 + extras),
        _ => None,
    }
}

fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The number that `text` starts with, and the rest: `9.5`, `9,5`, `1,000`, `1/2` or `1 1/2`.
fn number(text: &str) -> Option<(f64, &str)> {
    if let Some(found) = fraction(text) {
        return Some(found);
    }
    let (first, mut rest) = digits(text);
    let mut whole: f64 = first.parse().ok()?;
    while let Some((group, after)) = rest.strip_prefix(',').map(digits).filter(|(group, _)| group.len() == 3) {
        (whole, rest) = (whole * 1000.0 + group.parse::<f64>().ok()?, after);
    }
    let decimals = rest.strip_prefix(['.', ',']).map(digits).filter(|(decimals, _)| !decimals.is_empty());
    let decimals = decimals.and_then(|(decimals, after)| Some((format!("0.{decimals}").parse().ok()?, after)));
    let part = decimals.or_else(|| fraction(rest.strip_prefix([' ', '-'])?.trim_start()));
    Some(part.map_or((whole, rest), |(part, after)| (whole + part, after)))
}

/// Only what a ruler would show, because 32/34 and 6/8 are pairs of sizes.
fn fraction(text: &str) -> Option<(f64, &str)> {
    let (above, rest) = digits(text);
    let (below, rest) = digits(rest.strip_prefix('/')?);
    let (above, below) = (above.parse::<u8>().ok()?, below.parse::<u8>().ok()?);
    let is_usual = above == 1 || below == 3 || (below.is_power_of_two() && above % 2 == 1);
    (above < below && is_usual).then(|| (f64::from(above) / f64::from(below), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_by_size_and_clothes_from_small_to_large() {
        let collation = Collation::new("en");
        for ordered in [
            &["-10", "-2.5", "0", "1/4", "½", "1", "1 1/2\"", "1¾", "2", "9", "9,5", "10", "10+", "32/34", "1,000"][..],
            &["75", "3XS", "XXS", "XS", "Small", "S/M", "M", "L", "X-Large", "2XL", "XXXL", "4X", "One size"],
            &["2-4 years", "10-12 years", "EU 9", "EU 9.5", "eu 10", "Silk"],
        ] {
            let mut sorted = Vec::from_iter(ordered.iter().rev().copied());
            sorted.sort_by_key(|text| pieces(text, &collation));
            assert_eq!(sorted, ordered);
        }
    }
}
