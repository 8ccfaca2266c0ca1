//! `/admin/labels/{facet}/{slug}`

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use facetgate_shared::route::ValueId;
use facetgate_shared::slug::fold;

use super::record::{IfMatch, Object, Versioned, same_as_url};
use crate::app::App;
use crate::catalog::{Edit, patched};
use crate::digest::digest;
use crate::http::problem::Problem;
use crate::model::{Invalid, Label, Value, Vocabulary, from_json};

type Names = Result<Path<(String, String)>, PathRejection>;

/// A label's address, folded as in a page's URL.
pub struct Address {
    facet: String,
    slug: String,
}

impl Address {
    pub fn new(facet: &str, slug: &str) -> Self {
        Self { facet: fold(facet).into_owned(), slug: fold(slug).into_owned() }
    }

    fn of(names: Names) -> Result<Self, Problem> {
        let Path((facet, slug)) = names?;
        Ok(Self::new(&facet, &slug))
    }

    fn find(
        &self,
        vocabulary: &Vocabulary,
        if_match: &IfMatch,
    ) -> Result<Option<(ValueId, Versioned<Label>)>, Problem> {
        let found = vocabulary.find_slug(&self.facet, &self.slug).map(|(id, value)| (id, versioned(value)));
        if_match.check(found.as_ref().map(|(_, stored)| stored.etag.as_str()))?;
        Ok(found)
    }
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
pub async fn get_label(State(app): State<Arc<App>>, names: Names) -> Result<Versioned<Label>, Problem> {
    read_label(&app, &Address::of(names)?).await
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
    names: Names,
    if_match: IfMatch,
    body: Object,
) -> Result<Versioned<Label>, Problem> {
    let address = Address::of(names)?;
    let record = |stored: Option<Label>| {
        let value = stored.map_or_else(|| address.slug.clone(), |stored| stored.value);
        Ok(from_json(
            body.with_default("facet", &address.facet)
                .with_default("value", &value)
                .with_default("slug", &address.slug)
                .0,
        )?)
    };
    change_label(&app, &address, &if_match, record).await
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
    names: Names,
    if_match: IfMatch,
    patch: Object,
) -> Result<Versioned<Label>, Problem> {
    let fallback = app.config.fallback_language();
    change_label(&app, &Address::of(names)?, &if_match, |stored| {
        let stored = stored.ok_or_else(no_value)?;
        let Object(patch) = patch.with_default("facet", &stored.facet).with_default("value", &stored.value);
        Ok(patched(&stored, patch, &fallback)?)
    })
    .await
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
pub async fn delete_label(State(app): State<Arc<App>>, names: Names, if_match: IfMatch) -> Result<StatusCode, Problem> {
    let address = Address::of(names)?;
    let mut edit = app.catalog.edit().await?;
    let (id, _) = address.find(edit.vocabulary(), &if_match)?.ok_or_else(no_value)?;
    edit.delete_label(id).await?;
    edit.commit().await?;
    app.show_changes().await;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn read_label(app: &App, address: &Address) -> Result<Versioned<Label>, Problem> {
    app.follower.step(&app.site.cards).await?;
    Ok(address.find(&app.follower.snapshot().values.vocabulary, &IfMatch::default())?.ok_or_else(no_value)?.1)
}

/// Replaces the label with what `change` makes of it, under the write lock.
pub async fn change_label(
    app: &Arc<App>,
    address: &Address,
    if_match: &IfMatch,
    change: impl FnOnce(Option<Label>) -> Result<Label, Problem>,
) -> Result<Versioned<Label>, Problem> {
    let mut edit = app.catalog.edit().await?;
    let (id, created) = stage_label(&mut edit, address, if_match, change)?;
    edit.preview()?;
    let after = versioned(edit.vocabulary().get(id).ok_or_else(no_value)?);
    edit.commit().await?;
    app.show_changes().await;
    Ok(Versioned { created, ..after })
}

/// As [`change_label`], within a larger edit. Returns the value, and whether the address was new.
pub fn stage_label(
    edit: &mut Edit,
    address: &Address,
    if_match: &IfMatch,
    change: impl FnOnce(Option<Label>) -> Result<Label, Problem>,
) -> Result<(ValueId, bool), Problem> {
    edit.check_facet(&address.facet, "facet")
        .map_err(|invalid| Problem::new(StatusCode::NOT_FOUND, invalid.problem))?;
    let before = address.find(edit.vocabulary(), if_match)?.map(|(_, stored)| stored.record);
    let label = change(before.clone())?;
    same_as_url(fold(&label.facet) == address.facet, "facet", &address.facet)?;
    if let Some(before) = &before {
        let problem =
            || format!("this slug belongs to `{}`; to show that value under another name, set `label`", before.value);
        Invalid::unless(Value::key_of(&label.value) == Value::key_of(&before.value), "value", problem)?;
    }
    Ok((edit.put_label(label)?, before.is_none()))
}

fn versioned(value: &Value) -> Versioned<Label> {
    let label = value.to_label();
    let version = digest(serde_json::to_string(&label).unwrap_or_default());
    Versioned::new(label, version)
}

pub fn no_value() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "no value of this facet has this slug")
}
