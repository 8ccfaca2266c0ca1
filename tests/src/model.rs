//! A naive model of a site: it loops over every item for every question, and shares no code with the product.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::{Client, escape};

/// For [`crate::Site::new`].
pub const CONFIG: &str = r#"
languages = ["en", "de"]
page_size = 4
max_filters = 4
index_depth = 2
index_min_items = 2

[[facet]]
name = "kind"
max_values = 1

[[facet]]
name = "color"
show = 4

[[facet]]
name = "tag"
max_values = 2
index = false
"#;
const PAGE_SIZE: usize = 4;
/// Each facet's name, values (which are their own slugs), `max_values` and `show`.
const FACETS: [(&str, &[&str], usize, usize); 3] = [
    ("kind", &["book", "film", "game"], 1, 50),
    ("color", &["blue", "green", "grün", "navy-blue", "red", "красный", "青"], 3, 4),
    ("tag", &["a", "b", "c", "d", "e", "f", "g", "h"], 2, 50),
];
const ID_STARTS: [&str; 6] = ["a", "B", "b/", "é", "0 ", "x%"];

#[derive(Debug, Clone, Default)]
pub struct Item {
    /// By facet.
    pub values: [Vec<&'static str>; 3],
    pub published: Option<String>,
    pub boost: i64,
    pub views: i64,
    pub uses: i64,
}

/// A canonical listing URL, which need not exist.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// By facet, sorted.
    pub chosen: [Vec<&'static str>; 3],
    /// Empty for the default.
    pub sort: &'static str,
    pub page: usize,
}

impl Listing {
    pub fn target(&self, language: &str) -> String {
        let mut target = format!("/{language}/catalog");
        for ((name, ..), slugs) in FACETS.iter().zip(&self.chosen).filter(|(_, slugs)| !slugs.is_empty()) {
            target += &format!("/{name}/{}", slugs.iter().map(|slug| escape(slug)).collect::<Vec<_>>().join(","));
        }
        let parameters = [
            (!self.sort.is_empty()).then(|| format!("sort={}", self.sort)),
            (self.page > 1).then(|| format!("page={}", self.page)),
        ];
        for parameter in parameters.into_iter().flatten() {
            target += &format!("{}{parameter}", if target.contains('?') { '&' } else { '?' });
        }
        target
    }
}

pub struct Model {
    pub items: BTreeMap<String, Item>,
    pub random: StdRng,
    /// How often a facet has its first value, beyond chance.
    skew: f64,
}

impl Model {
    pub fn new(seed: u64, items: usize) -> Self {
        Self::skewed(seed, items, 0.0)
    }

    pub fn skewed(seed: u64, items: usize, skew: f64) -> Self {
        let mut model = Self { items: BTreeMap::new(), random: StdRng::seed_from_u64(seed), skew };
        while model.items.len() < items {
            let (id, item) = (model.any_id(items * 2), model.any_item());
            model.items.insert(id, item);
        }
        model
    }

    fn any_id(&mut self, range: usize) -> String {
        format!(
            "{}{}",
            ID_STARTS.choose(&mut self.random).unwrap(),
            self.random.random_range(0..range.div_ceil(ID_STARTS.len()))
        )
    }

    fn any_values(&mut self, most: [usize; 3]) -> [Vec<&'static str>; 3] {
        std::array::from_fn(|facet| {
            let mut values = FACETS[facet].1.to_vec();
            let leading = usize::from(self.skew > 0.0 && self.random.random_bool(self.skew));
            values[leading..].shuffle(&mut self.random);
            values.truncate(self.random.random_range(leading.min(most[facet])..=most[facet]));
            values
        })
    }

    /// From small ranges, so that every order has ties.
    fn any_item(&mut self) -> Item {
        let values = self.any_values([1, 2, 3]);
        let random = &mut self.random;
        Item {
            values,
            published: random
                .random_bool(0.8)
                .then(|| format!("{}-03-0{}", [1960, 2026].choose(random).unwrap(), random.random_range(1..4))),
            boost: *[0, 0, 0, 10, -15, 300].choose(random).unwrap(),
            views: *[0, 1, 3, 7, 1000].choose(random).unwrap(),
            uses: random.random_range(0..3),
        }
    }

    pub fn record(id: &str, item: &Item) -> Value {
        let facets: serde_json::Map<_, _> =
            FACETS.iter().zip(&item.values).map(|((name, ..), values)| (name.to_string(), json!(values))).collect();
        json!({ "id": id, "title": format!("Item {id}"), "facets": facets, "published": item.published, "boost": item.boost, "views": item.views, "uses": item.uses })
    }

    /// A label for every value, which makes them all legal, then the items.
    pub fn records(&self) -> Vec<Value> {
        let labels = FACETS
            .iter()
            .flat_map(|(facet, values, ..)| values.iter().map(move |value| json!({ "facet": facet, "value": value })));
        // It is on no page. With it, an empty model is a catalog that has been filled, where a 404 is certain.
        let withdrawn = json!({ "id": "withdrawn", "withdrawn": true });
        labels.chain(self.items.iter().map(|(id, item)| Self::record(id, item))).chain([withdrawn]).collect()
    }

    /// Makes one random edit, here and through the admin API.
    pub async fn edit(&mut self, admin: &Client) {
        let id = self.any_id(self.items.len().max(6) * 2);
        let (url, mut new) = (format!("/admin/items/{}", escape(&id)), self.any_item());
        match (self.items.remove(&id), self.random.random_range(0..3)) {
            (Some(_), 0) => drop(admin.delete(&url).await.ok()),
            (Some(old), 1) => {
                admin.patch(&url, json!({ "boost": new.boost })).await.ok();
                self.items.insert(id, Item { boost: new.boost, ..old });
            }
            (old, _) => {
                admin.put(&url, Self::record(&id, &new)).await.ok();
                let old = old.unwrap_or_default();
                (new.views, new.uses) = (new.views.max(old.views), new.uses.max(old.uses));
                self.items.insert(id, new);
            }
        }
    }

    /// Now and then past a cap, empty, or past its end.
    pub fn any_listing(&mut self) -> Listing {
        let most = if self.random.random_bool(0.1) { [2, 4, 3] } else { [1, 2, 1] };
        let mut chosen = self.any_values(most);
        chosen.iter_mut().for_each(|slugs| slugs.sort_unstable());
        Listing {
            chosen,
            sort: ["", "", "newest", "popular"].choose(&mut self.random).unwrap(),
            page: *[1, 1, 1, 2, 3, 7].choose(&mut self.random).unwrap(),
        }
    }

    /// The items that pass every filter but that of the facet `except`.
    fn matching(&self, listing: &Listing, except: Option<usize>) -> Vec<(&String, &Item)> {
        let passes = |item: &Item, facet: usize| {
            listing.chosen[facet].is_empty()
                || item.values[facet].iter().any(|value| listing.chosen[facet].contains(value))
        };
        self.items.iter().filter(|(_, item)| (0..3).all(|facet| Some(facet) == except || passes(item, facet))).collect()
    }

    pub fn verdict(&self, listing: &Listing) -> &'static str {
        let sizes = listing.chosen.each_ref().map(Vec::len);
        let (filters, total) = (sizes.iter().sum::<usize>(), self.matching(listing, None).len());
        if filters > 4 || (0..3).any(|facet| sizes[facet] > FACETS[facet].2) {
            "too-deep"
        } else if total == 0 && filters > 0 {
            "empty"
        } else if listing.page > total.div_ceil(PAGE_SIZE).max(1) {
            "past-end"
        } else if listing.sort.is_empty() && sizes[1] <= 1 && sizes[2] == 0 && (filters == 0 || total >= 2) {
            "indexable"
        } else {
            "usable"
        }
    }

    /// The targets of every indexable page in one language.
    pub fn indexable(&self, language: &str) -> Vec<String> {
        let one_or_none = |facet: usize| FACETS[facet].1.iter().map(|value| vec![*value]).chain([vec![]]);
        let selections = one_or_none(0).flat_map(|kind| one_or_none(1).map(move |color| [kind.clone(), color, vec![]]));
        let listings = selections.flat_map(|chosen| {
            (1..=self.items.len().max(1)).map(move |page| Listing { chosen: chosen.clone(), sort: "", page })
        });
        let listings =
            listings.filter(|listing| self.verdict(listing) == "indexable").map(|listing| listing.target(language));
        listings.chain(self.items.keys().map(|id| format!("/{language}/catalog/item/{}", escape(id)))).collect()
    }

    /// The total, the ids in order, and each facet's `[slug, count, selected]`.
    pub fn answer(&self, listing: &Listing) -> Value {
        let mut items = self.matching(listing, None);
        match listing.sort {
            "newest" => items.sort_by_key(|(_, item)| Reverse(&item.published)),
            "popular" => items.sort_by_key(|(_, item)| Reverse(item.views)),
            _ => items.sort_by_key(|(_, item)| {
                Reverse(item.boost + (10.0 * ((1 + item.views + 5 * item.uses) as f64).log2()).floor() as i64)
            }),
        }
        let ids: Vec<_> = items.iter().skip((listing.page - 1) * PAGE_SIZE).take(PAGE_SIZE).map(|(id, _)| id).collect();
        let facets = FACETS.iter().enumerate().map(|(facet, (_, values, _, show))| {
            let others = self.matching(listing, Some(facet));
            let count = |value: &str| others.iter().filter(|(_, item)| item.values[facet].contains(&value)).count();
            let mut listed: Vec<_> = values.iter().filter(|value| count(value) > 0).collect();
            listed.sort_by_key(|value| (Reverse(count(value)), **value));
            listed.truncate(*show);
            let hidden: Vec<_> = listing.chosen[facet].iter().filter(|value| !listed.contains(value)).collect();
            listed
                .into_iter()
                .chain(hidden)
                .map(|value| json!([value, count(value), listing.chosen[facet].contains(value)]))
                .collect::<Value>()
        });
        json!({ "total": items.len(), "ids": ids, "facets": facets.collect::<Value>() })
    }

    /// A listing's JSON in the shape of [`Model::answer`].
    pub fn shape(page: &Value) -> Value {
        let each =
            |list: &Value, read: &dyn Fn(&Value) -> Value| list.as_array().unwrap().iter().map(read).collect::<Value>();
        let facets = each(&page["facets"], &|facet| {
            each(&facet["values"], &|value| json!([value["value"], value["count"], value["selected"]]))
        });
        json!({ "total": page["total"], "ids": each(&page["items"], &|item| item["id"].clone()), "facets": facets })
    }

    /// Asserts that `site` agrees on this many random listings and items.
    pub async fn check(&mut self, site: &Client, questions: usize) {
        for _ in 0..questions {
            let listing = self.any_listing();
            let target = format!("/api{}", listing.target(["en", "de"].choose(&mut self.random).unwrap()));
            let reply = site.get(&target).await;
            assert_eq!(reply.verdict(), self.verdict(&listing), "{target}: status {}", reply.status);
            if reply.status == 200 {
                assert_eq!(Self::shape(&reply.json()), self.answer(&listing), "{target}");
            }
            let id = self.any_id(self.items.len().max(6) * 2);
            let status = site.get(&format!("/en/catalog/item/{}", escape(&id))).await.status;
            assert_eq!(status, if self.items.contains_key(&id) { 200 } else { 404 }, "item {id}");
        }
    }
}
