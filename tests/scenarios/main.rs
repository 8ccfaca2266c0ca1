//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod admin;
mod audit;
mod cluster;
mod commands;
mod console;
mod controls;
mod crawl;
mod delivery;
mod durability;
mod edge;
mod edge_dictionary;
mod edge_limits;
mod edge_outages;
mod escaping;
mod formats;
mod guard;
mod import;
mod listings;
mod merchandising;
mod monitoring;
mod search;
mod small;
mod storefront;
mod themes;
mod urls;
