//! Importing files: an upload and a dry run, then a confirmation.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use axum::extract::multipart::MultipartRejection;
use axum::extract::{Multipart, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use facetgate_shared::slug::fold;
use indicatif::ProgressBar;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;

use super::Console;
use super::form::Form;
use super::page::Page;
use crate::app::App;
use crate::catalog::{EditError, ImportOptions, Located, read};
use crate::http::admin::record::check_length;
use crate::http::problem::Problem;
use crate::model::Record;

/// Of all the files in one upload.
pub const MAX_BYTES: usize = 256 << 20;
const MAX_FILES: usize = 20;
/// For an upload to arrive, and then for its confirmation.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// Uploads that wait for a confirmation; one more drops the oldest.
const MAX_WAITING: usize = 8;
const SAMPLE_RECORDS: usize = 8;

/// Dropping it deletes its files.
struct Upload {
    id: String,
    arrived: Instant,
    /// With the names that they had on the operator's computer.
    files: Vec<(String, TempPath)>,
    replace: bool,
}

#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<Arc<Upload>>>);

impl Uploads {
    pub fn drop_expired(&self) {
        self.0.lock().retain(|upload| upload.arrived.elapsed() < PATIENCE);
    }

    fn keep(&self, upload: Arc<Upload>) {
        let mut waiting = self.0.lock();
        waiting.truncate(MAX_WAITING - 1);
        waiting.push_front(upload);
    }

    fn take(&self, id: &str) -> Option<Arc<Upload>> {
        let mut waiting = self.0.lock();
        let position = waiting.iter().position(|upload| upload.id == id)?;
        waiting.remove(position)
    }
}

fn page(step: &str, outcome: Value) -> Page {
    Page("import.html", json!({ "step": step, "outcome": outcome, "limit_mib": MAX_BYTES >> 20 }))
}

fn start_again(problem: Problem) -> Response {
    page("choose", Value::Null).refusing(problem)
}

pub async fn show_import() -> Page {
    page("choose", Value::Null)
}

pub async fn preview_import(
    State(console): State<Console>,
    headers: HeaderMap,
    parts: Result<Multipart, MultipartRejection>,
) -> Response {
    let preview = async {
        check_length(&headers, MAX_BYTES)?;
        let slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the upload took too long; send it again");
        let upload = Arc::new(tokio::time::timeout(PATIENCE, receive(parts?)).await.map_err(slow)??);
        // Forced, so that the preview can say how much would go. The confirmation is not, unless the operator says so.
        let outcome = run(&console.app, &upload, true, true).await?;
        console.uploads.keep(upload);
        Ok(page("preview", outcome).into_response())
    };
    preview.await.unwrap_or_else(start_again)
}

pub async fn confirm_import(State(Console { app, uploads, .. }): State<Console>, form: Form) -> Response {
    let Some(upload) = uploads.take(form.get("upload")) else {
        let detail = "this upload is not here: it was confirmed already, waited too long, or went to another instance";
        return start_again(Problem::new(StatusCode::GONE, detail));
    };
    if form.has("discard") {
        return super::page::go_to("import", []);
    }
    match run(&app, &upload, false, form.has("force")).await {
        Ok(outcome) => {
            app.show_changes().await;
            page("done", outcome).into_response()
        }
        Err(problem) => start_again(problem),
    }
}

async fn receive(mut parts: Multipart) -> Result<Upload, Problem> {
    let no_room = |error: std::io::Error| {
        Problem::new(
            StatusCode::INSUFFICIENT_STORAGE,
            format!("cannot keep the upload in the temporary folder: {error}"),
        )
    };
    let (mut files, mut replace) = (Vec::new(), false);
    while let Some(mut part) = parts.next_field().await? {
        replace |= part.name() == Some("replace");
        let Some(name) = part.file_name().filter(|name| !name.is_empty()).map(str::to_owned) else { continue };
        if files.len() == MAX_FILES {
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("choose {MAX_FILES} files at most")));
        }
        let (file, path) = tempfile::NamedTempFile::with_prefix("facetgate-upload-").map_err(no_room)?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        while let Some(chunk) = part.chunk().await? {
            file.write_all(&chunk).await.map_err(no_room)?;
        }
        file.flush().await.map_err(no_room)?;
        files.push((name, path));
    }
    if files.is_empty() {
        return Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "choose a file to import"));
    }
    Ok(Upload { id: format!("{:032x}", rand::random::<u128>()), arrived: Instant::now(), files, replace })
}

/// On a thread of its own, since reading the files blocks. It runs to its end even if the browser leaves.
async fn run(app: &Arc<App>, upload: &Arc<Upload>, dry_run: bool, force: bool) -> Result<Value, Problem> {
    let (app, upload, runtime) = (app.clone(), upload.clone(), tokio::runtime::Handle::current());
    let import = move || {
        let open = |(name, path): &(String, TempPath)| read::open(path, name, &app.config, &ProgressBar::hidden());
        let opened = upload.files.iter().map(open).collect::<anyhow::Result<Vec<_>>>()?;
        let (mut sample, language) = (Vec::new(), app.config.fallback_language());
        // Those that no item has so far; `None` until there is an item.
        let mut unfilled = None;
        let records = opened.into_iter().flatten().inspect(|located| {
            if let Ok(Located { record: Record::Item(item), .. }) = located {
                let fills =
                    |name: &str| item.facets.iter().any(|(facet, values)| fold(facet) == name && !values.is_empty());
                let all = || Vec::from_iter(app.config.facets.iter().map(|facet| &facet.name));
                unfilled.get_or_insert_with(all).retain(|name| !fills(name));
            }
            if sample.len() < SAMPLE_RECORDS {
                sample.extend(located.iter().map(|located| as_read(located, &language)));
            }
        });
        let options = ImportOptions { replace: upload.replace, force, dry_run };
        let summary = runtime.block_on(app.catalog.import(records, options))?;
        let names: Vec<_> = upload.files.iter().map(|(name, _)| name).collect();
        anyhow::Ok(json!({
            "upload": upload.id, "files": names, "summary": summary, "sample": sample, "unfilled": unfilled,
            "needs_force": summary.removed > summary.changed + summary.unchanged,
        }))
    };
    let outcome = tokio::task::spawn_blocking(import).await.context("the files cannot be read").flatten();
    outcome.map_err(|error| {
        if error.is::<sqlx::Error>() || matches!(error.downcast_ref(), Some(EditError::Store(_))) {
            return error.into();
        }
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, format!("nothing was imported: {error:#}"))
    })
}

/// Enough of a record to show that its columns were understood.
fn as_read(Located { record, place }: &Located, language: &str) -> Value {
    let (kind, name, text, facets) = match record {
        Record::Item(item) => ("Item", &item.id, &item.title, Vec::from_iter(item.facets.clone())),
        Record::Label(label) => ("Label", &label.value, &label.label, vec![(label.facet.clone(), Vec::new())]),
    };
    let text = text.as_ref().and_then(|text| text.get(language, language)).unwrap_or_default();
    json!({ "line": place.line, "kind": kind, "name": name, "text": text, "facets": facets })
}
