//! A generated catalog in the shape of a large template gallery: five facets, 289 values, 28 languages.
//!
//! Its words are in `origin/sample/`; all but the English ones are model-translated.

use std::fmt::Write;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::shop::{self, Shop};
use crate::catalog::model::{Item, Label, Moment, Record};
use crate::decode::Text;
use crate::site::render::{COVER_PATTERNS, cover_path};

pub const LANGUAGES: usize = 28;
const SITE: &str = include_str!("../../../sample/site.tsv");
/// Each facet's name, its table, and how many of its values an item has at most.
const FACETS: [(&str, &str, usize); 5] = [
    ("tier", include_str!("../../../sample/tier.tsv"), 1),
    ("category", include_str!("../../../sample/category.tsv"), 1),
    ("theme", include_str!("../../../sample/theme.tsv"), 2),
    ("color", include_str!("../../../sample/color.tsv"), 2),
    ("style", include_str!("../../../sample/style.tsv"), 2),
];
const FIRST_DAY: i64 = 18_628;
const DAYS: i64 = 6 * 365;

/// A row's key, where its table has one, and its text in each language.
pub(super) struct SampleRow {
    pub key: &'static str,
    pub texts: Vec<&'static str>,
}

/// The header, then the rows.
pub(super) fn table(tsv: &'static str) -> impl Iterator<Item = SampleRow> {
    tsv.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut texts: Vec<_> = line.split('\t').collect();
        SampleRow { key: if texts.len() > LANGUAGES { texts.remove(0) } else { "" }, texts }
    })
}

pub struct Sample {
    languages: Vec<&'static str>,
    site: Vec<SampleRow>,
    values: [Vec<SampleRow>; 5],
    /// `None` for the reference shape, which has only lists.
    shop: Option<Shop>,
}

impl Sample {
    /// In the first `languages` of its languages.
    pub fn new(languages: usize, shop: Option<Shop>) -> Self {
        let mut site: Vec<_> = table(SITE).collect();
        let languages = site.remove(0).texts.into_iter().take(languages).collect();
        Self { languages, site, shop, values: FACETS.map(|(_, tsv, _)| table(tsv).skip(1).collect()) }
    }

    pub(super) fn text(&self, in_language: impl Fn(usize) -> String) -> Text {
        Text::ByLanguage(
            self.languages.iter().enumerate().map(|(language, tag)| (tag, in_language(language))).collect(),
        )
    }

    pub(super) fn wording(&self, key: &str) -> &[&'static str] {
        &self.site.iter().find(|row| row.key == key).expect("site.tsv has every key that this file uses").texts
    }

    /// A `facetgate.toml` for this catalog.
    pub fn config(&self, site_url: &str) -> String {
        let inline = |key| {
            let pairs: Vec<_> = self
                .languages
                .iter()
                .zip(self.wording(key))
                .map(|(tag, text)| format!("{tag} = {}", toml::Value::from(*text)))
                .collect();
            format!("{{ {} }}", pairs.join(", "))
        };
        let mut config = format!(
            "# A generated sample; its translations are model-translated.\n[site]\nurl = {site_url:?}\nname = {}\nlanguages = {:?}\n",
            inline("name"),
            self.languages
        );
        for (name, ..) in FACETS {
            let _ = write!(
                config,
                "\n[[facet]]\nname = {name:?}\nlabel = {}\nmax_values = {}\n",
                inline(name),
                if name == "tier" { 1 } else { 3 }
            );
            config.push_str(if self.shop.is_some() { shop::settings_of(name) } else { "" });
        }
        config + if self.shop.is_some() { shop::CONFIG } else { "" }
    }

    /// The labels, then `items` items. The same seed gives the same catalog.
    pub fn records(&self, items: usize, seed: u64) -> impl Iterator<Item = Record> {
        let labels = FACETS.iter().zip(&self.values).flat_map(move |((facet, ..), rows)| {
            rows.iter().map(move |row| Label {
                facet: facet.to_string(),
                value: self.value(facet, row),
                label: Some(self.text(|language| row.texts[language].into())),
                swatch: (self.shop.is_some() && *facet == "color").then(|| format!("#{}", row.key)),
                ..Label::default()
            })
        });
        // Skewed as real catalogs are: the first value of a facet is several times as common as the last.
        let weights = self.values.each_ref().map(|rows| {
            WeightedIndex::new((1..=rows.len()).map(|rank| (rank as f64).powf(-0.6))).expect("no table is empty")
        });
        let mut random = StdRng::seed_from_u64(seed);
        let of_shop = self.shop.iter().flat_map(|shop| shop.records(self));
        labels
            .map(|label| Record::Label(label.into()))
            .chain(of_shop)
            .chain((1..=items).map(move |number| Record::Item(Box::new(self.item(number, &weights, &mut random)))))
    }

    /// The value as items write it.
    fn value(&self, facet: &str, row: &SampleRow) -> String {
        match &self.shop {
            Some(shop) if facet == "category" => shop.path_to(row.texts[0]),
            _ => row.texts[0].into(),
        }
    }

    fn item(&self, number: usize, weights: &[WeightedIndex<f64>; 5], random: &mut StdRng) -> Item {
        let chosen: [Vec<&SampleRow>; 5] = std::array::from_fn(|facet| {
            let count = random.random_range(1..=FACETS[facet].2);
            (0..count).map(|_| &self.values[facet][weights[facet].sample(random)]).collect()
        });
        let [_, category, theme, color, style] = chosen.each_ref().map(|rows| rows[0]);
        let layouts = random.random_range(6..=48).to_string();
        let describe = |language: usize| {
            self.wording("description")[language]
                .replace("{pages}", &layouts)
                .replace("{style}", style.texts[language])
                .replace("{color}", color.texts[language])
        };
        let views = 10_f64.powf(random.random_range(0.0..4.0)) as i64;
        let item = Item {
            id: format!("t{number}"),
            title: Some(self.text(|language| format!("{} – {}", theme.texts[language], category.texts[language]))),
            description: Some(self.text(describe)),
            facets: FACETS
                .iter()
                .zip(&chosen)
                .map(|((facet, ..), rows)| (facet.to_string(), rows.iter().map(|row| self.value(facet, row)).collect()))
                .collect(),
            image: Some(cover_path(color.key, random.random_range(0..COVER_PATTERNS.len()))),
            published: Some(Moment::from_seconds((FIRST_DAY + random.random_range(0..DAYS)) * 86_400)),
            views: Some(views),
            uses: Some(random.random_range(0..=views / 10)),
            ..Item::default()
        };
        if self.shop.is_some() { shop::for_sale(item, &chosen[3], random) } else { item }
    }
}
