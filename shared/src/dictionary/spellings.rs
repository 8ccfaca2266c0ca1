//! How another site may write our values. Only a guard's dictionary has any.
//!
//! A spelling is looked up by a key that ignores case, accents and punctuation. If several values share a key, all
//! of them are selected. That can only add results, so it never causes a 404.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::abridge::Abridgement;
use super::table::Table;
use crate::route::{FacetId, ValueId};
use crate::rules::Guard;
use crate::slug::{is_word_character, plain_spelling};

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
    /// What people read: its labels, or its text if it has none.
    pub shown: Vec<&'a str>,
    /// Its text, slug and aliases.
    pub names: Vec<&'a str>,
}

pub struct ForeignSpellings {
    /// The hash of each facet and key, sorted, as little-endian `u64`. The same row of `values` has its value ids.
    pub(super) hashes: Bytes,
    pub(super) values: Table,
    /// A bit for each facet that has a value with a comma in it.
    pub(super) commas: u64,
    /// Values such as `1,5` that can also be read as a list of other values. Not stored in the file.
    pub(super) like_lists: BTreeSet<ValueId>,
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
    pub fn new<'a>(guard: &Guard, values: impl IntoIterator<Item = Spelled<'a>>) -> Self {
        let (mut meanings, mut commas) = (BTreeMap::<u64, (BTreeSet<ValueId>, bool)>::new(), 0);
        let mut with_commas = Vec::new();
        for value in values {
            let shown: BTreeSet<String> = value.shown.iter().flat_map(|text| keys_of(text)).collect();
            let may_be_ids = !guard.facets[value.facet].complete;
            for key in value.names.iter().flat_map(|text| keys_of(text)).chain(shown.iter().cloned()) {
                // On a site that writes ids, `42` need not be size 42.
                let doubtful = may_be_ids && shown.contains(&key) && key.bytes().all(|byte| byte.is_ascii_digit());
                let (ids, certain) = meanings.entry(hash(value.facet, &key)).or_default();
                ids.insert(value.id);
                *certain |= !doubtful;
                if key.contains(',') {
                    commas |= 1 << value.facet;
                    with_commas.push((value.id, value.facet, key));
                }
            }
        }
        meanings.retain(|_, (_, certain)| *certain);
        let is_value = |facet, piece: &str| piece.is_empty() || meanings.contains_key(&hash(facet, piece));
        with_commas.retain(|(_, facet, key)| key.split(',').all(|piece| is_value(*facet, piece)));
        let rows: Vec<Vec<u8>> =
            meanings.values().map(|(ids, _)| ids.iter().flat_map(|id| id.to_le_bytes()).collect()).collect();
        Self {
            hashes: meanings.keys().flat_map(|hash| hash.to_le_bytes()).collect(),
            values: Table::build(&rows),
            commas,
            like_lists: with_commas.into_iter().map(|(id, ..)| id).collect(),
        }
    }

    fn rows(&self) -> impl Iterator<Item = (&[u8; 8], SpelledValues<'_>)> {
        let hashes = self.hashes.as_chunks().0.iter().enumerate();
        hashes.filter_map(|(row, hash)| Some((hash, SpelledValues(self.values.get(row)?))))
    }

    /// Values that a file must keep even with no items, because they affect how other values are read: those
    /// that look like a list, and those that share a spelling with a value that has items.
    pub(super) fn needed_values(&self, is_itemless: impl Fn(ValueId) -> bool) -> BTreeSet<ValueId> {
        let shared = self.rows().filter(|(_, row)| row.values().len() > 1 && !row.values().all(&is_itemless));
        shared.flat_map(|(_, row)| row.values()).chain(self.like_lists.iter().copied()).collect()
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
        Self { hashes: hashes.into(), values: Table::build(&rows), commas: self.commas, like_lists: BTreeSet::new() }
    }

    pub fn has_commas(&self, facet: FacetId) -> bool {
        self.commas & (1 << facet) != 0
    }

    /// The values that `text` spells. `key` is a scratch buffer, so that a lookup allocates nothing.
    pub fn find(&self, facet: FacetId, text: &str, key: &mut String) -> Option<SpelledValues<'_>> {
        write_key(text, key);
        let hashes = self.hashes.as_chunks().0;
        let row = hashes.binary_search_by_key(&hash(facet, key), |hash| u64::from_le_bytes(*hash)).ok()?;
        self.values.get(row).map(SpelledValues)
    }
}

fn hash(facet: FacetId, key: &str) -> u64 {
    xxh3_64_with_seed(key.as_bytes(), facet as u64)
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
        text.to_lowercase().nfd().for_each(push);
    }
    if key.is_empty() {
        key.push_str(text.trim());
    }
}

/// The key of each way in which a site may write `text`.
fn keys_of(text: &str) -> impl Iterator<Item = String> {
    // WordPress exports a name as it stores it, with this entity.
    let text = crate::slug::fold(text).replace("&amp;", "&");
    HABITS.into_iter().flat_map(move |habit| {
        let written = habit.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to));
        let (mut key, mut spaced) = (String::new(), String::new());
        write_key(&written, &mut key);
        write_key(&written.replace(',', " "), &mut spaced);
        [spaced, key.replace([',', '-'], ""), key]
    })
}
