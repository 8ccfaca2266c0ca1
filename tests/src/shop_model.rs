//! A naive model of a shop with a tree, ranges, variants and sorts. It spells out every variant for every question.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::Client;

/// For [`crate::Site::new`].
pub const CONFIG: &str = r#"
languages = ["en", "sv"]
page_size = 4
index_depth = 2
index_min_items = 2

[[facet]]
name = "category"
kind = "tree"

[[facet]]
name = "price"
kind = "range"
steps = ["..1", "0.5..2"]

[[facet]]
name = "color"

[[facet]]
name = "size"

[[sort]]
name = "cheapest"
by = "price"

[[sort]]
name = "dearest"
by = "price"
descending = true

[[sort]]
name = "a-z"
by = "title"

[[sort]]
name = "z-a"
by = "title"
descending = true
"#;
const PAGE_SIZE: usize = 4;
const FACETS: [&str; 4] = ["category", "price", "color", "size"];
const PRICE: usize = 1;
/// By facet. A value is its own slug, and a price is in tenths.
const VALUES: [&[&str]; 4] = [
    &["kids", "men", "men/shirts", "men/shirts/polo", "men/shoes", "women", "women/shirts"],
    &[],
    &["blue", "green", "red", "white"],
    &["l", "m", "s"],
];
const STEPS: [Range; 2] = [(None, Some(10)), (Some(5), Some(20))];
/// In English order, each with its place in the Swedish one.
const TITLES: [(&str, usize); 5] = [("apple", 0), ("Ärm", 3), ("Bag", 1), ("öl", 4), ("Zip", 2)];
/// A listing record makes this one indexable, though it is too deep.
const LANDING: [&[&str]; 4] = [&["men"], &[], &["red"], &["m"]];

type Range = (Option<i64>, Option<i64>);

#[derive(Debug, Clone, Default)]
struct Holdings {
    values: [Vec<&'static str>; 4],
    prices: Vec<i64>,
}

#[derive(Debug, Clone)]
struct Item {
    title: usize,
    own: Holdings,
    variants: Vec<Holdings>,
}

#[derive(Debug, Clone)]
struct Listing {
    chosen: [Vec<&'static str>; 4],
    range: Range,
    sort: &'static str,
    page: usize,
    language: &'static str,
}

fn decimal(tenths: i64) -> String {
    (tenths as f64 / 10.0).to_string()
}

fn is_within(price: i64, (low, high): Range) -> bool {
    low.is_none_or(|low| low <= price) && high.is_none_or(|high| price <= high)
}

fn is_at_or_below(value: &str, wanted: &str) -> bool {
    value == wanted || value.starts_with(&format!("{wanted}/"))
}

impl Holdings {
    fn has(&self, facet: usize, wanted: &str) -> bool {
        self.values[facet].iter().any(|value| is_at_or_below(value, wanted))
    }

    fn passes(&self, listing: &Listing, facet: usize) -> bool {
        match facet {
            PRICE => listing.range == (None, None) || self.prices.iter().any(|&price| is_within(price, listing.range)),
            _ => listing.chosen[facet].is_empty() || listing.chosen[facet].iter().any(|value| self.has(facet, value)),
        }
    }

    fn json(&self) -> Value {
        let mut facets = json!({ "price": Vec::from_iter(self.prices.iter().map(|&tenths| tenths as f64 / 10.0)) });
        for facet in [0, 2, 3] {
            facets[FACETS[facet]] = self.values[facet].iter().map(|value| value.replace('/', " > ")).collect();
        }
        facets
    }
}

impl Item {
    /// The variants, with the item's own values added, that pass every filter but that of `except`.
    fn matching(&self, listing: &Listing, except: Option<usize>) -> Vec<Holdings> {
        let with_own = |variant: &Holdings| Holdings {
            values: std::array::from_fn(|facet| [&self.own.values[facet][..], &variant.values[facet]].concat()),
            prices: [&self.own.prices[..], &variant.prices].concat(),
        };
        let mut all = if self.variants.is_empty() {
            vec![self.own.clone()]
        } else {
            self.variants.iter().map(with_own).collect()
        };
        all.retain(|variant| (0..4).all(|facet| Some(facet) == except || variant.passes(listing, facet)));
        all
    }

    fn record(&self, id: &str) -> Value {
        let variants = Value::from_iter(self.variants.iter().map(|variant| json!({ "facets": variant.json() })));
        json!({ "id": id, "title": TITLES[self.title].0, "facets": self.own.json(), "variants": variants })
    }
}

impl Listing {
    fn target(&self) -> String {
        let mut target = format!("/api/{}/catalog", self.language);
        for (facet, name) in FACETS.iter().enumerate() {
            let [low, high] = [self.range.0, self.range.1].map(|end| end.map(decimal).unwrap_or_default());
            let filter = if facet == PRICE { format!("{low}..{high}") } else { self.chosen[facet].join(",") };
            target.extend((!matches!(&*filter, "" | "..")).then(|| format!("/{name}/{filter}")));
        }
        let parameters = [
            (!self.sort.is_empty()).then(|| format!("sort={}", self.sort)),
            (self.page > 1).then(|| format!("page={}", self.page)),
        ];
        let query = Vec::from_iter(parameters.into_iter().flatten()).join("&");
        if query.is_empty() { target } else { format!("{target}?{query}") }
    }
}

pub struct ShopModel {
    items: BTreeMap<String, Item>,
    random: StdRng,
    has_variants: bool,
}

impl ShopModel {
    pub fn new(seed: u64, items: usize, has_variants: bool) -> Self {
        let mut model = Self { items: BTreeMap::new(), random: StdRng::seed_from_u64(seed), has_variants };
        model.items = (0..items).map(|id| (id.to_string(), model.any_item())).collect();
        model
    }

    /// `chances` are those of each facet having anything.
    fn any_holdings(&mut self, chances: [f64; 4], most: usize) -> Holdings {
        let random = &mut self.random;
        let counts = chances.map(|chance| {
            if !random.random_bool(chance) {
                0
            } else {
                random.random_range(1..=8_usize).saturating_sub(6).clamp(1, most)
            }
        });
        let values = std::array::from_fn(|facet| VALUES[facet].sample(random, counts[facet]).copied().collect());
        Holdings { values, prices: (0..counts[PRICE]).map(|_| random.random_range(-5..30)).collect() }
    }

    fn any_item(&mut self) -> Item {
        // 70 is more than one word has bits.
        let count = *[0, 0, 0, 1, 2, 2, 3, 4, 4, 70].choose(&mut self.random).unwrap() * usize::from(self.has_variants);
        let own = match count {
            0 => self.any_holdings([0.9, 0.8, 0.8, 0.8], 1 + usize::from(self.has_variants)),
            _ => self.any_holdings([0.8, 0.1, 0.15, 0.15], 2),
        };
        let chance = if count > 64 { 0.1 } else { 0.85 };
        let variants = (0..count).map(|_| self.any_holdings([0.05, chance, chance, chance], 2)).collect();
        Item { title: self.random.random_range(0..TITLES.len()), own, variants }
    }

    /// A label for every value, which makes them all legal, the listing record, then the items.
    pub fn records(&self) -> Vec<Value> {
        let label = |facet: usize| {
            VALUES[facet].iter().map(move |value| json!({ "facet": FACETS[facet], "value": value.replace('/', " > ") }))
        };
        let landing = json!({ "listing": { "category": "men", "color": "red", "size": "m" }, "title": "Red for men" });
        (0..4).flat_map(label).chain([landing]).chain(self.items.iter().map(|(id, item)| item.record(id))).collect()
    }

    /// Makes one random edit, here and through the admin API.
    pub async fn edit(&mut self, admin: &Client) {
        let (id, item) = (self.random.random_range(0..self.items.len() + 3).to_string(), self.any_item());
        let url = format!("/admin/items/{id}");
        if self.items.remove(&id).is_some() && self.random.random_bool(0.3) {
            admin.delete(&url).await.ok();
        } else {
            admin.put(&url, item.record(&id)).await.ok();
            self.items.insert(id, item);
        }
    }

    fn any_listing(&mut self) -> Listing {
        let mut chosen = self.any_holdings([0.5, 0.0, 0.6, 0.6], 2).values;
        chosen[0].truncate(1);
        chosen.iter_mut().for_each(|slugs| slugs.sort_unstable());
        let random = &mut self.random;
        let (low, width) = (random.random_range(-8..30), random.random_range(0..12));
        let ranges = [
            (None, None),
            (None, None),
            (None, None),
            (Some(low), Some(low + width)),
            (Some(low), None),
            (None, Some(low)),
        ];
        Listing {
            chosen: if random.random_bool(0.1) { LANDING.map(<[_]>::to_vec) } else { chosen },
            range: *ranges.choose(random).unwrap(),
            sort: ["", "", "cheapest", "dearest", "a-z", "z-a"].choose(random).unwrap(),
            page: *[1, 1, 1, 1, 2, 3].choose(random).unwrap(),
            language: ["en", "sv"].choose(random).unwrap(),
        }
    }

    /// Each item that matches, with its variants that do.
    fn hits(&self, listing: &Listing, except: Option<usize>) -> Vec<(&String, Vec<Holdings>)> {
        let all = self.items.iter().map(|(id, item)| (id, item.matching(listing, except)));
        all.filter(|(_, variants)| !variants.is_empty()).collect()
    }

    fn verdict(&self, listing: &Listing) -> &'static str {
        let (sizes, total) = (listing.chosen.each_ref().map(Vec::len), self.hits(listing, None).len());
        let filters: usize = sizes.iter().sum();
        let is_shallow = filters <= 2 && sizes.iter().all(|&size| size < 2) && total >= 2;
        if filters > 0 && self.hits(listing, Some(PRICE)).is_empty() {
            "empty"
        } else if listing.page > total.div_ceil(PAGE_SIZE).max(1) {
            "past-end"
        } else if listing.sort.is_empty()
            && listing.range == (None, None)
            && (filters == 0 || is_shallow || listing.chosen == LANDING)
        {
            "indexable"
        } else {
            "usable"
        }
    }

    fn ids(&self, listing: &Listing) -> Vec<&String> {
        let mut hits = self.hits(listing, None);
        hits.sort_by_key(|(id, variants)| {
            let (lowest, title) = (variants.iter().flat_map(|variant| &variant.prices).min(), self.items[*id].title);
            let place = if listing.language == "sv" { TITLES[title].1 } else { title } as i64;
            match listing.sort {
                "cheapest" => lowest.map_or(i64::MAX, |&price| price),
                "dearest" => lowest.map_or(i64::MAX, |&price| -price),
                "a-z" => place,
                "z-a" => -place,
                _ => 0,
            }
        });
        hits.into_iter().map(|(id, _)| id).skip((listing.page - 1) * PAGE_SIZE).take(PAGE_SIZE).collect()
    }

    /// The count of each value that the facet lists.
    fn counts(&self, listing: &Listing, facet: usize) -> BTreeMap<String, u64> {
        let (hits, chosen) = (self.hits(listing, Some(facet)), &listing.chosen[facet]);
        let count =
            |value: &str| hits.iter().filter(|(_, all)| all.iter().any(|variant| variant.has(facet, value))).count();
        let is_on_the_way = |value: &str| chosen.iter().any(|node| is_at_or_below(node, value));
        let is_offered = |value: &str| value.rsplit_once('/').is_none_or(|(parent, _)| chosen.contains(&parent));
        let listed =
            VALUES[facet].iter().filter(|value| is_on_the_way(value) || (is_offered(value) && count(value) > 0));
        listed.map(|value| (value.to_string(), count(value) as u64)).collect()
    }

    fn check_range(&self, listing: &Listing, shown: &Value, target: &str) {
        let hits = self.hits(listing, Some(PRICE));
        let prices = Vec::from_iter(
            hits.iter().map(|(_, all)| Vec::from_iter(all.iter().flat_map(|variant| variant.prices.clone()))),
        );
        let tenths = |number: &Value| number.as_f64().map(|number| (number * 10.0).round() as i64);
        let all = || prices.iter().flatten().copied();
        assert_eq!([tenths(&shown["min"]), tenths(&shown["max"])], [all().min(), all().max()], "{target}");
        if all().next().is_none() {
            return;
        }
        let count = |range: Range| prices.iter().filter(|own| own.iter().any(|&price| is_within(price, range))).count();
        assert_eq!(
            [&shown["steps"][0]["count"], &shown["steps"][1]["count"]],
            STEPS.map(|step| json!(count(step))).each_ref(),
            "{target}"
        );
        let bars = shown["histogram"].as_array().unwrap();
        assert_eq!(bars.is_empty(), all().min() == all().max(), "{target}");
        for bar in bars {
            assert_eq!(
                bar["count"],
                count((tenths(&bar["from"]), tenths(&bar["until"]).map(|until| until - 1))),
                "{target}"
            );
        }
    }

    /// Asserts that `site` agrees on this many random listings. Returns how many of them were empty.
    pub async fn check(&mut self, site: &Client, questions: usize) -> usize {
        let mut empty = 0;
        for _ in 0..questions {
            let listing = self.any_listing();
            let target = listing.target();
            let reply = site.get(&target).await;
            assert_eq!(reply.verdict(), self.verdict(&listing), "{target}: status {}", reply.status);
            empty += usize::from(reply.verdict() == "empty");
            if reply.status != 200 {
                continue;
            }
            let page = reply.json();
            let ids = Value::from_iter(page["items"].as_array().unwrap().iter().map(|item| item["id"].clone()));
            assert_eq!(
                [&page["total"], &ids],
                [&json!(self.hits(&listing, None).len()), &json!(self.ids(&listing))],
                "{target}"
            );
            self.check_range(&listing, &page["facets"][PRICE], &target);
            for facet in [0, 2, 3] {
                let counted =
                    |value: &Value| (value["value"].as_str().unwrap().to_owned(), value["count"].as_u64().unwrap());
                let shown =
                    BTreeMap::from_iter(page["facets"][facet]["values"].as_array().unwrap().iter().map(counted));
                assert_eq!(shown, self.counts(&listing, facet), "{target}");
            }
        }
        empty
    }
}
