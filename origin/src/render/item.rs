//! An item's own page.

use anyhow::Result;
use facetgate_shared::protocol::COUNT_PREFIX;
use facetgate_shared::route::{LanguageId, push_escaped};
use minijinja::context;
use minijinja::value::{Serde, Value};
use serde_json::json;

use super::Renderer;
use super::fragment::{Blank, push_html};
use super::json::push_script_json;
use super::view::ItemView;
use crate::model::{Counts, Item, Slot};
use crate::snapshot::Snapshot;
use crate::store::Kind;

impl Renderer {
    pub fn item_html(&self, snapshot: &Snapshot, slot: Slot, item: &Item, language: LanguageId) -> Result<String> {
        let edition = &self.editions[language];
        let view = self.view(snapshot, slot, item, language, true);
        let body = self.item_body(&view, snapshot.counts[slot], language)?;
        let mut page = String::with_capacity(body.len() + 8192);
        edition.layout.get([true, true]).write(&mut page, |blank, out| match blank {
            // Many items share a title. The id comes last, where a search result cuts it off.
            Blank::Title => push_html(out, &format!("{} – {} · {}", view.title, edition.site_name, view.id)),
            Blank::Description => push_html(out, if view.summary.is_empty() { view.title } else { &view.summary }),
            Blank::Canonical => out.extend([&self.site_url, &view.url].map(String::as_str)),
            Blank::AlternateSuffix | Blank::SwitchSuffix => out.push_str(&view.url[edition.home.len()..]),
            Blank::SearchAction => out.push_str(&edition.home),
            Blank::StructuredData => push_script_json(out, &self.structured_item(&view, language)),
            Blank::Body => out.push_str(&body),
            _ => {}
        });
        Ok(page)
    }

    pub(super) fn item_body(&self, view: &ItemView, counts: Counts, language: LanguageId) -> Result<String> {
        let beacon = |kind: Kind| {
            let mut url = format!("{COUNT_PREFIX}{}/", kind.name());
            push_escaped(&mut url, view.id);
            url
        };
        let beacons = std::collections::BTreeMap::from([("view", beacon(Kind::Views)), ("use", beacon(Kind::Uses))]);
        let own = context!(item => Value::from(Serde(view)), views => counts.views, uses => counts.uses, beacons);
        self.theme.render("item.html", context!(..own, ..self.editions[language].context.clone()))
    }

    fn structured_item(&self, view: &ItemView, language: LanguageId) -> serde_json::Value {
        let edition = &self.editions[language];
        let url = format!("{}{}", self.site_url, view.url);
        let image = url::Url::parse(&url)
            .and_then(|page| page.join(view.image))
            .ok()
            .filter(|image| !view.image.is_empty() && image.has_host());
        let mut thing = json!({ "@type": "Thing", "name": view.title, "identifier": view.id, "url": url });
        for (key, text) in
            [("description", view.summary.as_str()), ("image", image.as_ref().map_or("", url::Url::as_str))]
        {
            if !text.is_empty() {
                thing[key] = text.into();
            }
        }
        let crumbs = json!([
            { "@type": "ListItem", "position": 1, "name": edition.site_name, "item": format!("{}{}", self.site_url, edition.home) },
            { "@type": "ListItem", "position": 2, "name": view.title },
        ]);
        json!({
            "@context": "https://schema.org", "@type": "ItemPage", "name": view.title, "url": url, "inLanguage": edition.tag,
            "mainEntity": thing, "breadcrumb": { "@type": "BreadcrumbList", "itemListElement": crumbs },
        })
    }
}
