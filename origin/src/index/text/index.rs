//! The embedded index: tantivy, in memory, holding terms and postings and nothing else.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use tantivy::index::SegmentId;
use tantivy::indexer::IndexWriterOptions;
use tantivy::schema::{FAST, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexReader, IndexSettings, IndexWriter, ReloadPolicy, TantivyDocument, Term};

use super::searcher::{NUMBER, Searcher, Segment};
use super::{Analyzer, Field};
use crate::backends::digest::Digest;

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
        let digest =
            terms.iter().fold(Digest::new(), |digest, (field, terms)| digest.number(field.number() as u64).text(terms));
        let new = if terms.is_empty() { 0 } else { digest.to_u64() | 1 };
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
            let opened = last.remove(&key).map_or_else(|| Segment::open(segment, &self.fields).map(Arc::new), Ok)?;
            self.opened.insert(key, opened);
        }
        let searcher = Searcher { segments: self.opened.values().cloned().collect() };
        Ok(self.committed.insert(searcher).clone())
    }
}
