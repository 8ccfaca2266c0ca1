//! Who may have a URL that is not open to all, and the page that everyone else gets.
//!
//! A [`Doorkeeper`] screens each visitor. One whom it does not admit gets the [`page`], whose form comes back as a
//! [`Submission`] and earns a pass. Time and randomness are the caller's.

mod doorkeeper;
mod form;
mod key;
mod page;
mod rate;
#[cfg(test)]
mod tests;
mod visitor;
mod wording;

pub use doorkeeper::{Admission, Doorkeeper, Grant, Precedence, Proof, Quota, Screening};
pub use form::Submission;
pub use key::{PassKey, Ticket};
pub use page::{page, page_policy};
pub use visitor::{Visitor, is_page_load, subscriber};
