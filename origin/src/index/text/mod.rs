//! Text search: what counts as a word, what a query means, and the embedded index.
//!
//! Both engines index the terms made here and run the [`Query`] made here, so they find the same items
//! and rank them alike.

mod analyzer;
mod index;
mod matches;
mod query;
mod searcher;
mod spellings;
mod tokens;

pub use analyzer::{Analyzer, Field, Part};
pub use index::TextIndex;
pub use matches::{Matches, Source};
pub use query::{Clause, Pattern, Probe, Query, WHOLE_TITLE_BONUS, lift};
pub use searcher::Searcher;
