//! Finding the terms that are a typo away from a word.
//!
//! Walking a dictionary with a Levenshtein automaton took half of a search's time. Instead, terms of
//! about the right length are sifted by which characters they have, and the few that are left are compared.

use std::io;

use tantivy::termdict::TermDictionary;

use super::query::Typo;

/// One for each term of a dictionary, by length.
pub(super) struct Spellings(Vec<Spelling>);

struct Spelling {
    characters: u64,
    length: u32,
    ordinal: u32,
}

/// A bit for each character, shared by those that are equal modulo 64, and the length in characters.
fn signature(term: &str) -> (u64, u32) {
    term.chars().fold((0, 0), |(characters, length), c| (characters | 1 << (u32::from(c) % 64), length + 1))
}

impl Spellings {
    pub fn of(dictionary: &TermDictionary) -> io::Result<Self> {
        let (mut all, mut terms) = (Vec::with_capacity(dictionary.num_terms()), dictionary.stream()?);
        while terms.advance() {
            let (characters, length) = signature(&String::from_utf8_lossy(terms.key()));
            all.push(Spelling { characters, length, ordinal: all.len() as u32 });
        }
        all.sort_by_key(|spelling| spelling.length);
        Ok(Self(all))
    }

    /// `dictionary` must be the one that this was made from.
    pub fn near(&self, typo: &Typo, dictionary: &TermDictionary) -> io::Result<Vec<String>> {
        let ((characters, length), edits) = (signature(&typo.word), u32::from(typo.edits));
        let from = |length| self.0.partition_point(|spelling| spelling.length < length);
        // An edit brings in one character at most, and takes away one at most.
        let may_be_near = |other: &&Spelling| {
            (other.characters & !characters).count_ones() <= edits
                && (characters & !other.characters).count_ones() <= edits
        };
        let (mut near, mut bytes) = (Vec::new(), Vec::new());
        for candidate in self.0[from(length.saturating_sub(edits))..from(length + edits + 1)].iter().filter(may_be_near)
        {
            dictionary.ord_to_term(candidate.ordinal.into(), &mut bytes)?;
            let term = String::from_utf8_lossy(&bytes);
            if strsim::osa_distance(&term, &typo.word) <= edits as usize {
                near.push(term.into_owned());
            }
        }
        Ok(near)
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
        let spellings = Spellings::of(&dictionary).unwrap();

        for edits in [1, 2].repeat(50) {
            let typo = Typo { word: word(), edits };
            let expected = terms.iter().filter(|term| strsim::osa_distance(term, &typo.word) <= edits.into());
            assert_eq!(BTreeSet::from_iter(spellings.near(&typo, &dictionary).unwrap()), expected.cloned().collect());
        }
    }
}
