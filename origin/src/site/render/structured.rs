//! What a page tells programs: JSON-LD in schema.org's terms, and Open Graph.

use serde::Serialize;

use super::fragment::push_html;

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct CollectionPage<'a> {
    pub name: &'a str,
    pub in_language: &'a str,
    pub url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_entity: Option<ItemList<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breadcrumb: Option<BreadcrumbList<'a>>,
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
    pub item: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct ItemPage<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub in_language: &'a str,
    pub main_entity: &'a Thing<'a>,
    pub breadcrumb: BreadcrumbList<'a>,
}

#[derive(Serialize)]
pub(super) struct Thing<'a> {
    /// `Product` if it has a price.
    #[serde(rename = "@type")]
    pub kind: &'a str,
    pub name: &'a str,
    pub url: &'a str,
    pub identifier: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<Brand<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offers: Option<Offer<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "@type")]
pub(super) struct Brand<'a> {
    pub name: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offer<'a> {
    #[serde(flatten)]
    pub prices: Prices,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_currency: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub availability: Option<&'a str>,
    pub url: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all_fields = "camelCase")]
pub(super) enum Prices {
    Offer { price: String },
    AggregateOffer { low_price: String, high_price: String, offer_count: usize },
}

#[derive(Serialize)]
#[serde(tag = "@type", rename_all = "camelCase")]
pub(super) struct BreadcrumbList<'a> {
    pub item_list_element: Vec<ListItem<'a>>,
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

/// Appends a `<meta>` element for each property that is not empty.
pub(super) fn push_open_graph(out: &mut String, properties: &[(&str, &str)]) {
    for (property, content) in properties.iter().filter(|(_, content)| !content.is_empty()) {
        out.extend([r#"<meta property=""#, property, r#"" content=""#]);
        push_html(out, content);
        out.push_str("\">\n");
    }
}
