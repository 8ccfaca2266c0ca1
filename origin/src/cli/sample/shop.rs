//! What makes the sample a shop: a tree of categories, variants with prices, links and landing pages.

use rand::RngExt;
use rand::rngs::StdRng;

use super::catalog::{Sample, SampleRow, table};
use crate::catalog::model::{Facets, Item, Label, Landing, Record, Variant};
use crate::site::render::{COVER_PATTERNS, cover_path};

pub const CONFIG: &str = r#"
[[facet]]
name = "size"
order = ["A5", "A4", "A3"]

[[facet]]
name = "availability"
max_values = 1
index = false

[[facet]]
name = "price"
kind = "range"
currency = "EUR"
steps = ["..10", "10..25", "25..50", "50.."]

[[sort]]
name = "cheapest"
by = "price"

[[sort]]
name = "title"
by = "title"
"#;

/// Each with what it adds to the price, in cents.
const SIZES: [(&str, u32); 3] = [("A5", 0), ("A4", 200), ("A3", 500)];

/// More lines for one of the gallery's own facets.
pub fn settings_of(facet: &str) -> &'static str {
    match facet {
        "category" => "kind = \"tree\"\n",
        "tier" => "order = [\"Free\", \"Plus\", \"Pro\", \"Enterprise\"]\n",
        "theme" => "show = 12\na_to_z = true\n",
        _ => "show = 12\n",
    }
}

/// The top level of the tree. A row's key lists the categories below it.
pub struct Shop(Vec<SampleRow>);

impl Shop {
    pub fn new() -> Self {
        Self(table(include_str!("../../../sample/section.tsv")).skip(1).collect())
    }

    pub fn path_to(&self, category: &str) -> String {
        let section = self.0.iter().find(|section| section.key.split('|').any(|below| below == category));
        format!("{} > {category}", section.expect("section.tsv names every category").texts[0])
    }

    /// Each section's label, and its landing page.
    pub fn records(&self, sample: &Sample) -> impl Iterator<Item = Record> {
        self.0.iter().flat_map(|section| {
            let (facet, value) = ("category".to_owned(), section.texts[0].to_owned());
            let name = Some(sample.text(|language| section.texts[language].into()));
            let landing = Landing {
                listing: Facets::from([(facet.clone(), vec![value.clone()])]),
                title: name.clone(),
                description: Some(sample.text(|language| sample.wording("introduction")[language].into())),
                meta_description: None,
            };
            [
                Record::Label(Label { facet, value, label: name, ..Label::default() }.into()),
                Record::Landing(landing.into()),
            ]
        })
    }
}

/// Moves the item's colours to variants, each in a few sizes.
pub fn for_sale(mut item: Item, colors: &[&SampleRow], random: &mut StdRng) -> Item {
    let euros = |cents: u32| format!("{}.{:02}", cents / 100, cents % 100);
    let is_free = item.facets["tier"] == ["Free"];
    let (cents, is_reduced) = (random.random_range(3..80) * 100 - 10, !is_free && random.random_bool(0.2));
    let pattern = random.random_range(0..COVER_PATTERNS.len());
    item.facets.shift_remove("color");
    item.image = Some(cover_path(colors[0].key, pattern));
    item.link = Some(format!("https://example.com/buy/{}", item.id));
    for (position, color) in colors.iter().enumerate().filter(|(at, color)| *at == 0 || color.key != colors[0].key) {
        for (size, extra) in &SIZES[random.random_range(0..SIZES.len())..] {
            let availability = if random.random_bool(0.9) { "In stock" } else { "Out of stock" };
            let price = euros(if is_free { 0 } else { cents + extra });
            let facets = [("color", color.texts[0]), ("size", size), ("availability", availability), ("price", &price)];
            item.variants.push(Variant {
                id: Some(format!("{}-{}-{}", item.id, position + 1, size.to_lowercase())),
                facets: facets.into_iter().map(|(facet, text)| (facet.into(), vec![text.into()])).collect(),
                former_price: is_reduced.then(|| euros(cents + extra + 1000)),
                image: Some(cover_path(color.key, pattern)),
                link: None,
            });
        }
    }
    item
}
