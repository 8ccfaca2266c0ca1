//! The filter values of one URL: how many there are, and the widest selection that they can mean.
//!
//! Doubt is resolved in two directions. Towards `open_filters` we count all that a site may honour, since too high a
//! count costs only a challenge. Towards a 404 we use only what is certain.

use percent_encoding::percent_decode_str;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Note;
use crate::dialect::matches_name;
use crate::dictionary::{ForeignSpellings, Names, SpelledValues};
use crate::route::{Choice, FacetId, Lexicon, Selection};
use crate::rules::Guard;
use crate::slug::{fold, slugify};

/// Whether a filter is written as its dialect writes one that narrows a listing to these values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Sure,
    Unsure,
}

/// A value in the URL, for counting against the caps. Two known spellings of one value are equal, and count once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CountedValue<'a> {
    Known(SpelledValues<'a>),
    Unknown(String),
}

pub(super) struct GuardedFilters<'a, N> {
    guard: &'a Guard,
    names: &'a Names,
    spellings: &'a ForeignSpellings,
    note: N,
    /// A hash of each filter value, with repeats.
    values: Vec<u64>,
    /// The hashes of the name and of the value of each sort, page number and the like.
    settings: Vec<(u64, u64)>,
    /// The values of configured facets.
    written: Vec<(FacetId, CountedValue<'a>)>,
    choices: Vec<Choice>,
    /// A bit for each facet whose filter we cannot be sure of, and so take to match every item.
    open: u64,
    /// A scratch buffer for lookups.
    key: String,
}

impl<'a, N: FnMut(Note)> GuardedFilters<'a, N> {
    pub fn new(guard: &'a Guard, names: &'a Names, note: N) -> Option<Self> {
        let (values, (settings, written, choices, key)) = (Vec::with_capacity(16), Default::default());
        Some(Self {
            guard,
            names,
            spellings: names.spellings()?,
            note,
            values,
            settings,
            written,
            choices,
            open: 0,
            key,
        })
    }

    pub fn note(&mut self, note: Note) {
        (self.note)(note);
    }

    /// Counts one value towards `open_filters`. Forms send their empty fields too, so a blank is none.
    pub fn count(&mut self, name: &str, value: &str) {
        if !is_blank(value) {
            self.values.push(hash(value, hash(name, 0)));
        }
    }

    /// Counts the range `name` once, however many of its ends are given.
    pub fn count_range(&mut self, name: &str, end: &str) {
        if !is_blank(end) {
            self.values.push(hash(name, 1));
        }
    }

    pub fn add_setting(&mut self, name: &str, value: &str) {
        let name = hash(name, 0);
        let setting = (name, hash(value, name));
        match self.settings.iter().find(|(earlier, _)| *earlier == name) {
            Some(first) if *first != setting => self.values.push(setting.1),
            Some(_) => {}
            None => self.settings.push(setting),
        }
    }

    pub fn has_facet(&self, name: &str) -> bool {
        self.guard.facets.iter().any(|facet| matches_name(&facet.param, name))
    }

    /// The facet that `name` may mean, which is opened unless it surely does.
    fn facet(&mut self, name: &str, certainty: Certainty) -> Option<(FacetId, Certainty)> {
        let facets = &self.guard.facets;
        let exact = facets.iter().position(|facet| facet.param == name);
        let Some(facet) = exact.or_else(|| facets.iter().position(|facet| matches_name(&facet.param, name))) else {
            if !facets.is_empty() {
                self.note(Note::OtherParameter(name));
            }
            return None;
        };
        let certainty = if exact.is_some() { certainty } else { Certainty::Unsure };
        if certainty == Certainty::Unsure {
            self.open |= 1 << facet;
        }
        Some((facet, certainty))
    }

    /// Takes the decoded values of the filter `name`.
    pub fn add<'v>(&mut self, name: &str, values: impl IntoIterator<Item = &'v str>, certainty: Certainty) {
        let facet = self.facet(name, certainty);
        for value in values {
            self.count(name, value);
            if let Some((facet, Certainty::Sure)) = facet {
                self.choose(facet, value);
            }
        }
    }

    /// Takes a text in which `,` and `|` may separate values, or be part of one.
    pub fn add_list(&mut self, name: &str, text: &str, certainty: Certainty) {
        let facet = self.guard.facets.iter().position(|facet| facet.param == name);
        let Some(facet) = facet.filter(|&facet| text.contains(',') && self.spellings.has_commas(facet)) else {
            // A space after a comma is prose, as in `Turner, Joseph`.
            let is_clear = !text.contains('|') && !text.contains(", ") && !text.contains(",+");
            return self.add(name, text.split([',', '|']), if is_clear { certainty } else { Certainty::Unsure });
        };
        self.open |= 1 << facet;
        match self.spellings.is_exact(facet, text, &mut self.key) {
            true => self.count(name, text),
            false => text.split([',', '|']).for_each(|value| self.count(name, value)),
        }
    }

    /// Chooses every value that `text` may mean, and opens the facet unless that is certainly all it means.
    fn choose(&mut self, facet: FacetId, text: &str) {
        // A blank may clear the filter.
        if is_blank(text) {
            return self.open |= 1 << facet;
        }
        // WordPress keeps a slug in another script percent-encoded, and its links encode that again.
        let decoded = text.contains('%').then(|| percent_decode_str(text).decode_utf8_lossy());
        let mut find = |text: &str| self.spellings.find(facet, text, &mut self.key);
        let (text, meant) = match (find(text), &decoded) {
            (None, Some(decoded)) => (&**decoded, find(decoded)),
            (meant, _) => (text, meant),
        };
        // Sites number colliding slugs (`c`, `c-2`) in an order that may differ from ours, so all of them are chosen.
        let numbered = text.rsplit_once('-').filter(|(_, number)| number.parse::<u8>().is_ok());
        let namesakes = numbered.and_then(|(stem, _)| find(stem)).filter(|meant| meant.values().len() > 1);
        self.choices.extend(namesakes.into_iter().flat_map(SpelledValues::values).map(|value| Choice { facet, value }));

        let is_complete = self.guard.facets[facet].complete;
        let is_certain = match meant {
            Some(_) if self.guard.reading.predates_challenge() => true,
            Some(_) => is_complete && self.spellings.is_exact(facet, text, &mut self.key),
            None => is_complete && !self.is_abridged(facet),
        };
        // A sign may negate the value, and invalid UTF-8 may be another encoding.
        if !is_certain || text.starts_with(['!', '-']) || text.contains(char::REPLACEMENT_CHARACTER) {
            self.open |= 1 << facet;
        }
        let counted = match meant {
            Some(meant) => {
                self.choices.extend(meant.values().map(|value| Choice { facet, value }));
                CountedValue::Known(meant)
            }
            None => {
                self.note(Note::UnknownValue(facet, text));
                CountedValue::Unknown(slugify(text))
            }
        };
        self.written.push((facet, counted));
    }

    fn is_abridged(&self, facet: FacetId) -> bool {
        self.names.abridged_facets() & (1 << facet) != 0
    }

    pub fn distinct_values(&mut self) -> usize {
        self.values.sort_unstable();
        self.values.dedup();
        self.values.len()
    }

    pub fn is_past_cap(&mut self) -> bool {
        let (rules, abridged) = (self.names.rules(), self.names.abridged_facets());
        self.written.sort_unstable();
        self.written.dedup();
        // In an abridged facet, unknown names may all be spellings of one omitted value. They sort last in their facet.
        self.written.dedup_by(|(facet, value), (earlier_facet, _)| {
            facet == earlier_facet && abridged & (1 << *facet) != 0 && matches!(value, CountedValue::Unknown(_))
        });
        self.written.len() > rules.max_filters
            || self.written.chunk_by(|a, b| a.0 == b.0).any(|group| group.len() > rules.facets[group[0].0].max_values)
    }

    /// An unknown value in a complete facet, if the URL has no known value of that facet. Values of one facet are
    /// joined by OR, so an unknown one beside a known one is harmless.
    pub fn unknown_value(&self) -> Option<&str> {
        let chosen = self.choices.iter().fold(self.open, |facets, choice| facets | (1 << choice.facet));
        self.written.iter().find_map(|(facet, written)| match written {
            CountedValue::Unknown(slug) if chosen & (1 << facet) == 0 => Some(slug.as_str()),
            _ => None,
        })
    }

    pub fn selection(mut self) -> Selection {
        self.choices.retain(|choice| self.open & (1 << choice.facet) == 0);
        Selection::new(self.choices)
    }
}

fn hash(text: &str, seed: u64) -> u64 {
    xxh3_64_with_seed(fold(text).as_bytes(), seed)
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c == '+')
}
