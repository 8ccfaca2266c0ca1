//! One query that is not in the cache: on the search server, or failing that, on the embedded engine.

use std::sync::Arc;
use std::time::Duration;

use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{LanguageId, Lexicon, Listing, ValueId};

use super::{Class, Finder, Search, embedded};
use crate::backends::cache::Loader;
use crate::backends::{Cause, Unavailable};
use crate::index::snapshot::Snapshot;
use crate::index::text::Query;
use crate::search::{Hits, Question};

/// For the search server, where the snapshot can answer in its place.
const SHORT_DEADLINE: Duration = Duration::from_millis(500);
/// Where it cannot.
const LONG_DEADLINE: Duration = Duration::from_millis(1200);
/// A query that has waited this long for a thread is part of a flood.
const QUEUE_LIMIT: Duration = Duration::from_millis(750);
/// An indexable page is better late than refused: crawlers slow down for the whole site after a 503.
const INDEXABLE_QUEUE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct Job(pub Arc<Task>);

pub(super) struct Task {
    pub search: Arc<Search>,
    pub snapshot: Arc<Snapshot>,
    pub listing: Listing,
    pub language: LanguageId,
    pub finder: Option<Finder>,
    pub on_server: bool,
    /// Needs no thread. In a flood, waiting for one would take far longer than the work.
    pub quick: bool,
}

impl Loader<Hits> for Job {
    async fn load(&self, _: Vec<Arc<str>>) -> Result<Vec<Option<Hits>>, Unavailable> {
        Ok(vec![Some(self.run().await?)])
    }
}

impl Job {
    pub async fn run(&self) -> Result<Hits, Unavailable> {
        let Task { search, snapshot, listing, .. } = &*self.0;
        let has_text = !listing.text.is_empty();
        if let Some(elastic) = search.elastic.as_ref().filter(|_| self.0.on_server) {
            let has_fallback = !has_text || snapshot.text.is_some();
            let (text, only) = if has_text { self.compute(Task::words).await? } else { (None, None) };
            let question = self.0.question(text.as_ref(), only.as_deref());
            search.elastic_queries.inc();
            match elastic.answer(snapshot, &question, if has_fallback { SHORT_DEADLINE } else { LONG_DEADLINE }).await {
                // Another total than the snapshot's means that the index is ahead of it, or damaged.
                Ok(hits) if has_text || Some(hits.total) == snapshot.count(&listing.selection) => return Ok(hits),
                Err(unavailable) if !has_fallback => return Err(unavailable),
                _ => {}
            }
        }
        search.embedded_queries.inc();
        self.compute(|task| {
            let (text, only) = task.words();
            embedded::answer(&task.snapshot, &task.question(text.as_ref(), only.as_deref()))
        })
        .await
    }

    /// Runs `work` on a blocking thread, once its class has a turn there.
    async fn compute<T: Send + 'static>(&self, work: fn(&Task) -> T) -> Result<T, Unavailable> {
        if self.0.quick {
            return Ok(work(&self.0));
        }
        let task = self.0.clone();
        let busy = Unavailable { backend: "embedded search", cause: Cause::Busy };
        let class = Class::of(
            &task.listing,
            task.finder.as_ref(),
            task.listing.has_indexable_shape(task.snapshot.names().rules()),
        );
        let turns = &task.search.turns[class as usize];
        let limit = if class == Class::Indexable { INDEXABLE_QUEUE_LIMIT } else { QUEUE_LIMIT };
        let turn = tokio::time::timeout(limit, turns.clone().acquire_owned()).await.map_err(|_| busy)?;
        let run = move || {
            let _turn = turn;
            work(&task)
        };
        tokio::task::spawn_blocking(run).await.map_err(|_| Unavailable { cause: Cause::Error, ..busy })
    }
}

impl Task {
    /// The search text as a query, and the values that the finder's text matches.
    fn words(&self) -> (Option<Query>, Option<Vec<ValueId>>) {
        let values = &self.snapshot.values;
        if self.listing.text.is_empty() && self.finder.is_none() {
            return (None, None);
        }
        // Built here if need be, on a thread that may block.
        values.labels();
        let found = self.finder.as_ref().map(|finder| embedded::find_values(values, finder, self.language));
        ((!self.listing.text.is_empty()).then(|| values.analyzer.query(&self.listing.text, self.language)), found)
    }

    fn question<'a>(&'a self, text: Option<&'a Query>, only: Option<&'a [ValueId]>) -> Question<'a> {
        let only = self.finder.as_ref().zip(only).map(|(finder, values)| (finder.facet, values));
        self.search.question(&self.snapshot, &self.listing, text, only)
    }
}
