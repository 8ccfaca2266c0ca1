//! From the values that a URL writes to the widest selection that they can mean.

use percent_encoding::percent_decode_str;

use super::Note;
use crate::dictionary::{Meant, Spellings};
use crate::route::{Choice, FacetId, Lexicon, Selection};
use crate::rules::{Dialect, Guard, Rules};
use crate::slug::slugify;

/// The most pieces between commas that are tried as one value of a list.
const MAX_PIECES: usize = 6;

/// One value as the caps count it. A repeat is equal to it, in any spelling that we know.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Written<'a> {
    Known(Meant<'a>),
    Unknown(String),
}

pub(super) struct Reading<'a> {
    guard: &'a Guard,
    spellings: &'a Spellings,
    written: Vec<(FacetId, Written<'a>)>,
    choices: Vec<Choice>,
    /// A bit for each facet that may match everything.
    open: u64,
    /// Room for each lookup's key.
    key: String,
}

impl<'a> Reading<'a> {
    pub fn new(guard: &'a Guard, spellings: &'a Spellings) -> Self {
        Self {
            guard,
            spellings,
            written: Vec::with_capacity(16),
            choices: Vec::with_capacity(16),
            open: 0,
            key: String::with_capacity(64),
        }
    }

    pub fn open(&mut self, facet: FacetId) {
        self.open |= 1 << facet;
    }

    fn is_open(&self, facet: FacetId) -> bool {
        self.open & (1 << facet) != 0
    }

    /// Takes the decoded text of one parameter.
    pub fn add(&mut self, facet: FacetId, text: &str, note: &mut impl FnMut(Note)) {
        let is_list = matches!(self.guard.dialect, Dialect::Woocommerce | Dialect::Query);
        // A blank may clear the filter. The others may be another encoding, a negation, or another kind of list.
        if is_blank(text) || text.contains(char::REPLACEMENT_CHARACTER) || (is_list && text.contains('|')) {
            self.open(facet);
        }
        if is_list && text.contains(',') {
            return self.add_list(facet, text, note);
        }
        let meant = self.choose(facet, text);
        self.count(facet, text, meant, note);
        if self.guard.dialect == Dialect::Drupal && text.contains(',') {
            text.split(',').for_each(|piece| _ = self.choose(facet, piece));
        }
    }

    /// A comma may part two values, or stand inside one: every run of pieces that we know is chosen.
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
    fn choose(&mut self, facet: FacetId, text: &str) -> Option<Meant<'a>> {
        let mut find = |text: &str| self.spellings.find(facet, text, &mut self.key);
        // WordPress keeps a slug in another script percent-encoded, and its links encode that again.
        let decoded = text.contains('%').then(|| find(&percent_decode_str(text).decode_utf8_lossy())).flatten();
        // Sites number the slugs that collide, `c` and `c-2`, and not in our order.
        let numbered = text.rsplit_once('-').filter(|(_, number)| number.parse::<u8>().is_ok());
        let namesakes = numbered.and_then(|(stem, _)| find(stem)).filter(|meant| meant.values().len() > 1);
        let meanings = [find(text), decoded, namesakes].into_iter().flatten();
        for meant in meanings.clone() {
            self.choices.extend(meant.values().map(|value| Choice { facet, value }));
        }
        meanings.into_iter().next()
    }

    fn count(&mut self, facet: FacetId, text: &str, meant: Option<Meant<'a>>, note: &mut impl FnMut(Note)) {
        if is_blank(text) {
            return;
        }
        let may_negate = self.guard.dialect != Dialect::Blacklight && text.starts_with(['!', '-']);
        if may_negate || (meant.is_none() && !self.guard.facets[facet].complete) {
            self.open(facet);
        }
        let unknown = || {
            note(Note::UnknownValue(facet, text));
            Written::Unknown(slugify(text))
        };
        self.written.push((facet, meant.map_or_else(unknown, Written::Known)));
    }

    pub fn is_past_cap(&mut self, rules: &Rules) -> bool {
        self.written.sort_unstable();
        self.written.dedup();
        self.written.len() > rules.max_filters
            || self.written.chunk_by(|a, b| a.0 == b.0).any(|group| group.len() > rules.facets[group[0].0].max_values)
    }

    /// A value of a complete facet of which the URL names nothing that exists. Beside a value that does
    /// exist, an unknown one takes no result away.
    pub fn unknown_value(&self) -> Option<&str> {
        let chosen = self.choices.iter().fold(self.open, |facets, choice| facets | (1 << choice.facet));
        self.written.iter().find_map(|(facet, written)| match written {
            Written::Unknown(slug) if chosen & (1 << facet) == 0 => Some(slug.as_str()),
            _ => None,
        })
    }

    pub fn selection(mut self, names: &impl Lexicon) -> Selection {
        let mut choices = std::mem::take(&mut self.choices);
        choices.retain(|choice| !self.is_open(choice.facet));
        Selection::new(choices, names)
    }
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '+' | ','))
}
