//! The embedded index: tantivy, in memory, holding terms and postings and nothing else.

use std::sync::Arc;

use anyhow::Result;
use roaring::RoaringBitmap;
use tantivy::columnar::ColumnValues;
use tantivy::fastfield::AliveBitSet;
use tantivy::indexer::IndexWriterOptions;
use tantivy::postings::TermInfo;
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    Index, IndexReader, IndexSettings, IndexWriter, InvertedIndexReader, ReloadPolicy, TantivyDocument, Term,
};

use super::{Analyzer, Field, Part, Pattern, Probe, Query, Source};

const NUMBER: &str = "number";
const WRITER_BYTES: usize = 64 << 20;

/// Documents are known by a number: a slot, or a value's id.
pub struct TextIndex {
    writer: IndexWriter,
    reader: IndexReader,
    number: tantivy::schema::Field,
    fields: Vec<tantivy::schema::Field>,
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
        Ok(Self { writer: index.writer_with_options(writing)?, reader, number, fields })
    }

    pub fn remove(&mut self, number: u32) {
        self.writer.delete_term(Term::from_field_u64(self.number, number.into()));
    }

    pub fn add(&mut self, number: u32, terms: &[(Field, String)]) -> Result<()> {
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
        self.writer.commit()?;
        self.reader.reload()?;
        let open = |segment: &tantivy::SegmentReader| {
            let fields = self
                .fields
                .iter()
                .map(|&field| Ok(Some(segment.inverted_index(field)?).filter(|field| field.terms().num_terms() > 0)));
            let numbers = segment.fast_fields().u64(NUMBER)?.first_or_default_col(0);
            Ok(Segment { fields: fields.collect::<Result<_>>()?, numbers, alive: segment.alive_bitset().cloned() })
        };
        Ok(Searcher { segments: self.reader.searcher().segment_readers().iter().map(open).collect::<Result<_>>()? })
    }
}

#[derive(Clone, Default)]
pub struct Searcher {
    segments: Arc<[Segment]>,
}

struct Segment {
    fields: Vec<Option<Arc<InvertedIndexReader>>>,
    numbers: Arc<dyn ColumnValues<u64>>,
    alive: Option<AliveBitSet>,
}

impl Searcher {
    /// The documents that have `pattern` in this part, in one of the query's languages.
    pub fn find(&self, query: &Query, part: Part, pattern: &Pattern) -> RoaringBitmap {
        let mut numbers = Vec::new();
        for segment in self.segments.iter() {
            for field in query.fields(part).filter_map(|field| segment.fields[field.number()].as_deref()) {
                segment.collect(field, pattern, &mut numbers).expect("an index in memory has no I/O to fail");
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        RoaringBitmap::from_sorted_iter(numbers).expect("they were just sorted")
    }
}

impl Source for Searcher {
    fn probe(&self, query: &Query, probe: &Probe) -> Vec<(u32, RoaringBitmap)> {
        Part::ALL.map(|part| (probe.weight(part), self.find(query, part, &probe.pattern))).into()
    }
}

impl Segment {
    fn collect(&self, field: &InvertedIndexReader, pattern: &Pattern, numbers: &mut Vec<u32>) -> Result<()> {
        let dictionary = field.terms();
        let mut read = |term: &TermInfo| -> Result<()> {
            let mut postings = field.read_block_postings_from_terminfo(term, IndexRecordOption::Basic)?;
            while !postings.docs().is_empty() {
                let alive = postings
                    .docs()
                    .iter()
                    .filter(|&&document| self.alive.as_ref().is_none_or(|alive| alive.is_alive(document)));
                numbers.extend(alive.map(|&document| self.numbers.get_val(document) as u32));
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
                let mut terms = dictionary.search(typo.automaton()).into_stream()?;
                while terms.advance() {
                    read(terms.value())?;
                }
            }
        }
        Ok(())
    }
}
