//! `POST /api/count/{kind}/{id}`

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use facetgate_shared::protocol::COUNT_PREFIX;

use super::Public;
use crate::catalog::model::Item;
use crate::catalog::store::CountKind;
use crate::http::problem::Problem;
use crate::site::Visit;

pub(super) async fn record(public: &Public, visit: Visit<'_>, path: &str) -> Response {
    let snapshot = &visit.view.snapshot;
    let counter = percent_encoding::percent_decode_str(&path[COUNT_PREFIX.len()..]).decode_utf8().unwrap_or_default();
    let not_found = |detail| Problem::new(StatusCode::NOT_FOUND, detail).into_response();
    let Some((kind, id)) = CountKind::split(&counter) else {
        return not_found("count with POST /api/count/views/{id} or /api/count/uses/{id}");
    };
    if snapshot.items.slot(id).is_none() {
        let is_certain = visit.view.is_sure(visit.now) || Item::check_id(id).is_err();
        return if is_certain { not_found("no such item") } else { public.unavailable(visit) };
    }
    match public.app.catalog.counters.record(&snapshot.identity.site, kind, id).await {
        Ok(()) => (StatusCode::NO_CONTENT, [(header::CACHE_CONTROL, "no-store")]).into_response(),
        Err(_) => public.unavailable(visit),
    }
}
