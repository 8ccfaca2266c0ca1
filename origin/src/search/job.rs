//! Carrying out the plan for a query that is not in the cache.

use std::sync::Arc;
use std::time::Duration;

use facetgate_shared::route::ValueId;

use super::elastic::Elastic;
use super::plan::{Plan, Thread};
use super::{Class, Hits, NO_ANSWER, Prepared, Query, Search, embedded};
use crate::backends::cache::Loader;
use crate::backends::{Cause, Unavailable};
use crate::index::snapshot::Snapshot;
use crate::index::text::TextQuery;

/// The search server's deadline when the snapshot can answer in its place.
const SHORT_DEADLINE: Duration = Duration::from_millis(500);
/// Its deadline when nothing else can answer.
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
    pub query: Query,
    /// The query's text, analysed.
    pub text: Option<TextQuery>,
    pub class: Class,
    pub plan: Plan,
}

impl Loader<Hits> for Job {
    async fn load(&self, _: Vec<Arc<str>>) -> Result<Vec<Option<Hits>>, Unavailable> {
        Ok(vec![Some(self.run().await?)])
    }
}

impl Job {
    pub async fn run(&self) -> Result<Hits, Unavailable> {
        let Task { search, snapshot, query, text, plan, .. } = &*self.0;
        let thread = match (*plan, &search.elastic) {
            (Plan::Embedded(thread), _) => thread,
            (Plan::ServerOrEmbedded(thread), Some(elastic)) => match self.ask(elastic, SHORT_DEADLINE).await? {
                // Another total than the snapshot's means that the index is ahead of it, or damaged.
                Ok(hits) if text.is_some() || Some(hits.total) == embedded::total(snapshot, query.filters()) => {
                    return Ok(hits);
                }
                _ => thread,
            },
            (Plan::ServerAlone | Plan::LaggingServer, Some(elastic)) => {
                return self.ask(elastic, LONG_DEADLINE).await?;
            }
            _ => return Err(NO_ANSWER),
        };
        search.embedded_queries.inc();
        let answer = |task: &Task| embedded::answer(&task.snapshot, &task.prepared(task.found_values().as_deref()));
        match thread {
            Thread::Callers => Ok(answer(&self.0)),
            Thread::Blocking => self.on_blocking_thread(answer).await,
        }
    }

    /// The outer error is this instance's overload, and the inner one the server's failure.
    async fn ask(&self, elastic: &Elastic, limit: Duration) -> Result<Result<Hits, Unavailable>, Unavailable> {
        let task = &self.0;
        let found = if task.query.has_words() { self.on_blocking_thread(Task::found_values).await? } else { None };
        task.search.elastic_queries.inc();
        Ok(elastic.answer(&task.snapshot, &task.prepared(found.as_deref()), limit).await)
    }

    /// Waits until the query's class has a turn there.
    async fn on_blocking_thread<T: Send + 'static>(&self, work: fn(&Task) -> T) -> Result<T, Unavailable> {
        let task = self.0.clone();
        let busy = Unavailable { backend: "embedded search", cause: Cause::Busy };
        let turns = &task.search.turns[task.class as usize];
        let limit = if task.class == Class::Indexable { INDEXABLE_QUEUE_LIMIT } else { QUEUE_LIMIT };
        let turn = tokio::time::timeout(limit, turns.clone().acquire_owned()).await.map_err(|_| busy)?;
        let run = move || {
            let _turn = turn;
            work(&task)
        };
        tokio::task::spawn_blocking(run).await.map_err(|_| Unavailable { cause: Cause::Error, ..busy })
    }
}

impl Task {
    /// The values that the finder's text matches. For any query with words, this builds the index of labels.
    fn found_values(&self) -> Option<Vec<ValueId>> {
        let values = &self.snapshot.values;
        if self.query.has_words() {
            values.labels();
        }
        self.query.finder.as_ref().map(|finder| embedded::find_values(values, finder, self.query.language))
    }

    fn prepared<'a>(&'a self, found_values: Option<&'a [ValueId]>) -> Prepared<'a> {
        Prepared::new(&self.snapshot, &self.query, self.text.as_ref(), found_values)
    }
}
