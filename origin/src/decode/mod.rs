//! From what users hand in to typed values. Settings and records are both read through this.

mod bytes;
mod html;
mod invalid;
pub mod lenient;
mod text;

pub use bytes::{Decoded, stream, utf8};
pub use html::html_to_text;
pub use invalid::{Invalid, from_json};
pub use lenient::list;
pub use text::{Borrowed, Keywords, Text, language_key};
