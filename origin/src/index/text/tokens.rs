//! Cutting text into tokens, so that case, accents and width do not matter.

use facetgate_shared::slug::{is_word_character, plain_spelling};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

/// A longer word is cut here, in index and query alike.
pub(super) const MAX_WORD_BYTES: usize = 120;
/// Runs are indexed in pieces of up to this many characters. Three, because two letters of Thai say little.
const GRAM: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// Text in a script that does not space its words, or a symbol such as an emoji.
    Run(&'a str),
}

impl<'a> Token<'a> {
    pub fn text(&self) -> &'a str {
        let (Self::Word(text) | Self::Run(text)) = self;
        text
    }
}

pub(super) fn normalize(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    // ASCII is copied by the run: it has nothing to decompose, and most Latin text is made of it.
    while !rest.is_empty() {
        let (ascii, other);
        (ascii, rest) = rest.split_at(rest.bytes().position(|byte| !byte.is_ascii()).unwrap_or(rest.len()));
        (other, rest) = rest.split_at(rest.bytes().position(|byte| byte.is_ascii()).unwrap_or(rest.len()));
        plain.push_str(ascii);
        // Decomposed, these signs would be letters at the end of the word before them.
        let other = other.chars().map(|c| if matches!(c, '™' | '℠') { ' ' } else { c });
        for c in other.nfkd().flat_map(char::to_lowercase).filter(|&c| !is_ornament(c)) {
            match plain_spelling(c) {
                Some(letters) => plain.push_str(letters),
                None => plain.push(c),
            }
        }
    }
    plain.make_ascii_lowercase();
    // Puts Hangul syllables and voiced kana together again.
    if plain.is_ascii() || unicode_normalization::is_nfc(&plain) { plain } else { plain.nfc().collect() }
}

/// Marks that people leave out when they type. The vowel signs of Indic scripts and Thai are not among them.
fn is_ornament(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{200C}' | '\u{200D}' | '\u{FE00}'..='\u{FE0F}' // invisible
        | '\u{300}'..='\u{36F}' // accents
        | '\u{591}'..='\u{5BD}' | '\u{5BF}' | '\u{5C1}' | '\u{5C2}' // Hebrew points
        | '\u{640}' | '\u{64B}'..='\u{65F}' | '\u{670}' // Arabic stretching and vowels
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Spaced,
    Unspaced,
    Symbol,
    Separator,
}

fn class(c: char) -> Script {
    if !is_word_character(c) {
        let symbol = !c.is_ascii() && c.general_category() == GeneralCategory::OtherSymbol;
        return if symbol { Script::Symbol } else { Script::Separator };
    }
    match c {
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' // Thai, Lao, Myanmar, Khmer
        | '\u{3005}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' // kana, Han
        | '\u{AC00}'..='\u{D7AF}' => Script::Unspaced, // Hangul, whose words carry particles
        _ => Script::Spaced,
    }
}

/// The tokens of normalized text.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c| class(c) == Script::Separator);
        let first = class(text.chars().next()?);
        let token;
        (token, text) = text.split_at(text.find(|c| class(c) != first).unwrap_or(text.len()));
        Some(if first == Script::Spaced {
            Token::Word(&token[..token.floor_char_boundary(MAX_WORD_BYTES)])
        } else {
            Token::Run(token)
        })
    })
}

/// Every piece of `run` that a query may ask for.
pub(super) fn indexed_pieces(run: &str) -> impl Iterator<Item = &str> {
    run.char_indices().flat_map(move |(start, _)| {
        run[start..].char_indices().take(GRAM).map(move |(at, c)| &run[start..start + at + c.len_utf8()])
    })
}

/// Overlapping pieces that cover `run`. Text that has them all has the run, not just its characters.
pub(super) fn covering_pieces(run: &str) -> Vec<&str> {
    let bounds: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
    let Some(last) = (bounds.len() - 1).checked_sub(GRAM) else { return vec![run] };
    (0..last).step_by(GRAM - 1).chain([last]).map(|start| &run[bounds[start]..bounds[start + GRAM]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_width_do_not_matter() {
        for (written, typed) in [
            ("Crème Brûlée", "creme brulee"),
            ("STRAẞE", "strasse"),
            ("ＡＢＣ", "abc"),
            ("İstanbul", "istanbul"),
            ("Lego™City", "lego city"),
            ("ｶﾞｽ", "ガス"),
            ("كِتَاب", "كتاب"),
        ] {
            assert_eq!(normalize(written), normalize(typed));
        }
        assert_ne!(normalize("ガス"), normalize("カス"));
    }

    #[test]
    fn a_change_of_script_ends_a_token() {
        let found: Vec<_> = tokens("iphone手机壳, 2-pack 🐈").collect();
        assert_eq!(
            found,
            [Token::Word("iphone"), Token::Run("手机壳"), Token::Word("2"), Token::Word("pack"), Token::Run("🐈")]
        );
    }

    #[test]
    fn every_inner_part_of_a_run_is_covered_by_indexed_pieces() {
        let run = "小化妆包旅行装";
        let indexed: Vec<_> = indexed_pieces(run).collect();
        let characters: Vec<char> = run.chars().collect();
        for part in (1..=characters.len()).flat_map(|length| characters.windows(length)) {
            assert!(covering_pieces(&String::from_iter(part)).iter().all(|piece| indexed.contains(piece)));
        }
        assert!(!indexed.contains(&"化包"));
    }
}
