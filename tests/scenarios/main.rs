//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod audit;
mod cluster;
mod commands;
mod controls;
mod crawl;
mod delivery;
mod durability;
mod edge;
mod escaping;
mod guard;
mod import;
mod listings;
mod monitoring;
mod search;
mod small;
mod storefront;
mod themes;
mod urls;
