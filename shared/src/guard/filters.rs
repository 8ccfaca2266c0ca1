//! From the values that a URL writes to the widest selection that they can mean.

use percent_encoding::percent_decode_str;

use super::Note;
use crate::dictionary::{ForeignSpellings, SpelledValues};
use crate::route::{Choice, FacetId, Selection};
use crate::rules::{Guard, Rules};
use crate::slug::slugify;

/// The most pieces between commas that are tried as one value of a list.
const MAX_PIECES: usize = 6;

/// A value in the URL, for counting against the caps. Two known spellings of one value are equal, and count once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CountedValue<'a> {
    Known(SpelledValues<'a>),
    Unknown(String),
}

/// The filters of one URL, collected parameter by parameter.
pub(super) struct GuardedFilters<'a> {
    guard: &'a Guard,
    spellings: &'a ForeignSpellings,
    written: Vec<(FacetId, CountedValue<'a>)>,
    choices: Vec<Choice>,
    /// A bit for each facet whose filter we do not understand, and so take to match every item.
    open: u64,
    /// A bit for each facet that the file left values out of.
    abridged: u64,
    /// A scratch buffer for lookups.
    key: String,
}

impl<'a> GuardedFilters<'a> {
    pub fn new(guard: &'a Guard, spellings: &'a ForeignSpellings, abridged: u64) -> Self {
        Self {
            guard,
            spellings,
            written: Vec::with_capacity(16),
            choices: Vec::with_capacity(16),
            open: 0,
            abridged,
            key: String::with_capacity(64),
        }
    }

    pub fn open(&mut self, facet: FacetId) {
        self.open |= 1 << facet;
    }

    fn speaks(&self, dialect: &str) -> bool {
        self.guard.reading.dialects.iter().any(|name| name == dialect)
    }

    fn is_open(&self, facet: FacetId) -> bool {
        self.open & (1 << facet) != 0
    }

    /// Takes the decoded text of one parameter.
    pub fn add(&mut self, facet: FacetId, text: &str, note: &mut impl FnMut(Note)) {
        let is_list = self.speaks("woocommerce") || self.speaks("query");
        // A blank may clear the filter, invalid UTF-8 may be another encoding, and `|` may separate values.
        if is_blank(text) || text.contains(char::REPLACEMENT_CHARACTER) || (is_list && text.contains('|')) {
            self.open(facet);
        }
        if is_list && text.contains(',') {
            if self.may_hold_an_omitted_value(facet, text) {
                self.open(facet);
                return self.count(facet, text, None, note);
            }
            return self.add_list(facet, text, note);
        }
        let meant = self.choose(facet, text);
        self.count(facet, text, meant, note);
        if self.speaks("drupal") && text.contains(',') {
            text.split(',').for_each(|piece| _ = self.choose(facet, piece));
        }
    }

    /// Whether a comma in `list` may be inside a value that the file left out. We then cannot tell where values end.
    fn may_hold_an_omitted_value(&mut self, facet: FacetId, list: &str) -> bool {
        self.abridged & (1 << facet) != 0
            && self.spellings.has_commas(facet)
            && list.split(',').any(|piece| self.spellings.find(facet, piece, &mut self.key).is_none())
    }

    /// A comma may separate two values or be part of one, so every run of pieces that spells a value is selected.
    fn add_list(&mut self, facet: FacetId, text: &str, note: &mut impl FnMut(Note)) {
        let longest = if self.spellings.has_commas(facet) { MAX_PIECES } else { 1 };
        if longest > 1
            && let whole @ Some(_) = self.choose(facet, text)
        {
            text.split(',').for_each(|piece| _ = self.choose(facet, piece));
            return self.count(facet, text, whole, note);
        }
        let ends: Vec<usize> = text.match_indices(',').map(|(at, _)| at).chain([text.len()]).collect();
        let mut counted_to = 0;
        for first in 0..ends.len() {
            let start = first.checked_sub(1).map_or(0, |before| ends[before] + 1);
            let runs = ends[first..].iter().take(longest);
            let known = runs.filter_map(|&end| Some((end, self.choose(facet, &text[start..end])?))).last();
            // A space after a comma is prose, as in `Turner, Joseph`, and starts no value of its own.
            let is_prose = |end: &usize| text.as_bytes().get(end + 1).is_some_and(|next| b" +".contains(next));
            let end_of_unknown = || ends[first..].iter().copied().find(|end| !is_prose(end)).unwrap_or(text.len());
            if start >= counted_to {
                counted_to = known.map_or_else(end_of_unknown, |(end, _)| end);
                self.count(facet, &text[start..counted_to], known.map(|(_, meant)| meant), note);
            }
        }
    }

    /// Chooses every value that `text` may mean, and returns those that it spells.
    fn choose(&mut self, facet: FacetId, text: &str) -> Option<SpelledValues<'a>> {
        let mut find = |text: &str| self.spellings.find(facet, text, &mut self.key);
        // WordPress keeps a slug in another script percent-encoded, and its links encode that again.
        let decoded = text.contains('%').then(|| find(&percent_decode_str(text).decode_utf8_lossy())).flatten();
        // Sites number colliding slugs (`c`, `c-2`) in an order that may differ from ours, so select all of them.
        let numbered = text.rsplit_once('-').filter(|(_, number)| number.parse::<u8>().is_ok());
        let namesakes = numbered.and_then(|(stem, _)| find(stem)).filter(|meant| meant.values().len() > 1);
        let meanings = [find(text), decoded, namesakes].into_iter().flatten();
        for meant in meanings.clone() {
            self.choices.extend(meant.values().map(|value| Choice { facet, value }));
        }
        meanings.into_iter().next()
    }

    fn count(&mut self, facet: FacetId, text: &str, meant: Option<SpelledValues<'a>>, note: &mut impl FnMut(Note)) {
        if is_blank(text) {
            return;
        }
        let may_negate = !self.speaks("blacklight") && text.starts_with(['!', '-']);
        if may_negate || (meant.is_none() && !self.guard.facets[facet].complete) {
            self.open(facet);
        }
        let unknown = || {
            note(Note::UnknownValue(facet, text));
            CountedValue::Unknown(slugify(text))
        };
        self.written.push((facet, meant.map_or_else(unknown, CountedValue::Known)));
    }

    pub fn is_past_cap(&mut self, rules: &Rules) -> bool {
        self.written.sort_unstable();
        self.written.dedup();
        // In an abridged facet, unknown names may all be spellings of one omitted value. They sort last in their facet.
        self.written.dedup_by(|(facet, value), (earlier_facet, _)| {
            facet == earlier_facet && self.abridged & (1 << *facet) != 0 && matches!(value, CountedValue::Unknown(_))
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
        let mut choices = std::mem::take(&mut self.choices);
        choices.retain(|choice| !self.is_open(choice.facet));
        Selection::new(choices)
    }
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '+' | ','))
}
