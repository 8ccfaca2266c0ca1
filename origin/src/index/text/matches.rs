//! Running a query on bitmaps.

use std::cmp::Reverse;

use roaring::{MultiOps, RoaringBitmap};

use super::{Clause, Probe, TextQuery};

/// Where a probe is found, as pairs of a relevance and the documents that earn it.
pub trait Corpus {
    fn probe(&self, query: &TextQuery, probe: &Probe) -> Vec<(u32, RoaringBitmap)>;
}

/// Documents in tiers of equal relevance, best first. The tiers are disjoint, and none is empty.
#[derive(Debug, Default)]
pub struct Matches(Vec<(u32, RoaringBitmap)>);

impl Matches {
    pub fn of(query: &TextQuery, source: &impl Corpus) -> Self {
        let word = |word: &super::query::Word| match (Self::clause(query, &word.typed, source), &word.mistyped) {
            (typed, Some(mistyped)) if typed.0.is_empty() => Self::clause(query, mistyped, source),
            (typed, _) => typed,
        };
        match (Self::all(query.words.iter().map(word)), &query.nearly_a_title) {
            (found, Some(nearly)) if found.0.is_empty() => Self::clause(query, nearly, source),
            (found, _) => found,
        }
    }

    fn clause(query: &TextQuery, clause: &Clause, source: &impl Corpus) -> Self {
        match clause {
            Clause::Probe(probe) => Self::best(source.probe(query, probe)),
            Clause::Any(clauses) => {
                Self::best(clauses.iter().flat_map(|clause| Self::clause(query, clause, source).0).collect())
            }
            Clause::All(clauses) => Self::all(clauses.iter().map(|clause| Self::clause(query, clause, source))),
        }
    }

    /// Keeps each document in its best tier.
    fn best(mut tiers: Vec<(u32, RoaringBitmap)>) -> Self {
        tiers.retain(|(_, documents)| !documents.is_empty());
        if tiers.len() > 1 {
            tiers.sort_unstable_by_key(|(relevance, _)| Reverse(*relevance));
            tiers.dedup_by(|(relevance, documents), (earlier, merged)| {
                if relevance == earlier {
                    *merged |= &*documents;
                }
                relevance == earlier
            });
            let mut seen = RoaringBitmap::new();
            tiers.retain_mut(|(_, documents)| {
                *documents -= &seen;
                seen |= &*documents;
                !documents.is_empty()
            });
        }
        Self(tiers)
    }

    /// The documents in all of `parts`, with their relevances summed. Stops once nothing is left.
    fn all(mut parts: impl Iterator<Item = Self>) -> Self {
        let mut sum = parts.next().unwrap_or_default();
        while !sum.0.is_empty()
            && let Some(part) = parts.next()
        {
            let pairs = sum.0.iter().flat_map(|(a, these)| part.0.iter().map(move |(b, those)| (a + b, these & those)));
            sum = Self::best(pairs.collect());
        }
        sum
    }

    /// Adds relevance to the documents that are also in `favoured`.
    pub fn with_bonus(mut self, favoured: &RoaringBitmap, bonus: u32) -> Self {
        if favoured.is_empty() {
            return self;
        }
        let raised: Vec<_> =
            self.0.iter().map(|(relevance, documents)| (relevance + bonus, documents & favoured)).collect();
        self.0.extend(raised);
        Self::best(self.0)
    }

    pub fn tiers(&self) -> &[(u32, RoaringBitmap)] {
        &self.0
    }

    pub fn documents(&self) -> RoaringBitmap {
        self.0.iter().map(|(_, documents)| documents).union()
    }
}
