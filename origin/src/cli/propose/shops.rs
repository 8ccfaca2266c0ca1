//! The product exports of WooCommerce and Magento, as `docs/data.md` has their recipes.

use indexmap::IndexMap;

use super::facets::filter_values;
use super::profile::{ELEMENT_MARK, Profile};
use super::proposal::Proposal;
use super::survey::Survey;
use crate::catalog::read::attributes::{unpack, wildcard};
use crate::catalog::read::cell::name_key;

const ATTRIBUTE_NAMES: &str = "Attribute * name";
/// Attributes that every Magento product has, and no shopper filters by.
const MAGENTO_INTERNALS: [&str; 5] =
    ["sku", "has_options", "required_options", "quantity_and_stock_status", "links_exist"];

/// Fills in the recipe and says so, if the file is one of theirs.
pub fn recognise(survey: &Survey, proposal: &mut Proposal) -> bool {
    let has = |key: &str| survey.column(key).is_some();
    if survey.is_json || !has("sku") || !has("name") {
        return false;
    }
    if has("attribute 1 name") || ["type", "parent", "regular price"].into_iter().all(has) {
        woocommerce(survey, proposal);
    } else if ["store view code", "additional attributes", "configurable variations"].into_iter().any(has) {
        magento(survey, proposal);
    } else {
        return false;
    }
    // Both shops write their descriptions in HTML, which a page would show as text.
    proposal.set_entry("columns", "description", "");
    proposal.set("separator", ",");
    true
}

fn woocommerce(survey: &Survey, proposal: &mut Proposal) {
    let has_ids = survey.column("id").is_some_and(|column| column.identifies(survey.rows));
    proposal.set_entry("columns", "id", if has_ids { "ID" } else { "SKU" });
    proposal.set_entry("columns", "title", "Name");
    proposal.set_entry("columns", "published", "");
    if survey.column("images").is_some() {
        proposal.set_entry("columns", "image", "Images");
        proposal.set_entry("separators", "Images", ",");
    }
    proposal.set_entry("levels", "Categories", ">");
    proposal.set_entry("only", "Published", "1");
    proposal.set("fields", vec!["SKU", "Regular price", "Sale price"]);
    proposal.set("attributes.names", ATTRIBUTE_NAMES);
    proposal.set("attributes.values", "Attribute * value(s)");
    proposal.set("variants.parent", "Parent");
    proposal.set("variants.keys", vec!["SKU", "ID"]);

    add_filled(survey, &["categories", "tags", "brands"], proposal);
    let columns = survey.columns.values().filter(|column| wildcard(ATTRIBUTE_NAMES, &column.key).is_some());
    let mut names: Vec<_> =
        columns.flat_map(|column| column.sample.keys()).map(|name| (name_key(name), name)).collect();
    names.sort();
    names.dedup_by(|one, other| one.0 == other.0);
    names.into_iter().for_each(|(_, name)| proposal.add_facet(name, true));
}

fn magento(survey: &Survey, proposal: &mut Proposal) {
    proposal.set_entry("columns", "id", "sku");
    proposal.set_entry("columns", "title", "name");
    proposal.set_entry("levels", "categories", "/");
    proposal.set_entry("only", "product_online", "1");
    proposal.set("fields", vec!["price", "special_price"]);
    proposal.set("attributes.packed", vec!["additional_attributes"]);
    proposal.set("variants.children", "configurable_variations");
    proposal.set("variants.parts", vec!["associated_skus", "bundle_values"]);
    proposal.set("variants.view", "store_view_code");

    add_filled(survey, &["categories"], proposal);
    let mut attributes = IndexMap::<&str, Profile>::new();
    let packed = ["additional attributes", "configurable variations"].into_iter().filter_map(|key| survey.column(key));
    for (cell, &count) in packed.flat_map(|column| &column.sample) {
        for (name, value) in unpack(cell).into_iter().flatten().filter(|(name, _)| !MAGENTO_INTERNALS.contains(name)) {
            let attribute = attributes.entry(name).or_insert_with(|| Profile::new(name));
            (0..count).for_each(|_| attribute.add(&value));
        }
    }
    attributes.sort_keys();
    for attribute in
        attributes.values().filter(|attribute| filter_values(attribute, ELEMENT_MARK, attribute.filled).is_some())
    {
        proposal.add_facet(&attribute.name, true);
    }
}

fn add_filled(survey: &Survey, keys: &[&str], proposal: &mut Proposal) {
    for column in keys.iter().filter_map(|key| survey.column(key)).filter(|column| column.filled > 0) {
        proposal.add_facet(&column.name, true);
    }
}
