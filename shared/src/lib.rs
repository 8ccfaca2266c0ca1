//! What the edge and the origin must agree on: the URL grammar, the dictionary, [`verdict::judge`]
//! and [`gate::decide`].
//!
//! The crate is pure. It does no I/O and reads no clock, so it runs unchanged natively and on wasm32.
//! A module imports only those declared above it.

pub mod dialect;
pub mod number;
pub mod protocol;
pub mod rules;
pub mod slug;

pub mod route;

pub mod dictionary;

pub mod guard;

pub mod verdict;

pub mod gate;

pub mod challenge;
