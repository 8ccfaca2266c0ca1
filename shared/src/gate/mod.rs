//! What to do with a request once its URL is judged. Time is an argument here, and I/O is the caller's.
//!
//! [`decide`] is for the edge and the origin alike. The rest are the edge's rules: how long its dictionary can be
//! trusted, how it forwards a request, and when a cached page is still good.

mod confirmation;
mod decide;
mod forwarding;
mod freshness;

pub use confirmation::{ATTEMPT_LIMIT, CONFIRMATION_PATIENCE, Confirmation};
pub use decide::{Action, Method, Request, Trust, decide};
pub use forwarding::{Allowance, Forwarding, Limit, Lookup, plan_forwarding};
pub use freshness::{Freshness, Refreshes, STALE_PATIENCE};

/// A duration in milliseconds, or a time in milliseconds since 1970.
pub type Millis = u64;
