//! Finding an item.

use std::sync::Arc;

use axum::extract::State;
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{Lexicon, Listing};
use facetgate_shared::rules::MAX_QUERY_CHARS;
use serde_json::{Value, json};

use super::form::Form;
use super::page::ConsolePage;
use crate::app::App;
use crate::catalog::ChangeError;
use crate::catalog::model::{Item, Slot};
use crate::catalog::store::ItemRow;
use crate::http::problem::Problem;
use crate::search::{Class, Query};

const PAGE_SIZE: usize = 50;

#[derive(Default)]
struct ItemRows {
    items: Vec<Item>,
    total: Option<u64>,
    page: u64,
    pages: u64,
    /// Where the withdrawn items go on.
    next_slot: Option<Slot>,
}

pub async fn find_items(State(app): State<Arc<App>>, form: Form) -> Result<ConsolePage, Problem> {
    let languages = app.config.languages();
    let language = languages.iter().position(|language| language == form.get("language")).unwrap_or(0);
    let ItemRows { items, total, page, pages, next_slot } = match form.get("show") {
        "withdrawn" => withdrawn(&app, &form).await?,
        "promoted" => promoted(&app, &form).await?,
        _ => searched(&app, &form, language).await?,
    };
    let items: Vec<_> = items.iter().map(|item| row(item, &languages[language], &languages[0])).collect();
    let shown = json!({
        "q": form.get("q"), "show": form.get("show"), "language": languages[language],
        "items": items, "total": total, "page": page, "pages": pages, "next_slot": next_slot,
    });
    Ok(ConsolePage("items.html", shown))
}

/// The site's own search, after the item that has the text as its id.
async fn searched(app: &App, form: &Form, language: usize) -> Result<ItemRows, Problem> {
    let (view, text) = (app.follower.view(), form.get("q").trim());
    let rules = view.snapshot.names().rules();
    let listing = Listing {
        text: text.chars().take(MAX_QUERY_CHARS).collect(),
        page: form.page(rules.pages(view.snapshot.total())),
        ..Listing::default()
    };
    let hits = app.site.search.find(&view, Query::of(&listing, language, &app.config), Class::Search).await?.hits;
    let mut items = in_slots(app, &hits.slots).await?;
    let mut total = hits.total;
    match app.catalog.item(text).await {
        Ok(exact) if listing.page == 1 => {
            items.retain(|item| item.id != text);
            items.insert(0, exact.record);
            total = total.max(items.len() as u64);
        }
        Ok(_) | Err(ChangeError::NoItem) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(ItemRows { items, total: Some(total), page: listing.page, pages: rules.pages(hits.total), next_slot: None })
}

/// The items with a boost or a pin, in order of id.
async fn promoted(app: &App, form: &Form) -> Result<ItemRows, Problem> {
    let snapshot = app.follower.snapshot();
    let scheduled: roaring::RoaringBitmap = snapshot.ranking.scheduled_slots().collect();
    let is_promoted = |&slot: &Slot| {
        scheduled.contains(slot) || snapshot.ranking.scores[slot] != snapshot.ranking.counts[slot].popularity()
    };
    let slots: Vec<_> = snapshot.items.slots_by_id().iter().copied().filter(is_promoted).collect();
    let pages = slots.len().div_ceil(PAGE_SIZE) as u64;
    let page = form.page(pages);
    let items = in_slots(app, slots.chunks(PAGE_SIZE).nth(page as usize - 1).unwrap_or_default()).await?;
    Ok(ItemRows { items, total: Some(slots.len() as u64), page, pages, next_slot: None })
}

async fn withdrawn(app: &App, form: &Form) -> Result<ItemRows, Problem> {
    let from: Slot = form.get("from").parse().unwrap_or(0);
    let mut slots = Vec::from_iter(app.follower.snapshot().items.withdrawn.range(from..).take(PAGE_SIZE + 1));
    let next_slot = slots.get(PAGE_SIZE).copied();
    slots.truncate(PAGE_SIZE);
    Ok(ItemRows { items: in_slots(app, &slots).await?, next_slot, ..ItemRows::default() })
}

/// In the order of `slots`, without any that were deleted a moment ago.
pub async fn in_slots(app: &App, slots: &[Slot]) -> anyhow::Result<Vec<Item>> {
    let mut rows = app.catalog.store.items_in_slots(slots).await?;
    rows.sort_by_cached_key(|row| slots.iter().position(|&slot| slot == row.slot));
    rows.iter().filter(|row| row.id.is_some()).map(ItemRow::item_with_counts).collect()
}

/// What every list of items shows of one.
pub fn row(item: &Item, language: &str, fallback: &str) -> Value {
    json!({
        "id": item.id,
        "title": item.title_in(language, fallback),
        "values": item.facets.values().flatten().take(6).collect::<Vec<_>>(),
        "withdrawn": item.withdrawn == Some(true),
        "boost": item.boost.unwrap_or(0),
        "timed": item.boost_period.is_some(),
        "pins": item.pins.as_ref().map_or(0, Vec::len),
        "views": item.views.unwrap_or(0),
        "uses": item.uses.unwrap_or(0),
    })
}
