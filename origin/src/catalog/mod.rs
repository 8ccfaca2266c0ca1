//! Every write to the catalog goes through [`Catalog::apply`]: from the API, the console, imports and restores.

mod edit;
mod error;
mod export;
mod import;
mod items;
mod keys;
mod labels;
mod patch;
pub mod propose;
pub mod read;
mod slugs;
mod versioned;

use std::sync::Arc;

use edit::Edit;
pub use error::ChangeError;
pub use export::write_line;
pub use import::{ImportOptions, Report, Staged};
pub use items::{ChangeItem, DeleteItem};
pub use labels::{ChangeLabel, DeleteLabel, LabelAddress};
use parking_lot::Mutex;
pub use patch::patched;
use slugs::Draft;
pub use versioned::{Expected, Versioned};

use crate::config::Config;
use crate::counters::Counters;
use crate::model::Vocabulary;
use crate::store::{Stamp, Store};

/// Who makes a change. It decides what a later import may undo.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    /// Someone who changes single keys, in the console or with a `PATCH`. What they add outlasts imports.
    Editor,
    /// A program that sends whole records, with a `PUT`.
    Program,
    Import,
    /// Puts back what was once stored, so the limits on new data do not apply.
    Restore,
}

/// Something to do to the catalog. All of it is committed, or none.
#[allow(async_fn_in_trait, reason = "no other crate can name this trait")]
pub trait Change {
    type Outcome;

    /// Runs under the write lock, so it must not wait for anything but the database.
    async fn stage(self, edit: &mut Edit) -> Result<Self::Outcome, ChangeError>;
}

pub struct Catalog {
    pub store: Arc<Store>,
    pub counters: Counters,
    config: Arc<Config>,
    /// The values as the last change left them, which spares the next one reading them all.
    vocabulary: Mutex<Option<(Stamp, Vocabulary)>>,
}

impl Catalog {
    pub fn new(store: Arc<Store>, counters: Counters, config: Arc<Config>) -> Self {
        Self { store, counters, config, vocabulary: Mutex::default() }
    }

    pub async fn apply<C: Change>(&self, actor: Actor, change: C) -> Result<C::Outcome, ChangeError> {
        let mut writer = self.store.write().await?;
        let remembered = self.vocabulary.lock().take().filter(|(stamp, _)| *stamp == writer.head.values_stamp);
        let vocabulary = match remembered {
            Some((_, vocabulary)) => vocabulary,
            None => writer.vocabulary().await?,
        };
        let mut edit = Edit::new(self.config.clone(), actor, Draft::new(vocabulary, writer.revision()), writer);
        let outcome = change.stage(&mut edit).await?;
        let (head, vocabulary) = edit.commit().await?;
        *self.vocabulary.lock() = Some((head.values_stamp, vocabulary));
        Ok(outcome)
    }

    /// What [`Catalog::apply`] would do now. It takes no lock, and stores nothing.
    pub async fn dry_run<C: Change>(&self, actor: Actor, change: C) -> Result<C::Outcome, ChangeError> {
        let mut writer = self.store.dry_run().await?;
        let draft = Draft::new(writer.vocabulary().await?, writer.revision());
        change.stage(&mut Edit::new(self.config.clone(), actor, draft, writer)).await
    }
}
