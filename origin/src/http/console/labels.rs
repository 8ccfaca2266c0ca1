//! Which translations are missing, and one facet's labels in one language.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Context;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use facetgate_shared::dictionary::Dictionary;
use facetgate_shared::route::{FacetId, Lexicon, ValueId};
use facetgate_shared::slug::fold;
use serde_json::json;

use super::form::Form;
use super::label::edited;
use super::page::{ConsolePage, go_to, refuse};
use crate::app::App;
use crate::catalog::model::{Label, Value};
use crate::catalog::{Actor, ChangeError, ChangeLabel, Expected, LabelAddress};
use crate::decode::Invalid;
use crate::http::problem::Problem;
use crate::index::snapshot::Snapshot;

const PAGE_SIZE: usize = 50;
/// Starts the name of a row's input, before the slug.
const ROW: &str = "slug.";

fn values(snapshot: &Snapshot, facet: FacetId) -> impl Iterator<Item = (ValueId, &Value)> {
    snapshot.values.by_facet[facet].iter().filter_map(|&id| Some((id, snapshot.values.vocabulary.get(id)?)))
}

/// A value needs no label in the first language: it is written in it.
fn is_missing(value: &Value, language: &str, fallback: &str) -> bool {
    language != fallback && value.label.as_ref().and_then(|label| label.translation(language)).is_none()
}

/// Off the threads that serve visitors, because it looks at every label in every language.
pub async fn show_coverage(State(app): State<Arc<App>>) -> Result<ConsolePage, Problem> {
    Ok(tokio::task::spawn_blocking(move || coverage(&app)).await.context("cannot count the labels")?)
}

fn coverage(app: &App) -> ConsolePage {
    let (snapshot, languages) = (app.follower.snapshot(), app.config.languages());
    let fallback = &languages[0];
    let facets = app.config.facets.iter().enumerate().map(|(id, facet)| {
        let missing = |language: &String| {
            values(&snapshot, id).filter(|(_, value)| is_missing(value, language, fallback)).count()
        };
        json!({
            "name": facet.name, "label": facet.label_in(fallback, fallback),
            "values": snapshot.values.by_facet[id].len(),
            "missing": languages.iter().map(missing).collect::<Vec<_>>(),
        })
    });
    ConsolePage("labels.html", json!({ "facets": facets.collect::<Vec<_>>() }))
}

pub async fn show_translations(State(app): State<Arc<App>>, form: Form) -> Result<ConsolePage, Problem> {
    page(&app, &form)
}

pub async fn save_translations(State(app): State<Arc<App>>, form: Form) -> Response {
    match save(&app, &form).await {
        Ok(()) => {
            let view = ["facet", "language", "q", "missing", "page"].map(|name| (name, form.get(name)));
            go_to("translations", view.into_iter().chain([("done", "saved")]))
        }
        Err(problem) => {
            app.show_changes().await;
            refuse(&form, problem, page(&app, &form))
        }
    }
}

/// All rows or none. A row is checked against what it showed, not against the label's version, so that
/// translators of different languages never stand in each other's way.
async fn save(app: &Arc<App>, form: &Form) -> Result<(), Problem> {
    let (_, language) = subject(app, form)?;
    let (fallback, key) = (app.config.fallback_language(), format!("label.{language}"));
    let rows = Vec::from_iter(form.changes().filter_map(|(name, text)| Some((name, name.strip_prefix(ROW)?, text))));
    Invalid::unless(rows.len() <= PAGE_SIZE, "labels", || format!("save {PAGE_SIZE} at most at once"))?;
    let (language, fallback, key) = (&language, &fallback, &key);
    let mut changes = Vec::new();
    for (name, slug, text) in rows {
        let change = move |stored: Option<Label>| {
            let stored = stored.ok_or(ChangeError::NoValue)?;
            let now = stored.label.as_ref().and_then(|label| label.written_in(language, fallback));
            if form.input(name, now.unwrap_or_default()).before.is_some() {
                return Err(ChangeError::Conflict(format!("the label of `{}`", stored.value)));
            }
            Ok(edited(&stored, [(key.as_str(), text)], fallback)?)
        };
        changes.push(ChangeLabel {
            address: LabelAddress::new(form.get("facet"), slug),
            expected: Expected::Any,
            change,
        });
    }
    Ok(app.apply(Actor::Editor, changes).await?)
}

fn subject(app: &App, form: &Form) -> Result<(FacetId, String), Problem> {
    let facet = app.follower.snapshot().names().facet(form.get("facet"));
    let language = app.config.languages().into_iter().find(|language| language == form.get("language"));
    facet.zip(language).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "the site has no such facet or language"))
}

fn page(app: &App, form: &Form) -> Result<ConsolePage, Problem> {
    let ((facet, language), snapshot, fallback) =
        (subject(app, form)?, app.follower.snapshot(), app.config.fallback_language());
    let (wanted, only_missing) = (fold(form.get("q").trim()), !form.get("missing").is_empty());
    let is_wanted = |value: &Value| {
        let names =
            [&value.text, &value.slug, value.label_in(&language, &fallback), value.label_in(&fallback, &fallback)];
        (!only_missing || is_missing(value, &language, &fallback))
            && (wanted.is_empty() || names.iter().any(|name| fold(name).contains(&*wanted)))
    };
    let mut found: Vec<_> = values(&snapshot, facet).filter(|(_, value)| is_wanted(value)).collect();
    let total = found.len();
    let pages = total.div_ceil(PAGE_SIZE) as u64;
    let page = form.page(pages);
    let row_name = |value: &Value| format!("{ROW}{}", value.slug);
    // A refused form comes back with its own rows, even those that no longer pass the filter.
    let mut skip = (page as usize - 1) * PAGE_SIZE;
    if form.changes().next().is_some() {
        (found, skip) = (values(&snapshot, facet).filter(|(_, value)| form.has(&row_name(value))).collect(), 0);
    }
    found.sort_by_key(|&(id, _)| Reverse(snapshot.facets.items_with(id).len()));

    let rows = found.iter().skip(skip).take(PAGE_SIZE).map(|&(id, value)| {
        let stored = value.label.as_ref().and_then(|label| label.written_in(&language, &fallback));
        json!({
            "slug": value.slug, "source": value.label_in(&fallback, &fallback), "items": snapshot.facets.items_with(id).len(),
            "missing": is_missing(value, &language, &fallback),
            "input": form.input(row_name(value), stored.unwrap_or_default()),
        })
    });
    let facets = app.config.facets.iter().map(|facet| (&facet.name, facet.label_in(&fallback, &fallback)));
    let shown = json!({
        "facet": form.get("facet"), "facets": facets.collect::<Vec<_>>(), "language": language,
        "q": form.get("q"), "missing": form.get("missing"),
        "rows": rows.collect::<Vec<_>>(), "total": total, "page": page, "pages": pages,
    });
    Ok(ConsolePage("translations.html", shown))
}
