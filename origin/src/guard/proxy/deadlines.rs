//! Deadlines that count from the last progress, so that a long upload or download is fine and a stalled one ends.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::BoxError;
use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use parking_lot::Mutex;
use tokio::time::{Instant, Sleep, sleep, timeout_at};

/// When a request's body last moved.
#[derive(Clone)]
pub(super) struct LastProgress(Arc<Mutex<Instant>>);

impl LastProgress {
    /// `None` if `work` is not done within `limit` of the last progress.
    pub async fn within<T>(self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        loop {
            let since = *self.0.lock();
            match timeout_at(since + limit, &mut work).await {
                Ok(done) => return Some(done),
                Err(_) if *self.0.lock() == since => return None,
                Err(_) => {}
            }
        }
    }
}

/// A body that fails once its sender has kept us waiting for `limit`.
pub(super) struct TimedBody<Held = ()> {
    /// `None` for an empty one.
    body: Option<Incoming>,
    limit: Duration,
    /// Set only while we wait, which most bodies never make us do.
    waiting: Option<Pin<Box<Sleep>>>,
    progress: Option<LastProgress>,
    _held: Held,
}

impl TimedBody {
    pub fn new(body: Option<Incoming>, limit: Duration) -> Self {
        Self { body, limit, waiting: None, progress: None, _held: () }
    }

    /// Keeps `held`, such as the connection that the body comes from, for as long as the body.
    pub fn holding<Held>(self, held: Held) -> TimedBody<Held> {
        let Self { body, limit, waiting, progress, .. } = self;
        TimedBody { body, limit, waiting, progress, _held: held }
    }

    pub fn progress(&mut self) -> LastProgress {
        self.progress.get_or_insert_with(|| LastProgress(Arc::new(Mutex::new(Instant::now())))).clone()
    }
}

impl<Held: Unpin> Body for TimedBody<Held> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { body: Some(body), limit, waiting, progress, .. } = &mut *self else { return Poll::Ready(None) };
        let Poll::Ready(frame) = Pin::new(body).poll_frame(cx) else {
            ready!(waiting.get_or_insert_with(|| Box::pin(sleep(*limit))).as_mut().poll(cx));
            return Poll::Ready(Some(Err("the body has stalled".into())));
        };
        *waiting = None;
        if let Some(progress) = progress {
            *progress.0.lock() = Instant::now();
        }
        Poll::Ready(frame.map(|frame| frame.map_err(BoxError::from)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}
