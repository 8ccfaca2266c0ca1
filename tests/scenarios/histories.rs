//! Random histories of imports, edits, restores and restarts, against a naive model of what must remain.

use std::collections::{BTreeMap, BTreeSet};

use facetgate_tests::servers::Postgres;
use facetgate_tests::{Origin, Site, eventually};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const CONFIG: &str = "languages = ['en', 'de']\n[[facet]]\nname = 'color'\n[import]\nonly = { status = 'live' }";
const IDS: usize = 16;
/// A table's column, and where a record has that key.
const KEYS: [(&str, &[&str]); 6] = [
    ("title.en", &["title", "en"]),
    ("title.de", &["title", "de"]),
    ("color", &["facets", "color"]),
    ("price", &["fields", "price"]),
    ("boost", &["boost"]),
    ("withdrawn", &["withdrawn"]),
];

type Keys = BTreeMap<&'static str, String>;

#[derive(Debug, Clone, Default)]
struct Item {
    keys: Keys,
    added: BTreeSet<&'static str>,
    views: u64,
    state: State,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Stored,
    Replaced,
    Unlisted,
}

#[derive(Debug, Clone, Default)]
struct Catalog(BTreeMap<String, Item>);

impl Catalog {
    fn stored(&self) -> impl Iterator<Item = (&String, &Item)> {
        self.0.iter().filter(|(_, item)| item.state == State::Stored)
    }

    fn on_site(&self) -> impl Iterator<Item = (&String, &Item)> {
        self.stored().filter(|(_, item)| !item.keys.contains_key("withdrawn"))
    }

    fn colors(&self) -> Vec<&String> {
        self.on_site().filter_map(|(_, item)| item.keys.get("color")).collect()
    }

    fn import_row(&mut self, id: &str, covered: &[&'static str], given: &Keys, says_listed: bool) {
        let item = self.0.entry(id.to_owned()).or_default();
        item.keys.retain(|key, _| !covered.contains(key) || item.added.contains(key));
        item.keys.extend(given.clone());
        item.added.retain(|key| !given.contains_key(key));
        if says_listed || item.state == State::Replaced {
            item.state = State::Stored;
        }
    }

    fn needs_force(&self, after: &Self, replace: bool) -> bool {
        let removed = self.stored().filter(|(id, _)| after.0[*id].state != State::Stored).count();
        let ended = self.colors().iter().filter(|color| !after.colors().contains(color)).count();
        (removed * 2 > self.stored().count() && (replace || removed >= 10))
            || (ended * 2 > self.colors().len() && ended >= 10)
    }
}

fn record(keys: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Value {
    let mut record = json!({});
    for (key, text) in keys {
        let (_, path) = KEYS.into_iter().find(|(name, _)| *name == key).unwrap();
        *path.iter().fold(&mut record, |part, name| &mut part[*name]) = match (key, text) {
            (_, None) => Value::Null,
            ("boost" | "withdrawn", Some(text)) => text.parse().unwrap(),
            ("color", Some(text)) => json!([text]),
            (_, Some(text)) => json!(text),
        };
    }
    record
}

struct History {
    random: StdRng,
    site: Site,
    origin: Origin,
    catalog: Catalog,
    /// As it was when `backup.jsonl` was written.
    backup: Catalog,
}

impl History {
    fn any_value(&mut self, key: &str) -> Option<String> {
        let number = self.random.random_range(1..12);
        let text = match key {
            "withdrawn" => "true".into(),
            "boost" => number.to_string(),
            _ => format!("v{number}"),
        };
        self.random.random_bool(if key == "withdrawn" { 0.1 } else { 0.75 }).then_some(text)
    }

    fn import(&mut self) {
        let [is_table, has_status, replace, force] = [0.75, 0.3, 0.3, 0.5].map(|odds| self.random.random_bool(odds));
        let mut columns = Vec::from_iter(KEYS.map(|(key, _)| key));
        columns
            .retain(|key| if is_table { self.random.random_bool(0.6) } else { !["boost", "withdrawn"].contains(key) });
        let has_status = has_status && is_table;
        let header = [&["id"], &columns[..], has_status.then_some("status").as_slice()].concat().join(",");
        let (mut after, mut file, mut ids) =
            (self.catalog.clone(), Vec::from_iter(is_table.then_some(header)), Vec::new());
        let share = *[0.3, 0.9, 1.0].choose(&mut self.random).unwrap();
        for number in 0..IDS {
            if !self.random.random_bool(share) {
                continue;
            }
            let (id, is_draft) = (format!("i{number}"), has_status && self.random.random_bool(0.2));
            let cells = Vec::from_iter(columns.iter().map(|key| (*key, self.any_value(key))));
            let given = Keys::from_iter(cells.iter().filter_map(|(key, cell)| Some((*key, cell.clone()?))));
            file.push(if is_table {
                let status = has_status.then_some(if is_draft { "draft" } else { "live" });
                let cells = cells.iter().map(|(_, cell)| cell.as_deref().unwrap_or_default());
                Vec::from_iter([id.as_str()].into_iter().chain(cells).chain(status)).join(",")
            } else {
                let mut whole = record(given.iter().map(|(key, text)| (*key, Some(text.clone()))));
                whole["id"] = json!(id);
                whole.to_string()
            });
            if is_draft {
                after.0.entry(id.clone()).or_default().state = State::Unlisted;
            } else {
                after.import_row(&id, &columns, &given, has_status || !is_table);
            }
            ids.push(id);
        }
        for (_, item) in
            after.0.iter_mut().filter(|(id, item)| replace && !ids.contains(id) && item.state == State::Stored)
        {
            item.state = State::Replaced;
        }

        let options =
            Vec::from_iter([replace.then_some("--replace"), force.then_some("--force")].into_iter().flatten());
        let output = self.site.import_file(&(file.join("\n") + "\n"), &options);
        if !force && self.catalog.needs_force(&after, replace) {
            output.fails_with(&["--force"]);
        } else {
            output.ok();
            self.catalog = after;
        }
    }

    async fn edit(&mut self) {
        let Some(id) =
            Vec::from_iter(self.catalog.stored().map(|(id, _)| id.clone())).choose(&mut self.random).cloned()
        else {
            return;
        };
        let (url, (key, _)) = (format!("/admin/items/{id}"), *KEYS.choose(&mut self.random).unwrap());
        let (value, choice) = (self.any_value(key), self.random.random_range(0..10));
        let item = self.catalog.0.get_mut(&id).unwrap();
        if choice == 0 {
            self.origin.admin.delete(&url).await.ok();
            self.catalog.0.remove(&id);
        } else if choice < 4 && !item.keys.contains_key("withdrawn") {
            self.origin.post(&format!("/api/count/views/{id}")).await.ok();
            item.views += 1;
        } else {
            self.origin.admin.patch(&url, record([(key, value.clone())])).await.ok();
            match value {
                Some(value) if item.keys.insert(key, value.clone()).is_none() => _ = item.added.insert(key),
                Some(_) => {}
                None => _ = (item.keys.remove(key), item.added.remove(key)),
            }
        }
    }

    async fn step(&mut self) {
        match self.random.random_range(0..20) {
            0..7 => self.import(),
            7..16 => {
                for _ in 0..4 {
                    self.edit().await;
                }
            }
            16 => {
                self.site.write("backup.jsonl", self.site.run(&["export"]).ok());
                self.backup = self.catalog.clone();
            }
            17 => {
                self.site.run(&["restore", "backup.jsonl", "--force"]).ok();
                self.catalog = self.backup.clone();
            }
            _ => {
                self.origin.process.kill();
                self.origin = self.site.serve().await;
            }
        }
    }

    async fn check(&self, moment: &str) {
        // Reading a label makes the origin catch up.
        self.origin.admin.get("/admin/labels/color/v1").await;
        for id in (0..IDS).map(|number| format!("i{number}")) {
            let reply = self.origin.admin.get(&format!("/admin/items/{id}")).await;
            let Some((_, item)) = self.catalog.stored().find(|(stored, _)| **stored == id) else {
                assert_eq!(reply.status, 404, "{id} {moment}");
                continue;
            };
            let (stored, expected) =
                (reply.ok().json(), record(KEYS.map(|(key, _)| (key, item.keys.get(key).cloned()))));
            for (key, path) in KEYS {
                let [found, expected] =
                    [&stored, &expected].map(|record| path.iter().fold(record, |part, name| &part[*name]));
                assert!(
                    found == expected || (*found == 0 && expected.is_null()),
                    "{key} of {stored} is not {expected} {moment}"
                );
            }
            assert_eq!(stored["views"], item.views, "{id} {moment}");
        }
        for (id, item) in self.catalog.on_site() {
            assert_eq!(self.origin.get(&format!("/de/catalog/item/{id}")).await.status, 200, "{id} {moment}");
            if let Some(color) = item.keys.get("color") {
                assert!(self.origin.ids(&format!("/en/catalog/color/{color}")).await.contains(id), "{id} {moment}");
            }
        }
        let total = self.catalog.on_site().count();
        eventually("no other item is listed", async || self.origin.json("/en/catalog").await["total"] == total).await;
    }
}

async fn play(site: Site, seed: u64) {
    site.import_file("id\ni0\n", &[]).ok();
    site.write("backup.jsonl", site.run(&["export"]).ok());
    let catalog = Catalog([("i0".into(), Item::default())].into());
    let (random, origin) = (StdRng::seed_from_u64(seed), site.serve().await);
    let mut history = History { random, site, origin, backup: catalog.clone(), catalog };
    for step in 0..70 {
        history.step().await;
        history.check(&format!("at step {step} of seed {seed}")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_history_loses_an_edit_or_a_page() {
    for seed in 1..=3 {
        play(Site::new(CONFIG), seed).await;
    }
    play(Site::new(CONFIG).set("store.url", Postgres::shared().await.database().await.url()), 4).await;
}
