//! Alphabetical order, as each language has it.

use icu_collator::options::CollatorOptions;
use icu_collator::{Collator, CollatorBorrowed};
use icu_locale_core::Locale;

/// Texts that agree this far count as equal, which bounds a key's size.
const COMPARED_BYTES: usize = 400;

pub struct Collation(CollatorBorrowed<'static>);

impl Collation {
    /// A language that Unicode has no rules for gets the general ones.
    pub fn new(language: &str) -> Self {
        let locale = language.parse().unwrap_or(Locale::UNKNOWN);
        Self(Collator::try_new(locale.into(), CollatorOptions::default()).expect("the rules are compiled in"))
    }

    /// Bytes that sort as the texts do.
    pub fn key(&self, text: &str) -> Vec<u8> {
        let (text, mut key) = (text.trim(), Vec::new());
        let Ok(()) = self.0.write_sort_key_to(&text[..text.floor_char_boundary(COMPARED_BYTES)], &mut key);
        key
    }
}
