//! Protecting a site that we do not serve, and the challenge that a served site can use too.

pub mod audit;
mod caller;
mod door;
mod proxy;

pub use caller::Caller;
pub use door::{Door, pass_key};
pub use proxy::{Peer, Proxy};
