//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod cluster;
mod commands;
mod durability;
mod edge;
mod guard;
mod import;
mod listings;
mod monitoring;
mod small;
mod urls;
