//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod admin;
mod audit;
mod backups;
mod cluster;
mod commands;
mod console;
mod controls;
mod crawl;
mod delivery;
mod durability;
mod edge;
mod escaping;
mod formats;
mod guard;
mod histories;
mod import;
mod listings;
mod merchandising;
mod monitoring;
mod search;
mod small;
mod storefront;
mod themes;
mod updates;
mod urls;
