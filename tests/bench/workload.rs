//! Distinct requests for any catalog, drawn from its export.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use facetgate_tests::{Site, escape};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::Value;

pub const DISTINCT: usize = 30_000;
/// Items that requests are drawn from.
const SAMPLE: usize = 100_000;

pub struct Item {
    pub record: Value,
    /// By facet.
    pub slugs: Vec<Vec<String>>,
}

pub struct Workload {
    pub languages: Vec<String>,
    pub facets: Vec<String>,
    /// The first [`SAMPLE`] of them.
    pub items: Vec<Item>,
    /// By facet.
    pub slugs: Vec<Vec<String>>,
}

/// A filter state with results, and an order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// Sorted slugs by facet.
    pub chosen: BTreeMap<usize, Vec<String>>,
    pub sort: &'static str,
}

fn pick<T>(from: &[T]) -> &T {
    from.choose(&mut rand::rng()).unwrap()
}

fn any_sort() -> &'static str {
    ["featured", "newest", "popular"][rand::random_range(0..3)]
}

/// Up to [`DISTINCT`] results of `draw`; fewer only if it keeps repeating itself.
fn distinct<T: Clone + Eq + std::hash::Hash>(mut draw: impl FnMut() -> Option<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    let drawn = (0..DISTINCT * 30).filter_map(|_| draw()).filter(|drawn| seen.insert(drawn.clone()));
    let mut all = Vec::from_iter(drawn.take(DISTINCT));
    // The likeliest are drawn first, and a slow server would get only those.
    all.shuffle(&mut rand::rng());
    all
}

impl Workload {
    pub fn of(site: &Site) -> Self {
        site.dictionary();
        let inspected = site.run(&["dictionary", "inspect", "dictionary.bin"]).ok();
        let languages = inspected
            .lines()
            .find_map(|line| line.strip_prefix("Languages: "))
            .unwrap()
            .split(' ')
            .map(str::to_owned)
            .collect();
        let facets: Vec<String> = inspected
            .lines()
            .filter_map(|line| Some(line.strip_prefix("Facet ")?.split_once(':')?.0.to_owned()))
            .collect();
        let mut workload = Self { languages, slugs: vec![Vec::new(); facets.len()], facets, items: Vec::new() };

        let mut export = site.command(&["export"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut slugs = HashMap::new();
        let key = |text: &Value| text.as_str().unwrap().to_lowercase();
        for line in BufReader::new(export.stdout.take().unwrap()).lines() {
            let record: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if let Some(facet) = workload.facets.iter().position(|facet| record["facet"] == **facet) {
                let slug = record["slug"].as_str().unwrap().to_owned();
                workload.slugs[facet].push(slug.clone());
                slugs.insert((facet, key(&record["value"])), slug);
            } else if record.get("id").is_some() {
                let of = |(facet, name)| {
                    record["facets"][name]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(|text| slugs.get(&(facet, key(text))).cloned())
                        .collect()
                };
                workload.items.push(Item { slugs: workload.facets.iter().enumerate().map(of).collect(), record });
            }
            if workload.items.len() == SAMPLE {
                break;
            }
        }
        export.wait().unwrap();
        workload
    }

    pub fn language(&self) -> &str {
        pick(&self.languages).as_str()
    }

    /// One to three of a random item's facets; one time in five a facet gets a second value.
    pub fn state(&self) -> Option<State> {
        let (item, random) = (pick(&self.items), &mut rand::rng());
        let mut facets: Vec<usize> = (0..self.facets.len()).filter(|&facet| !item.slugs[facet].is_empty()).collect();
        facets.shuffle(random);
        facets.truncate(random.random_range(1..=3));
        let mut choose = |facet: usize| {
            let mut slugs = vec![pick(&item.slugs[facet]).clone()];
            // The sample's first facet takes one value at a time.
            slugs.extend((facet > 0 && random.random_bool(0.2)).then(|| pick(&self.slugs[facet]).clone()));
            slugs.sort();
            slugs.dedup();
            (facet, slugs)
        };
        let chosen: BTreeMap<_, _> = facets.into_iter().map(&mut choose).collect();
        (!chosen.is_empty()).then(|| State { chosen, sort: any_sort() })
    }

    pub fn states(&self) -> Vec<State> {
        distinct(|| self.state())
    }

    pub fn target(&self, state: &State, language: &str) -> String {
        let filter = |(&facet, slugs): (&usize, &Vec<String>)| {
            format!(
                "/{}/{}",
                escape(&self.facets[facet]),
                slugs.iter().map(|slug| escape(slug)).collect::<Vec<_>>().join(",")
            )
        };
        let sort = if state.sort == "featured" { String::new() } else { format!("?sort={}", state.sort) };
        format!("/{language}/catalog{}{sort}", state.chosen.iter().map(filter).collect::<String>())
    }

    /// Distinct states, each in a random language.
    pub fn listings(&self) -> Vec<String> {
        self.states().iter().map(|state| self.target(state, self.language())).collect()
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.items.iter().take(DISTINCT).map(|item| escape(item.record["id"].as_str().unwrap()))
    }

    pub fn item_pages(&self) -> Vec<String> {
        let ids: Vec<_> = self.ids().collect();
        distinct(|| Some(format!("/{}/catalog/item/{}", self.language(), pick(&ids))))
    }

    /// Pairs of a language and two words of a title in it, one of them with a wrong letter.
    pub fn mistyped(&self, languages: &[String]) -> Vec<(String, String)> {
        distinct(|| {
            let (language, title, random) = (pick(languages), &pick(&self.items).record["title"], &mut rand::rng());
            let title = title.as_object().map_or(Some(title), |titles| {
                titles.iter().find(|(tag, _)| tag.eq_ignore_ascii_case(language)).map(|(_, title)| title)
            })?;
            // Scripts below U+0900 space their words, and only those have typos.
            let is_word =
                |word: &&str| word.chars().count() >= 5 && word.chars().all(|c| c.is_alphabetic() && c < '\u{900}');
            let words: Vec<&str> = title.as_str()?.split(' ').filter(is_word).collect();
            let [right, wrong] = words.sample_array(random)?;
            let mut wrong: Vec<char> = wrong.chars().collect();
            let at = random.random_range(1..wrong.len());
            wrong[at] = random.random_range('a'..='z');
            Some((language.clone(), format!("{right} {}", String::from_iter(wrong))))
        })
    }

    pub fn searches(&self) -> Vec<String> {
        self.mistyped(&self.languages)
            .iter()
            .map(|(language, text)| format!("/{language}/catalog?q={}", escape(text)))
            .collect()
    }

    /// What a crawler makes of the legal names: each facet has a random value or none, all equally likely.
    pub fn combinations(&self) -> Vec<String> {
        distinct(|| {
            let value = |(facet, slugs): (usize, &Vec<String>)| {
                Some((facet, vec![slugs.get(rand::random_range(0..=slugs.len()))?.clone()]))
            };
            let state = State { chosen: self.slugs.iter().enumerate().filter_map(value).collect(), sort: any_sort() };
            Some(self.target(&state, self.language()))
        })
    }
}
