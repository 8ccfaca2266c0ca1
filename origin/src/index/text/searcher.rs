//! Finding terms in the embedded index, as it was at one commit.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use parking_lot::RwLock;
use roaring::{MultiOps, RoaringBitmap};
use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;
use tantivy::{InvertedIndexReader, SegmentReader};

use super::typos::TypoFinder;
use super::{Pattern, TextPart, TextQuery};

/// The field that holds a document's number.
pub(super) const NUMBER: &str = "number";
const NO_IO: &str = "an index in memory has no I/O to fail";
const DELETED: u32 = u32::MAX;
/// A term in this many of a segment's documents keeps its bitmap, at about two bytes a document.
const FREQUENT: u32 = 128;

#[derive(Clone, Default)]
pub struct Searcher {
    pub(super) segments: Arc<[Arc<Segment>]>,
}

pub(super) struct Segment {
    /// By field; `None` for one with no terms.
    fields: Vec<Option<Terms>>,
    /// By document.
    numbers: Vec<u32>,
}

struct Terms {
    postings: Arc<InvertedIndexReader>,
    /// Made for the first typo.
    typos: OnceLock<TypoFinder>,
    /// The frequent terms that have been asked for, by where their postings start.
    bitmaps: RwLock<HashMap<usize, Arc<RoaringBitmap>>>,
}

impl Searcher {
    /// The documents that have `pattern` in this part, in one of the query's languages.
    pub fn find(&self, query: &TextQuery, part: TextPart, pattern: &Pattern) -> RoaringBitmap {
        let (mut rare, mut frequent) = (Vec::new(), Vec::new());
        for segment in self.segments.iter() {
            for field in query.fields(part).filter_map(|field| segment.fields[field.number()].as_ref()) {
                let take = |term: &TermInfo| match term.doc_freq {
                    FREQUENT.. => frequent.push(segment.bitmap(field, term)),
                    _ => segment.read(field, term, &mut rare),
                };
                field.matching(pattern, take).expect(NO_IO);
            }
        }
        let rare = bitmap_of(rare);
        if frequent.is_empty() { rare } else { frequent.iter().map(Arc::as_ref).union() | rare }
    }
}

fn bitmap_of(mut numbers: Vec<u32>) -> RoaringBitmap {
    let limit = numbers.iter().max().map_or(0, |&last| last as usize + 1);
    // From about here on, setting bits is quicker than sorting.
    if numbers.len() > 32 + limit / 256 {
        let mut bits = vec![0_u8; limit.div_ceil(8)];
        numbers.into_iter().for_each(|number| bits[number as usize / 8] |= 1 << (number % 8));
        return RoaringBitmap::from_lsb0_bytes(0, &bits);
    }
    numbers.sort_unstable();
    numbers.dedup();
    RoaringBitmap::from_sorted_iter(numbers).expect("they were just sorted")
}

impl Segment {
    pub fn open(segment: &SegmentReader, fields: &[tantivy::schema::Field]) -> Result<Self> {
        let field = |&field| {
            let postings = segment.inverted_index(field)?;
            let has_terms = postings.terms().num_terms() > 0;
            Ok(has_terms.then(|| Terms { postings, typos: OnceLock::new(), bitmaps: RwLock::default() }))
        };
        let column = segment.fast_fields().u64(NUMBER)?;
        let number = |document| {
            column.first(document).filter(|_| !segment.is_deleted(document)).map_or(DELETED, |number| number as u32)
        };
        Ok(Self {
            fields: fields.iter().map(field).collect::<Result<_>>()?,
            numbers: (0..segment.max_doc()).map(number).collect(),
        })
    }

    fn read(&self, field: &Terms, term: &TermInfo, numbers: &mut Vec<u32>) {
        let mut postings =
            field.postings.read_block_postings_from_terminfo(term, IndexRecordOption::Basic).expect(NO_IO);
        while !postings.docs().is_empty() {
            let found = postings.docs().iter().map(|&document| self.numbers[document as usize]);
            numbers.extend(found.filter(|&number| number != DELETED));
            postings.advance();
        }
    }

    fn bitmap(&self, field: &Terms, term: &TermInfo) -> Arc<RoaringBitmap> {
        let kept = field.bitmaps.read().get(&term.postings_range.start).cloned();
        kept.unwrap_or_else(|| {
            let mut numbers = Vec::with_capacity(term.doc_freq as usize);
            self.read(field, term, &mut numbers);
            let bitmap = Arc::new(bitmap_of(numbers));
            field.bitmaps.write().insert(term.postings_range.start, bitmap.clone());
            bitmap
        })
    }
}

impl Terms {
    fn matching(&self, pattern: &Pattern, mut take: impl FnMut(&TermInfo)) -> Result<()> {
        let dictionary = self.postings.terms();
        match pattern {
            Pattern::AnyOf(terms) => {
                for term in terms {
                    dictionary.get(term)?.iter().for_each(&mut take);
                }
            }
            Pattern::Prefix(prefix) => {
                // No UTF-8 text has the byte 0xFF, so this is past every term with the prefix.
                let mut terms =
                    dictionary.range().ge(prefix).lt([prefix.as_bytes(), &[0xFF]].concat()).into_stream()?;
                while terms.advance() {
                    take(terms.value());
                }
            }
            Pattern::Near(typo) => {
                for term in self.typos.get_or_init(|| TypoFinder::of(dictionary).expect(NO_IO)).near(typo) {
                    dictionary.get(term)?.iter().for_each(&mut take);
                }
            }
        }
        Ok(())
    }
}
