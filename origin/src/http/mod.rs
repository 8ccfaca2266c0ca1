//! The two listeners.

pub mod admin;
mod guard;
mod problem;
pub mod public;
mod reply;
mod server;

pub use server::{bind, serve};
