//! Explaining a URL.

use std::sync::Arc;

use axum::extract::State;
use facetgate_shared::verdict::Verdict;
use serde_json::json;

use super::form::Form;
use super::page::ConsolePage;
use crate::app::App;
use crate::http::problem::Problem;
use crate::site::request_target;

pub async fn explain_url(State(app): State<Arc<App>>, form: Form) -> Result<ConsolePage, Problem> {
    let url = form.get("url").trim();
    let explanation = if url.is_empty() { None } else { Some(app.explain(url).await?) };
    let verdicts = Verdict::ALL.map(|verdict| (verdict.name(), verdict.status()));
    let shown =
        json!({ "subject": url, "target": request_target(url), "explanation": explanation, "verdicts": verdicts });
    Ok(ConsolePage("explain.html", shown))
}
