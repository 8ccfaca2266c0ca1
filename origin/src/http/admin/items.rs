//! `/admin/items/{id}`

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::record::{IfMatch, Object, Versioned, same_as_url};
use crate::app::App;
use crate::catalog::{Edit, patched};
use crate::http::problem::Problem;
use crate::model::{Item, from_json};
use crate::store::ItemRow;

type Id = Result<Path<String>, PathRejection>;

/// Read an item, even a withdrawn one
#[utoipa::path(
    get, path = "/admin/items/{id}", tag = "items",
    params(("id" = String, Path, min_length = 1)),
    responses(
        (status = 200, description = "The record", body = Item, headers(("ETag" = String))),
        (status = 404, description = "No item has this id"),
    )
)]
pub async fn get_item(State(app): State<Arc<App>>, id: Id) -> Result<Versioned<Item>, Problem> {
    read_item(&app, &id?).await
}

/// Add or replace an item
///
/// An omitted `boost`, `boost_period`, `pins` or `withdrawn` stays, and counts never fall.
#[utoipa::path(
    put, path = "/admin/items/{id}", tag = "items",
    params(("id" = String, Path, min_length = 1), IfMatch),
    request_body = Item,
    responses(
        (status = 200, description = "Replaced", body = Item, headers(("ETag" = String))),
        (status = 201, description = "Added", body = Item, headers(("ETag" = String))),
    )
)]
pub async fn put_item(
    State(app): State<Arc<App>>,
    id: Id,
    if_match: IfMatch,
    body: Object,
) -> Result<Versioned<Item>, Problem> {
    let Path(id) = id?;
    Item::check_id(&id)?;
    let item = from_json(body.with_default("id", &id).0)?;
    change_item(&app, &id, &if_match, |_| Ok(item)).await
}

/// Change some fields of an item
///
/// A JSON Merge Patch: maps merge, `null` removes, and anything else replaces.
#[utoipa::path(
    patch, path = "/admin/items/{id}", tag = "items",
    params(("id" = String, Path, min_length = 1), IfMatch),
    request_body = Item,
    responses(
        (status = 200, description = "Changed", body = Item, headers(("ETag" = String))),
        (status = 404, description = "No item has this id"),
    )
)]
pub async fn patch_item(
    State(app): State<Arc<App>>,
    id: Id,
    if_match: IfMatch,
    patch: Object,
) -> Result<Versioned<Item>, Problem> {
    let fallback = app.config.fallback_language();
    let Path(id) = id?;
    let Object(patch) = patch.with_default("id", &id);
    change_item(&app, &id, &if_match, |stored| Ok(patched(&stored.ok_or_else(no_item)?, patch, &fallback)?)).await
}

/// Delete an item and its counts
#[utoipa::path(
    delete, path = "/admin/items/{id}", tag = "items",
    params(("id" = String, Path, min_length = 1), IfMatch),
    responses(
        (status = 204, description = "Deleted"),
        (status = 404, description = "No item has this id"),
    )
)]
pub async fn delete_item(State(app): State<Arc<App>>, id: Id, if_match: IfMatch) -> Result<StatusCode, Problem> {
    let mut edit = app.catalog.edit().await?;
    let row = stored(&mut edit, &id?, &if_match).await?.ok_or_else(no_item)?;
    edit.delete_items(&[row]).await?;
    edit.commit().await?;
    app.show_changes().await;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn read_item(app: &App, id: &str) -> Result<Versioned<Item>, Problem> {
    versioned(&app.catalog.store.item(id).await?.ok_or_else(no_item)?)
}

/// Replaces the item with what `change` makes of it, under the write lock.
pub async fn change_item(
    app: &Arc<App>,
    id: &str,
    if_match: &IfMatch,
    change: impl FnOnce(Option<Item>) -> Result<Item, Problem>,
) -> Result<Versioned<Item>, Problem> {
    let mut edit = app.catalog.edit().await?;
    let before = stored(&mut edit, id, if_match).await?;
    let item = change(before.as_ref().map(ItemRow::item).transpose()?)?;
    same_as_url(item.id == id, "id", id)?;
    edit.put_items(vec![edit.check(item)?]).await?;
    let after = edit.item(id).await?.ok_or_else(no_item)?;
    edit.commit().await?;
    app.show_changes().await;
    Ok(Versioned { created: before.is_none(), ..versioned(&after)? })
}

async fn stored(edit: &mut Edit<'_>, id: &str, if_match: &IfMatch) -> Result<Option<ItemRow>, Problem> {
    let row = edit.item(id).await?;
    if_match.check(row.as_ref().map(versioned).transpose()?.map(|stored| stored.etag).as_deref())?;
    Ok(row)
}

fn versioned(row: &ItemRow) -> Result<Versioned<Item>, Problem> {
    Ok(Versioned::new(row.item_with_counts()?, row.stamp as u64))
}

pub fn no_item() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "no item has this id; ids are exact, case included")
}
