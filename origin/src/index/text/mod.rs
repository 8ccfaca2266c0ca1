//! Text search: what counts as a word, what a query means, and the embedded index.
//!
//! Both engines index the terms made here and run the [`TextQuery`] made here, so they find the same items
//! and rank them alike.

mod analyzer;
mod collation;
mod index;
mod matches;
mod query;
mod searcher;
mod tokens;
mod typos;

pub use analyzer::{Analyzer, Field, TextPart, analysis_digest};
pub use collation::Collation;
pub use index::TextIndex;
pub use matches::{Corpus, Matches};
pub use query::{Clause, Pattern, Probe, TextQuery, WHOLE_TITLE_BONUS, lift};
pub use searcher::Searcher;
