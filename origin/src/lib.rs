//! The origin. A module imports only those declared above it; `docs/architecture.md` has the map.

mod decode;
mod digest;
mod frequent;
mod metrics;
mod model;

mod backend;
mod config;

mod store;

mod redis;

mod cache;

mod text;

mod snapshot;

mod elastic;

mod search;

mod cards;

mod counters;

mod catalog;

mod follow;

mod render;

mod sample;
mod site;

mod audit;

mod app;

mod http;

mod cli;

pub use cli::main;

// For the fuzz targets. The crate's interface is its command line.
#[doc(hidden)]
pub use {
    catalog::propose::propose,
    catalog::read::{Input, records},
    config::Config,
};
