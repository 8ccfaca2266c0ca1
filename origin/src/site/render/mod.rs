//! Pages as HTML and JSON, and the files that crawlers read.

mod card;
mod controls;
mod cover;
mod crawl;
mod edition;
mod fragment;
mod item;
mod json;
mod labels;
mod listing;
mod theme;
mod view;

use std::sync::Arc;

use anyhow::Result;
use arc_swap::ArcSwapOption;
pub use card::{CardFragment, CardFragments};
pub use cover::{COVER_PATTERNS, cover, cover_path};
pub use crawl::{Sitemap, robots};
use edition::Edition;
pub use edition::finder_parameter;
use facetgate_shared::dictionary::Notice;
use facetgate_shared::route::LanguageId;
pub use json::{ItemJson, ListingJson};
use labels::Labels;
pub use listing::ListingPage;
pub use theme::{Theme, environment};

use crate::backends::digest::Digest;
use crate::config::Config;
use crate::index::snapshot::Values;

pub struct Renderer {
    pub theme: Theme,
    /// By language: the 404 page.
    pub notices: Vec<Notice>,
    site_url: String,
    editions: Vec<Edition>,
    /// By language; made again after any value changes.
    labels: Vec<ArcSwapOption<Labels>>,
}

impl Renderer {
    /// Runs every template, so that a broken theme fails here and not in front of a visitor.
    pub fn new(config: &Config) -> Result<Self> {
        let theme = Theme::load(config.site.theme.as_deref())?;
        let editions = Edition::all(config, &theme)?;
        let renderer = Self {
            notices: editions.iter().map(|edition| edition.notice.clone()).collect(),
            labels: editions.iter().map(|_| ArcSwapOption::empty()).collect(),
            site_url: config.site.url.clone(),
            theme,
            editions,
        };
        for example in view::ItemView::examples(false) {
            renderer.card_html(&example, 0)?;
        }
        for example in view::ItemView::examples(true) {
            renderer.item_body(&example, Default::default(), 0)?;
        }
        Ok(renderer)
    }

    /// In that language itself, where the theme has its wording.
    pub fn language_name(&self, language: LanguageId) -> &str {
        let edition = &self.editions[language];
        edition.wording.get("language_name").unwrap_or(&edition.tag)
    }

    /// A hash of what shapes the dictionary file beside the catalog and its rules.
    pub fn dictionary_seed(&self, config: &Config) -> u64 {
        let texts = self.notices.iter().flat_map(|notice| [&notice.before, &notice.offer, &notice.after]);
        let budget = Digest::new().number(config.edge.dictionary_kb as u64);
        texts.fold(budget, |digest, text| digest.text(text)).finish()
    }

    fn labels(&self, values: &Values, language: LanguageId) -> Arc<Labels> {
        self.labels[language].load_full().filter(|labels| labels.stamp == values.stamp).unwrap_or_else(|| {
            let labels = Arc::new(Labels::new(values, language));
            self.labels[language].store(Some(labels.clone()));
            labels
        })
    }
}
