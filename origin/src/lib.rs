//! The origin. Each module imports only those declared above it, which `tests/layers.rs` checks.
//! `docs/architecture.md` says what each is for.

mod decode;

mod config;

mod backends;

mod catalog;

mod index;

mod search;

mod site;

mod guard;

mod app;

mod http;

mod cli;

pub use cli::main;
// For the fuzz targets. The crate's interface is its command line.
#[doc(hidden)]
pub use {
    catalog::read::{Input, records},
    cli::propose::propose,
    config::Config,
};
