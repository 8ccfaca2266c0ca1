//! A facet's values in alphabetical order, under their first letters.

use std::collections::HashSet;

use facetgate_shared::dictionary::Strings;
use facetgate_shared::route::ValueId;
use unicode_normalization::UnicodeNormalization;

use crate::index::text::Collation;

/// Heads what starts with a digit or has no letter.
const NO_LETTER: char = '#';
/// Heads all ideographs, of which there are too many for a heading each.
const IDEOGRAPH: char = '字';

/// Each value with its letter. A letter's values stand together.
pub(super) struct Alphabet(pub Vec<(char, ValueId)>);

impl Alphabet {
    pub fn new(values: &[ValueId], labels: &Strings, language: &str) -> Self {
        let collation = Collation::new(language);
        let words = |value: ValueId| labels.get(value).trim_start_matches(|first: char| !first.is_alphanumeric());
        let mut sorted = values.to_vec();
        sorted.sort_by_cached_key(|&value| collation.key(words(value)));

        let latin = Vec::from_iter(('A'..='Z').map(|letter| (letter, weight(&collation, letter))));
        let (mut seen, mut current) = (HashSet::new(), NO_LETTER);
        let with_letter = |value: ValueId| {
            let letter = words(value).chars().next().map_or(NO_LETTER, |first| letter_of(first, &collation, &latin));
            // A letter can come up again, as C does in Czech, where Ch follows H. It gets no second heading.
            if seen.insert(weight(&collation, letter)) {
                current = letter;
            }
            (current, value)
        };
        Self(sorted.into_iter().map(with_letter).collect())
    }
}

/// The part of a sort key that ignores case and accents, where the language does.
fn weight(collation: &Collation, letter: char) -> Vec<u8> {
    const LEVEL_SEPARATOR: u8 = 1;
    collation.key(letter.encode_utf8(&mut [0; 4])).into_iter().take_while(|&byte| byte != LEVEL_SEPARATOR).collect()
}

/// É goes under E, but Swedish Å is a letter of its own.
fn letter_of(first: char, collation: &Collation, latin: &[(char, Vec<u8>)]) -> char {
    let own = weight(collation, first);
    let base = std::iter::once(first).nfd().next().unwrap_or(first);
    let letter = match first {
        _ if !first.is_alphabetic() => NO_LETTER,
        '\u{3400}'..='\u{9fff}' | '\u{20000}'.. => IDEOGRAPH,
        // A Korean syllable goes under its first consonant.
        '가'..='힣' => base,
        _ => match latin.iter().find(|(_, weight)| own.starts_with(weight)) {
            Some((letter, _)) => *letter,
            None if weight(collation, base) == own => base,
            None => first,
        },
    };
    letter.to_uppercase().next().unwrap_or(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_those_of_the_language() {
        let mut labels = Strings::default();
        for label in ["Zorn", "Åberg", "Éluard", "ernst", "Łada", "‘Moore’", "10cc", "Ёлка", "Ежов"] {
            labels.push(|out| out.push_str(label));
        }
        for (language, expected) in [("en", "#AEELMZЕЕ"), ("sv", "#EELMZÅЕЕ")] {
            let Alphabet(entries) = Alphabet::new(&Vec::from_iter(0..9), &labels, language);
            assert_eq!(String::from_iter(entries.iter().map(|(letter, _)| letter)), expected);
        }
    }
}
