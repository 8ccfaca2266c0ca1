//! What talking to any backend takes: deadlines and breakers, metrics, Redis, and the caches in front of the rest.

mod breaker;
pub mod cache;
pub mod digest;
pub mod metrics;
pub mod redis;

pub use breaker::{Backend, Cause, Unavailable};
