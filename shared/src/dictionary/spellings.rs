//! How another site may write our values. Only a guard's dictionary has any.
//!
//! A spelling is looked up by a key that ignores case, accents and punctuation. If several values share a key, all
//! of them are selected, which can only add results. A text that is found in this way but is not exactly one of a
//! value's names is a guess: it keeps a URL from being `unknown`, and never makes one `empty`.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::abridge::Abridgement;
use super::table::Table;
use crate::route::{FacetId, ValueId};
use crate::rules::MAX_FACETS;
use crate::slug::{fold, is_word_character, plain_spelling, plain_text};

/// How sites transliterate characters, beyond dropping accents. Each list is one convention.
const HABITS: [&[(&str, &str)]; 4] = [
    &[],
    &[("ß", "s"), ("&", "and"), ("đ", "dj")],
    &[("ä", "ae"), ("ö", "oe"), ("ü", "ue"), ("ø", "oe"), ("å", "aa")],
    &[("+", "plus"), ("#", "sharp"), ("×", "x")],
];

/// Everything that one value is called.
pub struct Spelled<'a> {
    pub id: ValueId,
    pub facet: FacetId,
    /// Its text, slug, aliases and labels.
    pub names: Vec<&'a str>,
}

pub struct ForeignSpellings {
    /// The hash of each facet and key, sorted, as little-endian `u64`. The same row of `values` has its value ids.
    pub(super) hashes: Bytes,
    pub(super) values: Table,
    /// A bit for each facet that has a value with a comma in it.
    pub(super) commas: u64,
}

/// The values that share a spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpelledValues<'a>(&'a [u8]);

impl SpelledValues<'_> {
    pub fn values(self) -> impl ExactSizeIterator<Item = ValueId> {
        self.0.as_chunks().0.iter().map(|id| ValueId::from_le_bytes(*id))
    }
}

impl ForeignSpellings {
    pub fn new<'a>(values: impl IntoIterator<Item = Spelled<'a>>) -> Self {
        let (mut meanings, mut commas, mut exact) = (BTreeMap::<u64, BTreeSet<ValueId>>::new(), 0, String::new());
        for Spelled { id, facet, names } in values {
            for name in names {
                write_exact_key(name, &mut exact);
                for hash in keys_of(name).map(|key| hash(facet, &key)).chain([exact_hash(facet, &exact)]) {
                    meanings.entry(hash).or_default().insert(id);
                }
                commas |= u64::from(name.contains(',')) << facet;
            }
        }
        let rows: Vec<Vec<u8>> =
            meanings.values().map(|ids| ids.iter().flat_map(|id| id.to_le_bytes()).collect()).collect();
        Self {
            hashes: meanings.keys().flat_map(|hash| hash.to_le_bytes()).collect(),
            values: Table::build(&rows),
            commas,
        }
    }

    fn rows(&self) -> impl Iterator<Item = (&[u8; 8], SpelledValues<'_>)> {
        let hashes = self.hashes.as_chunks().0.iter().enumerate();
        hashes.filter_map(|(row, hash)| Some((hash, SpelledValues(self.values.get(row)?))))
    }

    pub(super) fn abridged(&self, abridgement: &Abridgement) -> Self {
        let (mut hashes, mut rows) = (Vec::new(), Vec::new());
        for (hash, row) in self.rows() {
            let kept = row.values().filter_map(|value| abridgement.id_in_file(value));
            let ids: Vec<u8> = kept.flat_map(ValueId::to_le_bytes).collect();
            if !ids.is_empty() {
                hashes.extend_from_slice(hash);
                rows.push(ids);
            }
        }
        Self { hashes: hashes.into(), values: Table::build(&rows), commas: self.commas }
    }

    pub fn has_commas(&self, facet: FacetId) -> bool {
        self.commas & (1 << facet) != 0
    }

    /// The values that `text` may spell. `key` is a scratch buffer, so that a lookup allocates nothing.
    pub fn find(&self, facet: FacetId, text: &str, key: &mut String) -> Option<SpelledValues<'_>> {
        write_key(text, key);
        self.row(hash(facet, key))
    }

    /// Whether `text` is one of a value's names, apart from its case.
    pub fn is_exact(&self, facet: FacetId, text: &str, key: &mut String) -> bool {
        write_exact_key(text, key);
        self.row(exact_hash(facet, key)).is_some()
    }

    fn row(&self, hash: u64) -> Option<SpelledValues<'_>> {
        let row = self.hashes.as_chunks().0.binary_search_by_key(&hash, |hash| u64::from_le_bytes(*hash)).ok()?;
        self.values.get(row).map(SpelledValues)
    }
}

fn hash(facet: FacetId, key: &str) -> u64 {
    xxh3_64_with_seed(key.as_bytes(), facet as u64)
}

/// Exact keys share the table with the others, under seeds of their own.
fn exact_hash(facet: FacetId, key: &str) -> u64 {
    hash(MAX_FACETS + facet, key)
}

/// A query may write a space as `+`.
fn write_exact_key(text: &str, key: &mut String) {
    key.clear();
    key.extend(fold(text).chars().map(|c| if c == '+' { ' ' } else { c }));
}

/// `text` without case, accents, spaces and punctuation. Commas stay, and so does a break between digits,
/// so that neither a list nor a range is taken for one value.
fn write_key(text: &str, key: &mut String) {
    key.clear();
    let mut broken = false;
    let mut push = |c: char| {
        match c {
            'a'..='z' => key.push(c),
            '\u{300}'..='\u{36f}' => return,
            '0'..='9' if broken && key.ends_with(|last: char| last.is_ascii_digit()) => key.extend(['-', c]),
            _ if let Some(plain) = plain_spelling(c) => key.push_str(plain),
            _ if c == ',' || is_word_character(c) => key.push(c),
            _ => return broken = true,
        }
        broken = false;
    };
    if text.is_ascii() {
        text.bytes().for_each(|byte| push(byte.to_ascii_lowercase().into()));
    } else {
        plain_text(text).to_lowercase().nfd().for_each(push);
    }
    if key.is_empty() {
        key.push_str(text.trim());
    }
}

/// The key of each way in which a site may write `text`.
fn keys_of(text: &str) -> impl Iterator<Item = String> {
    // WordPress exports a name as it stores it, with this entity.
    let text = fold(text).replace("&amp;", "&");
    HABITS.into_iter().flat_map(move |habit| {
        let written = habit.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to));
        let (mut key, mut spaced) = (String::new(), String::new());
        write_key(&written, &mut key);
        write_key(&written.replace(',', " "), &mut spaced);
        [spaced, key.replace([',', '-'], ""), key]
    })
}
