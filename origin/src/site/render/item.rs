//! An item's own page.

use anyhow::Result;
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::LanguageId;
use minijinja::context;
use minijinja::value::{Serde, Value};
use url::Url;

use super::Renderer;
use super::fragment::{Blank, push_html};
use super::locale::Locale;
use super::structured::{BreadcrumbList, ItemPage, ListItem, Thing, push_json_ld};
use super::view::ItemView;
use crate::catalog::model::{Counts, Slot};
use crate::catalog::store::CountKind;
use crate::index::snapshot::Snapshot;
use crate::site::cards::Shown;

/// Where the page posts its counts.
#[derive(Default, serde::Serialize)]
pub(super) struct Beacons {
    view: String,
    r#use: String,
}

impl Renderer {
    pub fn item_html(&self, snapshot: &Snapshot, slot: Slot, item: &Shown, language: LanguageId) -> Result<String> {
        let locale = &self.locales[language];
        let view = self.view(snapshot, slot, item, language, true);
        let (scheme, urls) = (snapshot.names().urls(), snapshot.names().urls().of_item(view.id));
        let beacon = |kind: CountKind| scheme.count_url(kind.name(), view.id);
        let beacons = Beacons { view: beacon(CountKind::Views), r#use: beacon(CountKind::Uses) };
        let body = self.item_body(&view, snapshot.ranking.counts[slot], beacons, language)?;
        let mut page = String::with_capacity(body.len() + 8192);
        locale.layout.get([true, true]).write(&mut page, |blank, out| match blank {
            // Many items share a title. The id comes last, where a search result cuts it off.
            Blank::Title => {
                [view.title, " – ", &locale.site_name, " · ", view.id].iter().for_each(|text| push_html(out, text))
            }
            Blank::Description => push_html(out, if view.summary.is_empty() { view.title } else { &view.summary }),
            Blank::Canonical => out.extend([&self.site_url, &view.url].map(String::as_str)),
            Blank::Alternate(other) | Blank::Switch(other) => out.extend(urls.canonical(other.into())),
            Blank::SearchAction => out.push_str(scheme.home(language)),
            Blank::StructuredData => self.push_structured_item(out, &view, scheme.home(language), locale),
            Blank::Body => out.push_str(&body),
            _ => {}
        });
        Ok(page)
    }

    pub(super) fn item_body(
        &self,
        view: &ItemView,
        counts: Counts,
        beacons: Beacons,
        language: LanguageId,
    ) -> Result<String> {
        let own = context! {
            item => Value::from(Serde(view)),
            views => counts.views,
            uses => counts.uses,
            beacons => Value::from(Serde(beacons)),
        };
        self.theme.render("item.html", context!(..own, ..self.locales[language].context.clone()))
    }

    fn push_structured_item(&self, out: &mut String, view: &ItemView, home: &str, locale: &Locale) {
        let [url, home] = [&view.url, home].map(|path| [&self.site_url, path].concat());
        let image = (!view.image.is_empty()).then(|| Url::parse(&url)?.join(view.image));
        let image = image.and_then(Result::ok).filter(Url::has_host);
        let (name, url, image) = (view.title, url.as_str(), image.as_ref().map(Url::as_str));
        let trail = [
            ListItem { position: 1, name: Some(&locale.site_name), item: Some(&home), url: None },
            ListItem { position: 2, name: Some(name), ..ListItem::default() },
        ];
        let page = ItemPage {
            name,
            url,
            in_language: &locale.tag,
            main_entity: Thing { name, url, identifier: view.id, description: &view.summary, image },
            breadcrumb: BreadcrumbList { item_list_element: trail },
        };
        push_json_ld(out, page);
    }
}
