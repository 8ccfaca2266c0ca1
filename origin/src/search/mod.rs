//! From a [`Query`] to its hits, on either engine.

pub mod elastic;
mod embedded;
mod histogram;
mod hits;
mod job;
mod plan;
mod query;

use std::sync::Arc;

use elastic::{Elastic, WINDOW};
pub use embedded::{featured_worth, slots_of};
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::verdict::Verdict;
use hits::Prepared;
pub use hits::{FacetCounts, Hits, RangeCounts};
use job::{Job, Task};
use plan::{Engines, LocalText, Need, Plan, ServerIndex, Thread, plan};
use prometheus_client::metrics::counter::Counter;
pub use query::{Finder, Query};
use tokio::sync::Semaphore;

use crate::backends::cache::{Cache, Sharing};
use crate::backends::metrics::Metrics;
use crate::backends::redis::Redis;
use crate::backends::{Cause, Unavailable};
use crate::config::{Config, Engine};
use crate::index::follow::View;

const NO_ANSWER: Unavailable = Unavailable { backend: "search", cause: Cause::Error };

/// What a request costs and how much it matters. Under overload, classes are shed in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Search,
    Usable,
    Indexable,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Search, Self::Usable, Self::Indexable];

    pub fn of(has_words: bool, verdict: Verdict) -> Self {
        match (has_words, verdict) {
            (true, _) => Self::Search,
            (false, Verdict::Indexable) => Self::Indexable,
            (false, _) => Self::Usable,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Usable => "usable",
            Self::Indexable => "indexable",
        }
    }
}

pub struct Found {
    pub hits: Arc<Hits>,
    /// Whether the hits are those of the snapshot, and not of an index that lags it.
    pub current: bool,
}

pub struct Search {
    elastic: Option<Arc<Elastic>>,
    browse: Engine,
    redis: Option<Arc<Redis>>,
    results: Arc<Cache<Hits>>,
    caching: bool,
    /// Permits to use a blocking thread. Each class has its own, so that a flood of one holds up no other.
    turns: [Arc<Semaphore>; 3],
    embedded_queries: Counter,
    elastic_queries: Counter,
}

impl Search {
    pub fn new(
        config: &Config,
        elastic: Option<Arc<Elastic>>,
        redis: Option<Arc<Redis>>,
        metrics: &Metrics,
    ) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let bytes = config.cache.result_bytes();
        Arc::new(Self {
            elastic,
            browse: config.search.browse,
            redis,
            results: Cache::new("result", bytes, config.cache.ttl(), metrics),
            caching: bytes > 0,
            turns: Class::ALL.map(|_| Arc::new(Semaphore::new(cores))),
            embedded_queries: metrics.queries.get_or_create_owned(&[("engine", "embedded")]),
            elastic_queries: metrics.queries.get_or_create_owned(&[("engine", "elasticsearch")]),
        })
    }

    pub fn measure(&self) {
        self.results.measure();
    }

    pub async fn find(self: &Arc<Self>, view: &View, query: Query, class: Class) -> Result<Found, Unavailable> {
        let snapshot = &view.snapshot;
        let text = (!query.text.is_empty()).then(|| snapshot.values.analyzer.query(&query.text, query.language));
        let need = match (&query.finder, &text) {
            (Some(_), _) => Need::Finder { has_text: text.is_some() },
            (None, Some(text)) => Need::Search { words: text.words.len() },
            (None, None) if query.window.end() > WINDOW => Need::DeepListing,
            (None, None) => Need::Listing,
        };
        let plan = plan(need, self.engines(view));
        let current = plan != Plan::LaggingServer;
        let marker = match plan {
            Plan::Unavailable => return Err(NO_ANSWER),
            Plan::Embedded(Thread::Callers) => {
                self.embedded_queries.inc();
                let hits = embedded::answer(snapshot, &Prepared::new(snapshot, &query, text.as_ref(), None));
                return Ok(Found { hits: Arc::new(hits), current });
            }
            Plan::Embedded(Thread::Blocking) => None,
            Plan::ServerOrEmbedded(_) | Plan::ServerAlone | Plan::LaggingServer => view.indexed,
        };

        let job = Job(Arc::new(Task { search: self.clone(), snapshot: snapshot.clone(), query, text, class, plan }));
        if !self.caching {
            return Ok(Found { hits: Arc::new(job.run().await?), current });
        }
        let content = snapshot.identity.content;
        let digest =
            marker.map_or_else(|| content.number(snapshot.head.count_sequence), |marker| marker.add_to(content));
        // Only the server's listings are worth sharing: searches are too many, and the embedded engine is too fast.
        let redis = self.redis.as_ref().filter(|_| marker.is_some() && !job.0.query.has_words());
        let sharing =
            redis.map(|redis| Sharing { redis: redis.clone(), namespace: snapshot.identity.namespace.clone() });
        let cached = self.results.get(&[(job.0.query.cache_key().into(), digest)], sharing, job).await?.pop();
        // Older hits cannot stand in: their slots may belong to other items now.
        let hits = cached.filter(|cached| cached.digest == digest).and_then(|cached| cached.value);
        Ok(Found { hits: hits.ok_or(NO_ANSWER)?, current })
    }

    fn engines(&self, View { snapshot, indexed, .. }: &View) -> Engines {
        let local_text = match snapshot.text {
            None => LocalText::Absent,
            Some(_) if snapshot.values.has_label_index() => LocalText::Ready,
            Some(_) => LocalText::LabelsUnbuilt,
        };
        let server = match indexed {
            None => ServerIndex::Absent,
            Some(marker) if marker.vouches_for(snapshot) => ServerIndex::Current,
            Some(_) => ServerIndex::Lagging,
        };
        Engines { items: snapshot.total(), local_text, server, browse: self.browse }
    }
}
