//! Finding the terms that are a typo away from a word.
//!
//! Terms of about the right length are sifted by which characters they have, and the few that are left are
//! compared. That is much faster than walking the dictionary with a Levenshtein automaton.

use std::io;

use facetgate_shared::dictionary::Strings;
use rapidfuzz::distance::osa;
use tantivy::termdict::TermDictionary;

use super::query::Typo;

pub(super) struct TypoFinder {
    /// By ordinal. The dictionary has them too, but is slow to spell one out.
    terms: Strings,
    /// One for each term, by length.
    sieve: Vec<TermShape>,
}

struct TermShape {
    characters: u64,
    length: u32,
    ordinal: u32,
}

/// A bit for each character, shared by those that are equal modulo 64, and the length in characters.
fn signature(term: &str) -> (u64, u32) {
    term.chars().fold((0, 0), |(characters, length), c| (characters | 1 << (u32::from(c) % 64), length + 1))
}

/// Counting the bits takes several times as long on x86-64, whose baseline has no instruction for it.
fn has_at_most(bits: u64, most: u32) -> bool {
    debug_assert!(matches!(most, 1 | 2));
    let rest = bits & bits.wrapping_sub(1);
    rest & rest.wrapping_sub(u64::from(most - 1)) == 0
}

impl TypoFinder {
    pub fn of(dictionary: &TermDictionary) -> io::Result<Self> {
        let (mut terms, mut sieve) = (Strings::default(), Vec::with_capacity(dictionary.num_terms()));
        let mut stream = dictionary.stream()?;
        while stream.advance() {
            let term = String::from_utf8_lossy(stream.key());
            let (characters, length) = signature(&term);
            sieve.push(TermShape { characters, length, ordinal: sieve.len() as u32 });
            terms.push(|out| out.push_str(&term));
        }
        sieve.sort_by_key(|shape| shape.length);
        Ok(Self { terms, sieve })
    }

    pub fn near(&self, typo: &Typo) -> impl Iterator<Item = &str> {
        let ((characters, length), edits) = (signature(&typo.word), u32::from(typo.edits));
        let from = |length| self.sieve.partition_point(|shape| shape.length < length);
        // An edit brings in one character at most, and takes away one at most.
        let may_be_near = move |other: &&TermShape| {
            has_at_most(characters & !other.characters, edits) && has_at_most(other.characters & !characters, edits)
        };
        let (word, limit) =
            (osa::BatchComparator::new(typo.word.chars()), osa::Args::default().score_cutoff(edits as usize));
        let candidates =
            self.sieve[from(length.saturating_sub(edits))..from(length + edits + 1)].iter().filter(may_be_near);
        candidates
            .map(|candidate| self.terms.get(candidate.ordinal))
            .filter(move |term| word.distance_with_args(term.chars(), &limit).is_some())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use tantivy::directory::FileSlice;
    use tantivy::postings::TermInfo;
    use tantivy::termdict::TermDictionaryBuilder;

    use super::*;

    #[test]
    fn sifting_loses_no_term_that_comparing_them_all_finds() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        // `a` and `!` share a bit.
        let mut word = || -> String {
            (0..random.random_range(1..7))
                .map(|_| ['a', '!', 'b', 'c', 'é', 'я'].choose(&mut random).unwrap())
                .collect()
        };
        let terms: BTreeSet<String> = (0..500).map(|_| word()).collect();
        let mut builder = TermDictionaryBuilder::create(Vec::new()).unwrap();
        terms.iter().for_each(|term| builder.insert(term, &TermInfo::default()).unwrap());
        let dictionary = TermDictionary::open(FileSlice::from(builder.finish().unwrap())).unwrap();
        let typos = TypoFinder::of(&dictionary).unwrap();

        for edits in [1, 2].repeat(50) {
            let typo = Typo { word: word(), edits };
            let expected = terms.iter().filter(|term| strsim::osa_distance(term, &typo.word) <= edits.into());
            assert_eq!(BTreeSet::from_iter(typos.near(&typo)), expected.map(String::as_str).collect());
        }
    }
}
