//! How another site may write our values. Only a guard's dictionary has any.
//!
//! A spelling is looked up by a loose key. Values that share a key all count, which can only enlarge a result.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use fst::raw::Fst;
use unicode_normalization::UnicodeNormalization;

use super::names::find;
use super::table::Table;
use crate::route::{FacetId, ValueId};
use crate::rules::Guard;
use crate::slug::is_word_character;

/// What sites make of a character, where they do not just drop its accent. Each list is one site's habit.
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

#[derive(Clone)]
pub struct Spellings {
    /// From a facet's position and a key to a row of `values`.
    pub(super) keys: Fst<Bytes>,
    pub(super) values: Table,
    /// A bit for each facet that has a value with a comma in it.
    pub(super) commas: u64,
}

/// The values that share a spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meant<'a>(&'a [u8]);

impl Meant<'_> {
    pub fn values(self) -> impl ExactSizeIterator<Item = ValueId> {
        self.0.as_chunks().0.iter().map(|id| ValueId::from_le_bytes(*id))
    }
}

impl Spellings {
    pub fn new<'a>(guard: &Guard, values: impl IntoIterator<Item = Spelled<'a>>) -> Self {
        let mut meanings = BTreeMap::<Vec<u8>, (BTreeSet<ValueId>, bool)>::new();
        for value in values {
            let shown: BTreeSet<String> = value.shown.iter().flat_map(|text| keys_of(text)).collect();
            let may_be_ids = guard.ids && !guard.facets[value.facet].complete;
            for key in value.names.iter().flat_map(|text| keys_of(text)).chain(shown.iter().cloned()) {
                // On a site that writes ids, `42` need not be size 42.
                let doubtful = may_be_ids && shown.contains(&key) && key.bytes().all(|byte| byte.is_ascii_digit());
                let (ids, certain) = meanings.entry([&[value.facet as u8], key.as_bytes()].concat()).or_default();
                ids.insert(value.id);
                *certain |= !doubtful;
            }
        }
        meanings.retain(|_, (_, certain)| *certain);
        let commas =
            meanings.keys().filter(|key| key[1..].contains(&b',')).fold(0, |facets, key| facets | (1 << key[0]));
        let rows: Vec<Vec<u8>> =
            meanings.values().map(|(ids, _)| ids.iter().flat_map(|id| id.to_le_bytes()).collect()).collect();
        let built = Fst::from_iter_map(meanings.keys().zip(0..)).expect("a BTreeMap's keys are sorted and distinct");
        Self {
            keys: Fst::new(built.into_inner().into()).expect("the fst was just built"),
            values: Table::build(&rows),
            commas,
        }
    }

    pub fn has_commas(&self, facet: FacetId) -> bool {
        self.commas & (1 << facet) != 0
    }

    /// `key` is from [`Spellings::key`].
    pub fn find(&self, facet: FacetId, key: &str) -> Option<Meant<'_>> {
        self.values.get(find(&self.keys, facet as u8, key)? as usize).map(Meant)
    }

    /// `text` without case, accents, spaces and punctuation. Commas stay, and so does a break between digits,
    /// so that neither a list nor a range is taken for one value.
    pub fn key(text: &str) -> String {
        let (mut key, mut broken) = (String::with_capacity(text.len()), false);
        let mut push = |c: char| {
            match c {
                '\u{300}'..='\u{36f}' => return,
                'ß' => key.push_str("ss"),
                'æ' => key.push_str("ae"),
                'œ' => key.push_str("oe"),
                'þ' => key.push_str("th"),
                'ø' => key.push('o'),
                'đ' | 'ð' => key.push('d'),
                'ł' => key.push('l'),
                'ħ' => key.push('h'),
                'ı' => key.push('i'),
                'ς' => key.push('σ'),
                '0'..='9' if broken && key.ends_with(|last: char| last.is_ascii_digit()) => key.extend(['-', c]),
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
        if key.is_empty() { text.trim().to_owned() } else { key }
    }
}

/// The key of each way in which a site may write `text`.
fn keys_of(text: &str) -> impl Iterator<Item = String> {
    // WordPress exports a name as it stores it, with this entity.
    let text = crate::slug::fold(text).replace("&amp;", "&");
    HABITS.into_iter().flat_map(move |habit| {
        let written = habit.iter().fold(text.clone(), |text, (from, to)| text.replace(from, to));
        let key = Spellings::key(&written);
        [Spellings::key(&written.replace(',', " ")), key.replace([',', '-'], ""), key]
    })
}
