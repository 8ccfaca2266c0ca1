//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod commands;
mod durability;
mod cluster;
mod edge;
mod guard;
mod import;
mod listings;
mod monitoring;
mod small;
mod urls;
