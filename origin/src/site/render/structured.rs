//! JSON-LD: what a page is, in schema.org's terms.

use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct CollectionPage<'a> {
    pub name: &'a str,
    pub in_language: &'a str,
    pub url: &'a str,
    pub main_entity: ItemList<'a>,
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct ItemList<'a> {
    pub number_of_items: u64,
    pub item_list_element: Vec<ListItem<'a>>,
}

#[derive(Default, Serialize)]
#[serde(tag = "@type")]
pub(super) struct ListItem<'a> {
    pub position: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    /// In a breadcrumb, the URL that it leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct ItemPage<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub in_language: &'a str,
    pub main_entity: Thing<'a>,
    pub breadcrumb: BreadcrumbList<'a>,
}

#[derive(Serialize)]
#[serde(tag = "@type")]
pub(super) struct Thing<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub identifier: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct BreadcrumbList<'a> {
    pub item_list_element: [ListItem<'a>; 2],
}

#[derive(Serialize)]
struct Document<T> {
    #[serde(rename = "@context")]
    context: &'static str,
    #[serde(flatten)]
    page: T,
}

/// Appends the content of a `<script>` element, which a `<` in any text could otherwise end.
pub(super) fn push_json_ld(out: &mut String, page: impl Serialize) {
    let mut json = Vec::with_capacity(4096);
    serde_json::to_writer(&mut json, &Document { context: "https://schema.org", page }).expect("these types are JSON");
    let json = String::from_utf8(json).expect("JSON is UTF-8");
    for (position, piece) in json.split('<').enumerate() {
        out.extend([if position > 0 { "\\u003c" } else { "" }, piece]);
    }
}
