//! The catalog in memory: snapshots of it, its text index, and the follower that keeps them current.

pub mod follow;
pub mod snapshot;
pub mod text;
