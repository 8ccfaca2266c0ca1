//! Stories about the real binary, real servers and the real Worker. One program, so that it links once.

mod edge;
mod listings;
mod small;
mod urls;
