//! The public API, for the description alone: `judge` is its router, so it has no handler for each path.
#![expect(dead_code, reason = "these functions only carry their descriptions")]

use utoipa::{IntoParams, OpenApi};

use crate::site::render::{ItemJson, ListingJson};

#[derive(OpenApi)]
#[openapi(paths(list_items, list_items_with, show_item, count_item))]
pub struct PublicApi;

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct ListingQuery {
    /// Search text. Like any parameter, it means nothing when it is empty.
    q: Option<String>,
    /// `featured` (the default), `newest`, `popular`, or one of the site's own.
    sort: Option<String>,
    #[param(minimum = 1)]
    page: Option<u32>,
}

/// List items
#[utoipa::path(
    get, path = "/api/{language}/{base}", tag = "public",
    params(("language" = String, Path), ListingQuery),
    responses((status = 200, description = "A page of the listing", body = ListingJson))
)]
fn list_items() {}

/// List the items that have one of some values
///
/// More `/{facet}/{slugs}` pairs may follow, in the order of the configuration.
#[utoipa::path(
    get, path = "/api/{language}/{base}/{facet}/{slugs}", tag = "public",
    params(
        ("language" = String, Path),
        ("facet" = String, Path),
        ("slugs" = String, Path, min_length = 1, description = "Sorted, and joined by commas. In a tree, one path; in a range, its ends, such as `20..50`"),
        ListingQuery,
    ),
    responses((status = 200, description = "A page of the listing", body = ListingJson))
)]
fn list_items_with() {}

/// Show an item
#[utoipa::path(
    get, path = "/api/{language}/{base}/item/{id}", tag = "public",
    params(("language" = String, Path), ("id" = String, Path, min_length = 1)),
    responses((status = 200, description = "The item", body = ItemJson))
)]
fn show_item() {}

/// Count a view or a use
#[utoipa::path(
    post, path = "/api/count/{kind}/{id}", tag = "public",
    params(("kind" = String, Path, pattern = "^(views|uses)$"), ("id" = String, Path, min_length = 1)),
    responses((status = 204, description = "Counted"))
)]
fn count_item() {}
