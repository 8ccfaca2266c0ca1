//! The whole application: its parts wired together, and the work that runs behind requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use facetgate_shared::dictionary::Dictionary;
use futures_util::future::OptionFuture;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use crate::cards::Cards;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::counters::{Counters, Flusher};
use crate::elastic::Elastic;
use crate::follow::{Follower, Leader, POLL_INTERVAL, TextSearch};
use crate::metrics::Metrics;
use crate::redis::Redis;
use crate::render::Renderer;
use crate::search::Search;
use crate::site::{Encoding, Site, Visit};
use crate::store::Store;

/// For steps of starting and stopping that a dead backend must not hold up.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct App {
    pub config: Arc<Config>,
    pub metrics: Arc<Metrics>,
    pub catalog: Catalog,
    pub follower: Arc<Follower>,
    pub site: Site,
    pub counters: Counters,
    /// With a search server.
    pub leader: Option<Leader>,
    elastic: Option<Arc<Elastic>>,
    redis: Option<Arc<Redis>>,
    ready: AtomicBool,
}

impl App {
    /// Opens the database and checks the theme. The catalog is not loaded yet.
    pub async fn open(config: Config, text_search: TextSearch) -> Result<Arc<Self>> {
        let (config, metrics) = (Arc::new(config), Arc::new(Metrics::default()));
        let renderer = Renderer::new(&config)?;
        let elastic = Elastic::new(&config, &metrics)?.map(Arc::new);
        let redis = config.redis.url.as_ref().map(|url| Redis::new(url, &metrics)).transpose()?.map(Arc::new);
        let store = Arc::new(Store::open(&config, &metrics).await?);

        let follower = Arc::new(Follower::new(
            store.clone(),
            config.clone(),
            elastic.clone(),
            text_search,
            renderer.dictionary_seed(&config),
        ));
        let cards = Arc::new(Cards::new(&config, store.clone(), redis.clone(), &metrics));
        let search = Search::new(&config, elastic.clone(), redis.clone(), &metrics);
        Ok(Arc::new(Self {
            site: Site::new(config.clone(), renderer, search, cards, &metrics),
            counters: Counters::new(
                store.clone(),
                redis.clone().map(|redis| Flusher::new(redis, store.clone())),
                &metrics,
            ),
            leader: elastic.clone().map(|elastic| Leader::new(follower.clone(), elastic, metrics.clone())),
            catalog: Catalog::new(store, config.clone()),
            follower,
            config,
            metrics,
            elastic,
            redis,
            ready: false.into(),
        }))
    }

    /// Loads the catalog and warms the caches. The background work runs until the result is dropped.
    pub async fn start(self: &Arc<Self>) -> Result<JoinSet<()>> {
        self.follower.catch_up().await.context("cannot load the catalog")?;
        let snapshot = self.follower.snapshot();
        self.site.cards.warm(&snapshot, snapshot.slots_by_id().to_vec()).await.context("cannot load the cards")?;
        tokio::task::spawn_blocking(move || _ = snapshot.values.labels());
        // An import may hold the write lock for minutes; `keep_rules` then finishes this.
        let asserted = matches!(timeout(PATIENCE, self.follower.assert_rules()).await, Ok(Ok(())));
        self.follower.step(&self.site.cards).await.context("cannot load the catalog")?;

        let mut tasks = JoinSet::new();
        let [following, ruling, watching, probing, leading, flushing] = std::array::from_fn(|_| self.clone());
        tasks.spawn(async move { following.follower.run(&following.site.cards).await });
        tasks.spawn(async move { ruling.follower.keep_rules(asserted).await });
        tasks.spawn(async move { watching.site.admission.watch().await });
        tasks.spawn(async move { probing.watch_backends().await });
        if self.leader.is_some() {
            tasks.spawn(async move { leading.leader.as_ref().expect("it was there a moment ago").run().await });
        }
        if self.counters.flusher.is_some() {
            tasks.spawn(async move { flushing.keep_flushing().await });
        }
        self.warm_pages().await;
        Ok(tasks)
    }

    async fn watch_backends(&self) {
        let search = self.elastic.as_ref().map(|elastic| elastic.watch(|| self.follower.snapshot()));
        let redis = self.redis.as_ref().map(|redis| redis.watch());
        tokio::join!(self.catalog.store.watch(), OptionFuture::from(search), OptionFuture::from(redis));
    }

    async fn warm_pages(&self) {
        for (target, encoding) in
            self.config.cache.warm.iter().flat_map(|target| {
                [Encoding::Identity, Encoding::Gzip, Encoding::Zstd].map(|encoding| (target, encoding))
            })
        {
            let answer =
                self.site.answer(Visit { view: &self.follower.view(), target, encoding, now: Instant::now() }).await;
            if !matches!(answer, crate::site::Answer::Page { .. }) && encoding == Encoding::Identity {
                tracing::warn!("`cache.warm` names {target}, which is not a page; `facetgate explain` says why");
            }
        }
    }

    async fn keep_flushing(&self) {
        // A poll early, so that a count shows within two intervals even when the interval is a second.
        let mut ticks =
            tokio::time::interval(Duration::from_secs(self.config.counters.flush_seconds.into()) - POLL_INTERVAL);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut failing = false;
        loop {
            ticks.tick().await;
            let outcome = self.flush_counts().await;
            if let (Err(error), false) = (&outcome, failing) {
                tracing::warn!("counts stay in Redis until a flush succeeds: {error:#}");
            }
            failing = outcome.is_err();
        }
    }

    /// Writes the counts in Redis to the database.
    pub async fn flush_counts(&self) -> Result<()> {
        let Some(flusher) = &self.counters.flusher else { return Ok(()) };
        let mut reader = timeout(PATIENCE, self.catalog.store.read()).await??;
        let head = timeout(PATIENCE, reader.head()).await??;
        timeout(PATIENCE, reader.finish()).await??;
        flusher.flush(&crate::snapshot::site_name(&self.config, &head)).await
    }

    /// Waits a moment for a committed change to show on this instance. The follower's polls bring it in any case.
    pub async fn show_changes(self: &Arc<Self>) {
        let app = self.clone();
        let _ = timeout(PATIENCE, tokio::spawn(async move { app.follower.step(&app.site.cards).await })).await;
    }

    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    pub fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }

    /// Brings the gauges up to date.
    pub fn measure(&self) -> &Metrics {
        let (view, metrics) = (self.follower.view(), &self.metrics);
        self.site.measure();
        metrics.items.set(view.snapshot.total() as i64);
        metrics.revision.set(view.snapshot.head.revision);
        metrics.follow_lag.set(view.confirmed_at.map_or(0.0, |at| at.elapsed().as_secs_f64()));
        metrics.sync_lag.set(if self.leader.is_some() { view.indexed_at.elapsed().as_secs_f64() } else { 0.0 });
        metrics.flush_lag.set(self.counters.flusher.as_ref().map_or(0.0, |flusher| flusher.lag().as_secs_f64()));
        metrics
    }

    /// Call once the background work has ended.
    pub async fn stop(&self) {
        if let Some(leader) = &self.leader {
            leader.resign().await;
        }
        // Counts that miss this flush are safe in Redis, for the next one.
        let _ = timeout(PATIENCE, self.flush_counts()).await;
        self.catalog.store.close().await;
    }
}
