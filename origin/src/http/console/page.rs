//! From a handler's answer to HTML, and the files that pages refer to.

use std::sync::{Arc, LazyLock};

use axum::Extension;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use facetgate_shared::protocol::HTML_TYPE;
use include_dir::{Dir, include_dir};
use minijinja::value::{Kwargs, Serde};
use minijinja::{Environment, context};
use serde_json::{Value, json};

use super::form::Form;
use crate::app::App;
use crate::backends::digest::Digest;
use crate::http::problem::Problem;

static TEMPLATE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/console/templates");
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/console/assets");

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = crate::site::render::environment().expect("the public pages have the same settings");
    templates
        .set_loader(|name| Ok(TEMPLATE_FILES.get_file(name).and_then(|file| file.contents_utf8()).map(String::from)));
    let version = ASSETS.files().map(|file| file.contents()).fold(Digest::new(), Digest::bytes);
    templates.add_global("asset_version", version.to_string());
    templates.add_filter("grouped", grouped);
    templates.add_function("url", |page: &str, parameters: Kwargs| {
        let texts: Vec<_> = parameters.args().map(|name| (name, parameters.get::<minijinja::Value>(name))).collect();
        let texts = texts.into_iter().map(|(name, value)| Ok((name, value?.to_string())));
        Ok::<_, minijinja::Error>(url(page, texts.collect::<Result<Vec<_>, minijinja::Error>>()?))
    });
    templates
});

/// 12,345.
pub fn grouped(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, indicatif::HumanCount(number.unsigned_abs()))
}

/// The address of a console page, without its empty parameters.
pub fn url<'a>(page: &str, parameters: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let given = parameters.into_iter().filter(|(_, value)| !value.as_ref().is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    format!("/admin/console/{page}{}{query}", if query.is_empty() { "" } else { "?" })
}

/// Ends a POST, so that reloading repeats nothing.
pub fn go_to<'a>(page: &str, parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> Response {
    Redirect::to(&url(page, parameters)).into_response()
}

/// A template and what it shows. [`present`] renders it.
#[derive(Clone)]
pub struct ConsolePage(pub &'static str, pub Value);

impl IntoResponse for ConsolePage {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

impl ConsolePage {
    /// This page under a message, with the problem's status.
    pub fn refusing(self, problem: Problem) -> Response {
        (Extension(self), problem).into_response()
    }
}

/// Shows a refused form `again`. If its subject has gone, or the database, what was typed is still handed back.
pub fn refuse(form: &Form, problem: Problem, again: Result<ConsolePage, Problem>) -> Response {
    match again {
        Ok(page) => page.refusing(problem),
        Err(worse) => {
            ConsolePage("problem.html", json!({ "typed": form.changes().collect::<Vec<_>>() })).refusing(worse)
        }
    }
}

/// Renders pages, and shows problems as pages to a browser. Any other client gets the problem itself.
pub async fn present(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|accepted| accepted.to_str().ok());
    let is_browser = accepted.is_some_and(|accepted| accepted.contains("text/html"));
    let done = Form::of_query(request.uri()).get("done").to_owned();
    let mut response = next.run(request).await;

    let problem = response.extensions_mut().remove::<Problem>();
    let page = match (response.extensions_mut().remove::<ConsolePage>(), &problem) {
        (_, Some(_)) if !is_browser => None,
        (None, Some(_)) => Some(ConsolePage("problem.html", json!({ "typed": [] }))),
        (page, _) => page,
    };
    if let Some(ConsolePage(template, shown)) = page {
        let (site, languages) = (&app.config.site, app.config.languages());
        let name = site.name.get(&languages[0], &languages[0]).unwrap_or_default();
        let names: Vec<_> = (0..languages.len()).map(|language| app.site.renderer.language_name(language)).collect();
        let by_key: std::collections::BTreeMap<_, _> = languages.iter().zip(&names).collect();
        let site = json!({ "name": name, "url": site.url, "languages": languages, "language_names": names, "name_of": by_key });
        let frame = json!({ "site": site, "problem": problem, "done": done });
        let context = context! { ..Serde(shown), ..Serde(frame) };
        match TEMPLATES.get_template(template).and_then(|template| template.render(context)) {
            Ok(html) => *response.body_mut() = html.into(),
            Err(error) => {
                tracing::error!("cannot render the console's page: {error}");
                return Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "this page cannot be shown").into_response();
            }
        }
        response.headers_mut().remove(header::CONTENT_LENGTH);
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(HTML_TYPE));
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub async fn send_asset(name: Result<Path<String>, PathRejection>) -> Result<Response, Problem> {
    let file = ASSETS.get_file(&*name?).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no such file"))?;
    let kind = mime_guess::from_path(file.path()).first_or_octet_stream();
    // Pages ask for these by a hash of their content.
    let headers = [(header::CONTENT_TYPE, kind.as_ref()), (header::CACHE_CONTROL, "max-age=86400")];
    Ok((headers, file.contents()).into_response())
}
