use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use tokio::sync::Semaphore;

use super::*;
use crate::backends::Cause;

const TTL: Duration = Duration::from_secs(600);

/// Holds one text, which it reads at once and hands over only when the test lets it.
struct FakeLoader {
    text: Mutex<Option<&'static str>>,
    reads: AtomicUsize,
    down: AtomicBool,
    turns: Semaphore,
}

impl Loader<String> for Arc<FakeLoader> {
    async fn load(&self, keys: Vec<Arc<str>>) -> Result<Vec<Option<String>>, Unavailable> {
        self.reads.fetch_add(1, SeqCst);
        let text = self.text.lock().map(str::to_owned);
        self.turns.acquire().await.unwrap().forget();
        if self.down.load(SeqCst) {
            Err(Unavailable { backend: "source", cause: Cause::Error })
        } else {
            Ok(vec![text; keys.len()])
        }
    }
}

fn source(text: &'static str, turns: usize) -> Arc<FakeLoader> {
    Arc::new(FakeLoader {
        text: Mutex::new(Some(text)),
        reads: 0.into(),
        down: false.into(),
        turns: Semaphore::new(turns),
    })
}

fn cache() -> Arc<Cache<String>> {
    Cache::new("test", 1 << 20, TTL, &Metrics::default())
}

async fn read(cache: &Arc<Cache<String>>, edit: u64, source: &Arc<FakeLoader>) -> Result<Option<String>, Unavailable> {
    Ok(cache.get(&[("key".into(), Digest::new().number(edit))], None, source.clone()).await?[0]
        .value
        .as_deref()
        .cloned())
}

/// With the clock paused, a sleep ends only once every other task has run as far as it can.
async fn settle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

#[tokio::test(start_paused = true)]
async fn a_crowd_that_misses_together_causes_one_read() {
    let (cache, source) = (cache(), source("a", 1));
    let answers = join_all((0..1000).map(|_| read(&cache, 1, &source))).await;
    assert!(answers.iter().all(|answer| *answer == Ok(Some("a".into()))));
    assert_eq!(source.reads.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn nobody_waits_for_the_one_refresh_of_an_expired_entry() {
    let (cache, source) = (cache(), source("old", 1));
    read(&cache, 1, &source).await.unwrap();
    *source.text.lock() = Some("new");
    tokio::time::advance(TTL).await;

    let answers = join_all((0..1000).map(|_| read(&cache, 1, &source))).await;
    assert!(answers.iter().all(|answer| *answer == Ok(Some("old".into()))));
    source.turns.add_permits(1);
    settle().await;
    assert_eq!(read(&cache, 1, &source).await, Ok(Some("new".into())));
    assert_eq!(source.reads.load(SeqCst), 2);
}

#[tokio::test(start_paused = true)]
async fn an_entry_in_demand_never_expires() {
    let (cache, source) = (cache(), source("a", 100));
    for _ in 0..200 {
        read(&cache, 1, &source).await.unwrap();
        tokio::time::sleep(TTL / 50).await;
    }
    assert_eq!(cache.series.stale.get(), 0);
    assert!((4..=6).contains(&source.reads.load(SeqCst)));
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_racing_a_write_does_not_leave_the_old_value() {
    let (cache, slow, after_write) = (cache(), source("old", 0), source("new", 1));
    let slow_reader = tokio::spawn({
        let (cache, slow) = (cache.clone(), slow.clone());
        async move { read(&cache, 1, &slow).await }
    });
    settle().await;
    assert_eq!(read(&cache, 2, &after_write).await, Ok(Some("new".into())));

    slow.turns.add_permits(1);
    assert_eq!(slow_reader.await.unwrap(), Ok(Some("old".into())));
    assert_eq!(read(&cache, 2, &after_write).await, Ok(Some("new".into())));
    assert_eq!(after_write.reads.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn while_the_source_is_down_an_older_version_stands_in_and_nothing_is_invented() {
    let (warm, cold, source) = (cache(), cache(), source("a", 100));
    read(&warm, 1, &source).await.unwrap();
    source.down.store(true, SeqCst);
    assert_eq!(read(&warm, 2, &source).await, Ok(Some("a".into())));
    assert!(read(&cold, 2, &source).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn absence_is_remembered_briefly() {
    let (cache, source) = (cache(), source("a", 100));
    *source.text.lock() = None;
    for _ in 0..10 {
        assert_eq!(read(&cache, 1, &source).await, Ok(None));
    }
    assert_eq!(source.reads.load(SeqCst), 1);

    *source.text.lock() = Some("a");
    tokio::time::advance(ABSENCE_LIFETIME).await;
    read(&cache, 1, &source).await.unwrap();
    settle().await;
    assert_eq!(read(&cache, 1, &source).await, Ok(Some("a".into())));
}

#[tokio::test(start_paused = true)]
async fn a_visitor_who_hangs_up_does_not_cancel_the_load() {
    let (cache, source) = (cache(), source("a", 0));
    assert!(tokio::time::timeout(Duration::from_millis(1), read(&cache, 1, &source)).await.is_err());
    source.turns.add_permits(1);
    assert_eq!(read(&cache, 1, &source).await, Ok(Some("a".into())));
    assert_eq!(source.reads.load(SeqCst), 1);
}
