//! `/admin/labels/{facet}/{slug}`

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::record::{IfMatch, JsonBody};
use crate::app::App;
use crate::catalog::model::Label;
use crate::catalog::{Actor, ChangeError, ChangeLabel, DeleteLabel, LabelAddress, Versioned, patched};
use crate::decode::from_json;
use crate::http::problem::Problem;

type ValuePath = Result<Path<(String, String)>, PathRejection>;

fn address(names: ValuePath) -> Result<LabelAddress, Problem> {
    let Path((facet, slug)) = names?;
    Ok(LabelAddress::new(&facet, &slug))
}

/// Read the label of a value
#[utoipa::path(
    get, path = "/admin/labels/{facet}/{slug}", tag = "labels",
    params(("facet" = String, Path), ("slug" = String, Path, min_length = 1)),
    responses(
        (status = 200, description = "The record", body = Label, headers(("ETag" = String))),
        (status = 404, description = "No such facet or value"),
    )
)]
pub async fn get_label(State(app): State<Arc<App>>, names: ValuePath) -> Result<Versioned<Label>, Problem> {
    Ok(app.label(&address(names)?).await?)
}

/// Add or replace a label
///
/// A changed slug becomes an alias.
#[utoipa::path(
    put, path = "/admin/labels/{facet}/{slug}", tag = "labels",
    params(("facet" = String, Path), ("slug" = String, Path, min_length = 1), IfMatch),
    request_body = Label,
    responses(
        (status = 200, description = "Replaced", body = Label, headers(("ETag" = String))),
        (status = 201, description = "Added", body = Label, headers(("ETag" = String))),
        (status = 404, description = "No such facet or value"),
    )
)]
pub async fn put_label(
    State(app): State<Arc<App>>,
    names: ValuePath,
    if_match: IfMatch,
    body: JsonBody,
) -> Result<Versioned<Label>, Problem> {
    let address = address(names)?;
    let change = |stored: Option<Label>| {
        let value = stored.map_or_else(|| address.slug.clone(), |stored| stored.value);
        Ok(from_json(
            body.with_default("facet", &address.facet)
                .with_default("value", &value)
                .with_default("slug", &address.slug)
                .0,
        )?)
    };
    Ok(app.apply(Actor::Program, ChangeLabel { address: address.clone(), expected: if_match.into(), change }).await?)
}

/// Change some fields of a label
///
/// A JSON Merge Patch: maps merge, `null` removes, and anything else replaces.
#[utoipa::path(
    patch, path = "/admin/labels/{facet}/{slug}", tag = "labels",
    params(("facet" = String, Path), ("slug" = String, Path, min_length = 1), IfMatch),
    request_body = Label,
    responses(
        (status = 200, description = "Changed", body = Label, headers(("ETag" = String))),
        (status = 404, description = "No such facet or value"),
    )
)]
pub async fn patch_label(
    State(app): State<Arc<App>>,
    names: ValuePath,
    if_match: IfMatch,
    patch: JsonBody,
) -> Result<Versioned<Label>, Problem> {
    let fallback = app.config.fallback_language();
    let change = |stored: Option<Label>| {
        let stored = stored.ok_or(ChangeError::NoValue)?;
        let JsonBody(patch) = patch.with_default("facet", &stored.facet).with_default("value", &stored.value);
        Ok(patched(&stored, patch, &fallback)?)
    };
    Ok(app.apply(Actor::Editor, ChangeLabel { address: address(names)?, expected: if_match.into(), change }).await?)
}

/// Delete a label and its aliases
///
/// A value that items still have stays, with its slug.
#[utoipa::path(
    delete, path = "/admin/labels/{facet}/{slug}", tag = "labels",
    params(("facet" = String, Path), ("slug" = String, Path, min_length = 1), IfMatch),
    responses(
        (status = 204, description = "Deleted"),
        (status = 404, description = "No such facet or value"),
    )
)]
pub async fn delete_label(
    State(app): State<Arc<App>>,
    names: ValuePath,
    if_match: IfMatch,
) -> Result<StatusCode, Problem> {
    app.apply(Actor::Program, DeleteLabel { address: address(names)?, expected: if_match.into() }).await?;
    Ok(StatusCode::NO_CONTENT)
}
