//! The embedded index: tantivy, in memory, holding terms and postings and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use roaring::RoaringBitmap;
use tantivy::index::SegmentId;
use tantivy::indexer::IndexWriterOptions;
use tantivy::postings::TermInfo;
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    Index, IndexReader, IndexSettings, IndexWriter, InvertedIndexReader, ReloadPolicy, TantivyDocument, Term,
};

use super::spellings::Spellings;
use super::{Analyzer, Field, Part, Pattern, Query};
use crate::digest::digest;

const NUMBER: &str = "number";
const NO_IO: &str = "an index in memory has no I/O to fail";
const DELETED: u32 = u32::MAX;
const WRITER_BYTES: usize = 64 << 20;

/// Documents are known by a number: a slot, or a value's id.
pub struct TextIndex {
    writer: IndexWriter,
    reader: IndexReader,
    number: tantivy::schema::Field,
    fields: Vec<tantivy::schema::Field>,
    /// By number: a hash of the document's terms; 0 where there is none. Most edits change no text.
    digests: Vec<u64>,
    /// `None` after a change.
    committed: Option<Searcher>,
    /// The segments of the last commit, by id and count of deleted documents. Most outlast the next one.
    opened: HashMap<(SegmentId, u32), Arc<Segment>>,
}

impl TextIndex {
    pub fn new(analyzer: &Analyzer) -> Result<Self> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::Basic)
            .set_fieldnorms(false);
        let options = TextOptions::default().set_indexing_options(indexing);
        let mut schema = Schema::builder();
        let number = schema.add_u64_field(NUMBER, INDEXED | FAST);
        let fields = analyzer
            .fields()
            .map(|field| schema.add_text_field(&analyzer.field_name(field), options.clone()))
            .collect();
        let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let index = Index::builder().schema(schema.build()).settings(settings).create_in_ram()?;
        let writing = IndexWriterOptions::builder()
            .memory_budget_per_thread(WRITER_BYTES)
            .num_worker_threads(1)
            .num_merge_threads(1)
            .build();
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self {
            writer: index.writer_with_options(writing)?,
            reader,
            number,
            fields,
            digests: Vec::new(),
            committed: None,
            opened: HashMap::new(),
        })
    }

    /// Adds or replaces a document; with no terms, removes it.
    pub fn put(&mut self, number: u32, terms: &[(Field, String)]) -> Result<()> {
        self.digests.resize(self.digests.len().max(number as usize + 1), 0);
        let new = if terms.is_empty() { 0 } else { digest(terms) | 1 };
        let old = std::mem::replace(&mut self.digests[number as usize], new);
        if old == new {
            return Ok(());
        }
        self.committed = None;
        if old != 0 {
            self.writer.delete_term(Term::from_field_u64(self.number, number.into()));
        }
        if new == 0 {
            return Ok(());
        }
        let mut document = TantivyDocument::with_capacity(terms.iter().map(|(_, terms)| terms.len() + 4).sum());
        document.add_u64(self.number, number.into());
        for (field, terms) in terms {
            document.add_text(self.fields[field.number()], terms);
        }
        self.writer.add_document(document)?;
        Ok(())
    }

    /// The index as it is now, which later changes do not affect.
    pub fn commit(&mut self) -> Result<Searcher> {
        if let Some(searcher) = &self.committed {
            return Ok(searcher.clone());
        }
        self.writer.commit()?;
        self.reader.reload()?;
        let mut last = std::mem::take(&mut self.opened);
        for segment in self.reader.searcher().segment_readers() {
            let key = (segment.segment_id(), segment.num_deleted_docs());
            let opened = last.remove(&key).map_or_else(|| self.open(segment), Ok)?;
            self.opened.insert(key, opened);
        }
        let segments: Arc<[_]> = self.opened.values().cloned().collect();
        Ok(self.committed.insert(Searcher { limit: self.digests.len(), segments }).clone())
    }

    fn open(&self, segment: &tantivy::SegmentReader) -> Result<Arc<Segment>> {
        let field = |&field| {
            let postings = segment.inverted_index(field)?;
            Ok((postings.terms().num_terms() > 0).then(|| Terms { postings, spellings: OnceLock::new() }))
        };
        let column = segment.fast_fields().u64(NUMBER)?;
        let number = |document| {
            column.first(document).filter(|_| !segment.is_deleted(document)).map_or(DELETED, |number| number as u32)
        };
        Ok(Arc::new(Segment {
            fields: self.fields.iter().map(field).collect::<Result<_>>()?,
            numbers: (0..segment.max_doc()).map(number).collect(),
        }))
    }
}

#[derive(Clone, Default)]
pub struct Searcher {
    segments: Arc<[Arc<Segment>]>,
    /// Above every number.
    limit: usize,
}

struct Segment {
    fields: Vec<Option<Terms>>,
    /// By document.
    numbers: Vec<u32>,
}

struct Terms {
    postings: Arc<InvertedIndexReader>,
    /// Made for the first typo.
    spellings: OnceLock<Spellings>,
}

impl Searcher {
    /// The documents that have `pattern` in this part, in one of the query's languages.
    pub fn find(&self, query: &Query, part: Part, pattern: &Pattern) -> RoaringBitmap {
        let mut numbers = Vec::new();
        for segment in self.segments.iter() {
            for field in query.fields(part).filter_map(|field| segment.fields[field.number()].as_ref()) {
                segment.collect(field, pattern, &mut numbers).expect(NO_IO);
            }
        }
        // From about here on, setting bits is quicker than sorting.
        if numbers.len() > 32 + self.limit / 256 {
            let mut bits = vec![0_u8; self.limit.div_ceil(8)];
            numbers.into_iter().for_each(|number| bits[number as usize / 8] |= 1 << (number % 8));
            return RoaringBitmap::from_lsb0_bytes(0, &bits);
        }
        numbers.sort_unstable();
        numbers.dedup();
        RoaringBitmap::from_sorted_iter(numbers).expect("they were just sorted")
    }
}

impl Segment {
    fn collect(&self, field: &Terms, pattern: &Pattern, numbers: &mut Vec<u32>) -> Result<()> {
        let dictionary = field.postings.terms();
        let mut read = |term: &TermInfo| -> Result<()> {
            let mut postings = field.postings.read_block_postings_from_terminfo(term, IndexRecordOption::Basic)?;
            while !postings.docs().is_empty() {
                let found = postings.docs().iter().map(|&document| self.numbers[document as usize]);
                numbers.extend(found.filter(|&number| number != DELETED));
                postings.advance();
            }
            Ok(())
        };
        match pattern {
            Pattern::AnyOf(terms) => {
                for term in terms {
                    dictionary.get(term)?.iter().try_for_each(&mut read)?;
                }
            }
            Pattern::Prefix(prefix) => {
                // No UTF-8 text has the byte 0xFF, so this is past every term with the prefix.
                let mut terms =
                    dictionary.range().ge(prefix).lt([prefix.as_bytes(), &[0xFF]].concat()).into_stream()?;
                while terms.advance() {
                    read(terms.value())?;
                }
            }
            Pattern::Near(typo) => {
                let spellings = field.spellings.get_or_init(|| Spellings::of(dictionary).expect(NO_IO));
                for term in spellings.near(typo) {
                    dictionary.get(term)?.iter().try_for_each(&mut read)?;
                }
            }
        }
        Ok(())
    }
}
