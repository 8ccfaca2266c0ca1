//! From a listing to its hits, on either engine.

pub mod elastic;
mod embedded;
mod hits;
mod job;

use std::sync::Arc;

pub use embedded::{featured_worth, slots_of};
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{FacetId, LanguageId, Lexicon, Listing, Sort, ValueId};
pub use hits::{Hits, Question, Tally};
use job::{Job, Task};
use prometheus_client::metrics::counter::Counter;
use tokio::sync::Semaphore;

use crate::backends::cache::{Cache, Sharing};
use crate::backends::digest::Digest;
use crate::backends::metrics::Metrics;
use crate::backends::redis::Redis;
use crate::backends::{Cause, Unavailable};
use crate::config::{Config, Engine};
use crate::index::follow::Marker;
use crate::index::snapshot::Snapshot;
use crate::index::text::Query;
use elastic::{Elastic, WINDOW};

/// Up to this many items, a listing takes well under a millisecond: too little to cache or to hand to a thread.
const SMALL_CATALOG: u64 = 20_000;
/// So does a search of up to this many words.
const FEW_WORDS: usize = 3;

/// Narrows one facet's list to the values whose label matches a text.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finder {
    pub facet: FacetId,
    pub text: String,
}

/// What a request costs and how much it matters. Under overload the first goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Search,
    Usable,
    Indexable,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Search, Self::Usable, Self::Indexable];

    pub fn of(listing: &Listing, finder: Option<&Finder>, indexable: bool) -> Self {
        match (listing.text.is_empty() && finder.is_none(), indexable) {
            (false, _) => Self::Search,
            (true, false) => Self::Usable,
            (true, true) => Self::Indexable,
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
    show: Vec<usize>,
    elastic: Option<Arc<Elastic>>,
    browse: Engine,
    redis: Option<Arc<Redis>>,
    results: Arc<Cache<Hits>>,
    caching: bool,
    /// Turns on the blocking threads. Each class has its own, so that a flood of one holds up no other.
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
            show: config.facets.iter().map(|facet| facet.show).collect(),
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

    /// `indexed` is what the search server holds, if it has an index yet.
    pub async fn find(
        self: &Arc<Self>,
        snapshot: &Arc<Snapshot>,
        indexed: Option<Marker>,
        listing: &Listing,
        language: LanguageId,
        finder: Option<&Finder>,
    ) -> Result<Found, Unavailable> {
        let has_text = !listing.text.is_empty();
        let needs_server = has_text && snapshot.text.is_none();
        let within_window = listing.page * u64::from(snapshot.names().rules().page_size) <= WINDOW;
        let prefers_server = finder.is_none() && (has_text || (self.browse == Engine::Elasticsearch && within_window));
        let indexed = indexed.filter(|marker| needs_server || (prefers_server && marker.vouches_for(snapshot)));
        if needs_server && indexed.is_none() {
            return Err(Unavailable { backend: "search", cause: Cause::Error });
        }
        let wordless = !has_text && finder.is_none();
        let small = snapshot.total() <= SMALL_CATALOG;
        if indexed.is_none() && finder.is_none() && small {
            let text = has_text.then(|| snapshot.values.analyzer.query(&listing.text, language));
            if text.as_ref().is_none_or(|text| text.words.len() <= FEW_WORDS && snapshot.values.has_label_index()) {
                self.embedded_queries.inc();
                let hits = embedded::answer(snapshot, &self.question(snapshot, listing, text.as_ref(), None));
                return Ok(Found { hits: Arc::new(hits), current: true });
            }
        }

        let current = indexed.is_none_or(|marker| marker.vouches_for(snapshot));
        let job = Job(Arc::new(Task {
            search: self.clone(),
            snapshot: snapshot.clone(),
            listing: listing.clone(),
            language,
            finder: finder.cloned(),
            on_server: indexed.is_some(),
            quick: wordless && small,
        }));
        if !self.caching {
            return Ok(Found { hits: Arc::new(job.run().await?), current });
        }
        // Without words a result is the same in every language, and is shared among instances.
        let mut key = String::from("/");
        listing.selection.push_path(&mut key, snapshot.names());
        listing.push_query(&mut key);
        if !wordless {
            key = format!("{key}#{language}#{finder:?}");
        }
        let version = Digest::new().number(snapshot.version);
        let version = match indexed {
            Some(marker) => {
                let shape = self.show.iter().map(|&show| show as u64).fold(version, Digest::number);
                marker.add_to(shape).number(snapshot.names().rules().page_size).finish()
            }
            None => version.number(snapshot.head.count_sequence).finish(),
        };
        let redis = self.redis.as_ref().filter(|_| wordless && indexed.is_some());
        let sharing = redis.map(|redis| Sharing { redis: redis.clone(), namespace: snapshot.namespace.clone() });
        let entry = self.results.get(&[(key.into(), version)], sharing, job).await?.pop();
        // Hits of another version are no stand-in: their slots may belong to other items now.
        let hits = entry.filter(|entry| entry.version == version).and_then(|entry| entry.value);
        Ok(Found { hits: hits.ok_or(Unavailable { backend: "search", cause: Cause::Error })?, current })
    }

    fn question<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        listing: &'a Listing,
        text: Option<&'a Query>,
        only: Option<(FacetId, &'a [ValueId])>,
    ) -> Question<'a> {
        let pins =
            if text.is_none() && listing.sort == Sort::Featured { snapshot.pins(&listing.selection) } else { &[] };
        Question { listing, text, show: &self.show, only, pins }
    }
}
