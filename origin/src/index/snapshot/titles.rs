//! Titles, on a site that sorts by them. Elsewhere this holds nothing.

use std::sync::{Arc, OnceLock};

use facetgate_shared::route::LanguageId;

use super::column::Column;
use crate::catalog::model::{Item, Slot};
use crate::config::Config;
use crate::decode::Text;
use crate::index::text::Collation;

pub type TitleKeys = Column<Option<Arc<[u8]>>>;

#[derive(Clone, Default)]
pub struct TitleIndex {
    /// Empty where no sort needs titles.
    languages: Arc<[(String, Collation)]>,
    /// The id stands in for an item with no title.
    titles: Column<Option<Arc<Text>>>,
    /// By language: made when someone first sorts in it, and kept up from then on.
    keys: Vec<OnceLock<TitleKeys>>,
}

impl TitleIndex {
    pub(super) fn new(config: &Config) -> Self {
        let languages = config.languages().into_iter().filter(|_| config.sorts_by_title());
        let languages: Arc<[_]> = languages.map(|language| (language.clone(), Collation::new(&language))).collect();
        Self { keys: vec![OnceLock::new(); languages.len()], languages, titles: Column::default() }
    }

    /// The languages that titles are sorted in: all of the site's, or none.
    pub fn languages(&self) -> std::ops::Range<LanguageId> {
        0..self.languages.len()
    }

    /// Bytes that sort as the item's title does in `language`.
    pub fn key(&self, slot: Slot, language: LanguageId) -> Option<Arc<[u8]>> {
        let (name, collation) = &self.languages[language];
        Some(collation.key(self.titles.get(slot)?.as_ref()?.get(name, &self.languages[0].0)?).into())
    }

    /// Every item's [`Self::key`].
    pub fn keys(&self, language: LanguageId) -> &TitleKeys {
        self.keys[language].get_or_init(|| {
            let mut keys = TitleKeys::default();
            self.titles.iter().for_each(|(slot, _)| *keys.get_mut(slot) = self.key(slot, language));
            keys
        })
    }

    pub(super) fn put(&mut self, slot: Slot, item: Option<&Item>) {
        if self.languages.is_empty() {
            return;
        }
        let title = item.map(|item| {
            item.title
                .clone()
                .filter(|title| title.get("", "").is_some())
                .unwrap_or_else(|| Text::Plain(item.id.clone()))
        });
        self.titles.reserve(slot);
        if self.titles[slot].as_deref() == title.as_ref() {
            return;
        }
        *self.titles.get_mut(slot) = title.map(Arc::new);
        for language in self.languages() {
            let key = self.keys[language].get().and_then(|_| self.key(slot, language));
            self.keys[language].get_mut().into_iter().for_each(|keys| keys.get_mut(slot).clone_from(&key));
        }
    }
}
