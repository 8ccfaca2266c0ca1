//! How another site writes its filters: the owner's settings, and what is known of each platform.

mod reading;

pub use reading::{DIALECTS, Reading};
