//! `/admin/items/{id}`

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::record::{IfMatch, JsonBody};
use crate::app::App;
use crate::catalog::model::Item;
use crate::catalog::{Actor, ChangeError, ChangeItem, DeleteItem, Versioned, patched};
use crate::decode::from_json;
use crate::http::problem::Problem;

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
    Ok(app.catalog.item(&id?).await?)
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
    body: JsonBody,
) -> Result<Versioned<Item>, Problem> {
    let Path(id) = id?;
    Item::check_id(&id)?;
    let item = from_json(body.with_default("id", &id).0)?;
    Ok(app.apply(Actor::Program, ChangeItem { id: &id, expected: if_match.into(), change: |_| Ok(item) }).await?)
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
    patch: JsonBody,
) -> Result<Versioned<Item>, Problem> {
    let fallback = app.config.fallback_language();
    let Path(id) = id?;
    let JsonBody(patch) = patch.with_default("id", &id);
    let change = |stored: Option<Item>| Ok(patched(&stored.ok_or(ChangeError::NoItem)?, patch, &fallback)?);
    Ok(app.apply(Actor::Editor, ChangeItem { id: &id, expected: if_match.into(), change }).await?)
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
    app.apply(Actor::Program, DeleteItem { id: &id?, expected: if_match.into() }).await?;
    Ok(StatusCode::NO_CONTENT)
}
