//! An item's own page.

use anyhow::Result;
use facetgate_shared::protocol::COUNT_PREFIX;
use facetgate_shared::route::{LanguageId, push_escaped};
use minijinja::context;
use minijinja::value::{Serde, Value};
use url::Url;

use super::Renderer;
use super::edition::Edition;
use super::fragment::{Blank, push_html};
use super::json::push_script_json;
use super::view::ItemView;
use crate::catalog::model::{Counts, Slot};
use crate::catalog::store::CountKind;
use crate::index::snapshot::Snapshot;
use crate::site::cards::Shown;

/// Where the page posts its counts.
#[derive(serde::Serialize)]
struct Beacons {
    view: String,
    r#use: String,
}

impl Renderer {
    pub fn item_html(&self, snapshot: &Snapshot, slot: Slot, item: &Shown, language: LanguageId) -> Result<String> {
        let edition = &self.editions[language];
        let view = self.view(snapshot, slot, item, language, true);
        let body = self.item_body(&view, snapshot.counts[slot], language)?;
        let mut page = String::with_capacity(body.len() + 8192);
        edition.layout.get([true, true]).write(&mut page, |blank, out| match blank {
            // Many items share a title. The id comes last, where a search result cuts it off.
            Blank::Title => {
                [view.title, " – ", &edition.site_name, " · ", view.id].iter().for_each(|text| push_html(out, text))
            }
            Blank::Description => push_html(out, if view.summary.is_empty() { view.title } else { &view.summary }),
            Blank::Canonical => out.extend([&self.site_url, &view.url].map(String::as_str)),
            Blank::AlternateSuffix | Blank::SwitchSuffix => out.push_str(&view.url[edition.home.len()..]),
            Blank::SearchAction => out.push_str(&edition.home),
            Blank::StructuredData => self.push_structured_item(out, &view, edition),
            Blank::Body => out.push_str(&body),
            _ => {}
        });
        Ok(page)
    }

    pub(super) fn item_body(&self, view: &ItemView, counts: Counts, language: LanguageId) -> Result<String> {
        let beacon = |kind: CountKind| {
            let mut url = [COUNT_PREFIX, kind.name(), "/"].concat();
            push_escaped(&mut url, view.id);
            url
        };
        let beacons = Beacons { view: beacon(CountKind::Views), r#use: beacon(CountKind::Uses) };
        let own = context! {
            item => Value::from(Serde(view)),
            views => counts.views,
            uses => counts.uses,
            beacons => Value::from(Serde(beacons)),
        };
        self.theme.render("item.html", context!(..own, ..self.editions[language].context.clone()))
    }

    /// Printed URLs need no escaping.
    fn push_structured_item(&self, out: &mut String, view: &ItemView, edition: &Edition) {
        let url = [self.site_url.as_str(), &view.url].concat();
        let image = (!view.image.is_empty()).then(|| Url::parse(&url)?.join(view.image));
        let image = image.and_then(Result::ok).filter(Url::has_host);
        let mut name = String::from(r#""name":"#);
        push_script_json(&mut name, view.title);
        let url = [r#","url":""#, &url, "\""].concat();

        out.extend([r#"{"@context":"https://schema.org","@type":"ItemPage","#, &name, &url]);
        out.extend([r#","inLanguage":""#, &edition.tag, r#"","mainEntity":{"@type":"Thing","#, &name, &url]);
        let image = image.as_ref().map_or("", Url::as_str);
        for (key, text) in [("identifier", view.id), ("description", &view.summary), ("image", image)] {
            if !text.is_empty() {
                out.extend([",\"", key, "\":"]);
                push_script_json(out, text);
            }
        }
        out.push_str(r#"},"breadcrumb":{"@type":"BreadcrumbList","itemListElement":["#);
        out.push_str(r#"{"@type":"ListItem","position":1,"name":"#);
        push_script_json(out, &edition.site_name);
        out.extend([
            r#","item":""#,
            &self.site_url,
            &edition.home,
            r#""},{"@type":"ListItem","position":2,"#,
            &name,
            "}]}}",
        ]);
    }
}
