//! Every write to the catalog: validation, slugs, import and export.

mod edit;
mod export;
mod import;
mod patch;
pub mod propose;
pub mod read;
mod slugs;

use std::sync::Arc;

pub use edit::{Edit, Summary};
pub use export::{export, write_line};
pub use import::{ImportOptions, Located, Place};
use parking_lot::Mutex;
pub use patch::patched;

use crate::config::Config;
use crate::model::{Invalid, Vocabulary};
use crate::store::{Stamp, Store};

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("the database did not take the change: {0:#}")]
    Store(#[from] anyhow::Error),
}

pub struct Catalog {
    pub store: Arc<Store>,
    config: Arc<Config>,
    /// The values as the last edit left them, which spares the next one reading them all.
    vocabulary: Mutex<Option<(Stamp, Vocabulary)>>,
}

impl Catalog {
    pub fn new(store: Arc<Store>, config: Arc<Config>) -> Self {
        Self { store, config, vocabulary: Mutex::default() }
    }
}
