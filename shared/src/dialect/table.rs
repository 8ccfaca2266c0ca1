//! The dialects.

use super::PageKind::{Action, Either, Listing, Record, Service, TermListing};
use super::Role::{self, *};
use super::{Dialect, Scope};

const BLANK: Dialect = Dialect {
    name: "",
    is_distinctive: false,
    parameters: &[],
    scope: Scope::Nowhere,
    actions: &[],
    entrances: &[],
    pages: &[],
    routes: &[],
    marks: &[],
};

/// Links that act on many shops. The paths are Magento's.
const SHOP_ACTIONS: &[&str] = &["add-to-cart", "add_to_cart", "addtocart", "add_to_wishlist", "add_to_compare"];
const SHOP_PAGES: &[(&str, super::PageKind)] = &[
    ("*/checkout/cart/add/*", Action),
    ("*/wishlist/index/add/*", Action),
    ("*/catalog/product_compare/add/*", Action),
];
const ANY_SHOP: Dialect = Dialect { actions: SHOP_ACTIONS, pages: SHOP_PAGES, ..BLANK };

pub static DIALECTS: [Dialect; 11] = [
    Dialect {
        name: "woocommerce",
        is_distinctive: true,
        parameters: &[
            ("filter_*", Slugs),
            // It chooses between AND and OR. We assume OR, whose results include AND's.
            ("query_type_*", Setting),
            ("min_price", Bound("price")),
            ("max_price", Bound("price")),
            ("rating_filter", Slugs),
            // The filter block writes these three.
            ("categories", Slugs),
            ("tags", Slugs),
            ("brands", Slugs),
            ("product_cat", Terms),
            ("product_tag", Terms),
            ("product_brand", Terms),
            ("pa_*", Terms),
            ("post_type", Setting),
            ("product-page", Setting),
        ],
        // After the shop's own come those of the usual plugins for wish lists and comparisons.
        actions: &[
            "add-to-cart",
            "remove_item",
            "undo_item",
            "remove_coupon",
            "order_again",
            "add_to_wishlist",
            "remove_from_wishlist",
            "add_to_compare",
            "action=yith-woocompare-*",
        ],
        entrances: &["post_type", "product_cat", "product_tag", "product_brand"],
        pages: &[
            ("*/product-category/*", TermListing),
            ("*/product-tag/*", TermListing),
            ("*/wp-admin/*", Service),
            ("*/wp-json/*", Service),
            ("/brand/*", TermListing),
            ("/product/*", Record),
            ("*/page/*", Listing),
            // The settings for permalinks can put products, or categories, below the shop.
            ("*/shop/*", Either),
        ],
        routes: &["/shop", "/product", "/brand"],
        marks: &["/plugins/woocommerce/", "content=\"woocommerce", "woocommerce-page", "woocommerce-shop"],
        ..BLANK
    },
    Dialect {
        name: "drupal",
        is_distinctive: true,
        parameters: &[("f", Tagged), ("items_per_page", Setting), ("search_api_fulltext", Setting), ("keys", Setting)],
        pages: &[("*/flag/flag/*", Action), ("*/flag/unflag/*", Action)],
        marks: &["content=\"drupal", "data-drupal-", "drupal.settings"],
        ..BLANK
    },
    Dialect {
        name: "blacklight",
        is_distinctive: true,
        parameters: &[("f", Keyed), ("f_inclusive", Keyed), ("range", KeyedRange), ("search_field", Setting)],
        pages: &[
            ("*/catalog/facet*", Listing),
            ("*/catalog/range_limit*", Listing),
            ("*/catalog/advanced*", Listing),
            ("*/catalog/page_links*", Listing),
            ("*/catalog/opensearch*", Listing),
            ("*/catalog/*/email", Action),
            ("*/catalog/*/sms", Action),
            ("*/catalog/*", Record),
        ],
        marks: &["blacklight-catalog", "/blacklight/", "facet-limit blacklight-"],
        ..BLANK
    },
    Dialect {
        name: "vufind",
        is_distinctive: true,
        parameters: &[
            ("filter", Quoted),
            ("hiddenFilters", Quoted),
            // Each names a field, whose ends follow in parameters of their own.
            ("daterange", Single),
            ("fulldaterange", Single),
            ("genericrange", Single),
            ("numericrange", Single),
            ("lookfor", Setting),
            ("lng", Setting),
        ],
        pages: &[
            ("*/record/*/save", Action),
            ("*/record/*/email", Action),
            ("*/record/*/sms", Action),
            ("*/record/*/hold", Action),
            ("*/record/*", Record),
        ],
        marks: &["content=\"vufind", "vufind.path"],
        ..BLANK
    },
    Dialect {
        name: "dspace",
        is_distinctive: true,
        parameters: &[
            ("f.*", Dotted),
            ("*.f.*", Dotted),
            ("spc.*", Setting),
            // Up to version 6, a filter is three parameters, of which only the value counts.
            ("filtertype*", Ignored),
            ("filtername", Ignored),
            ("filter_relational_operator*", Ignored),
            ("filter_field_*", Ignored),
            ("filter_type_*", Ignored),
            ("filterquery", Single),
            ("filter", Single),
            ("filter_*", Single),
            ("fq", Single),
            ("rpp", Setting),
        ],
        pages: &[("*/server/api/*", Service), ("/items/*", Record), ("/bitstream*", Record)],
        marks: &["content=\"dspace", "<ds-app", "aspect_discovery_"],
        ..BLANK
    },
    Dialect {
        name: "prestashop",
        is_distinctive: true,
        parameters: &[("q", Fragments), ("resultsPerPage", Setting), ("from-xhr", Setting)],
        actions: &["add=1", "delete=1", "deleteDiscount", "SubmitCurrency"],
        pages: &[("*.html", Record)],
        routes: &["/"],
        marks: &["var prestashop", "ps_facetedsearch", "content=\"prestashop"],
        ..BLANK
    },
    Dialect {
        name: "facetwp",
        parameters: &[
            ("*_paged", Setting),
            ("*_per_page", Setting),
            ("*_sort", Setting),
            ("*_load_more", Setting),
            ("fwp_*", PrefixedSlugs),
            ("_*", PrefixedSlugs),
        ],
        pages: &[("*/wp-admin/*", Service), ("*/wp-json/*", Service)],
        marks: &["/plugins/facetwp/", "facetwp-facet", "fwp_json"],
        ..BLANK
    },
    Dialect { name: "query", scope: Scope::NamedParameters, routes: &["/"], ..ANY_SHOP },
    Dialect { name: "all", scope: Scope::AllParameters, ..ANY_SHOP },
    Dialect { name: "pairs", scope: Scope::PathPairs, ..ANY_SHOP },
    Dialect { name: "values", scope: Scope::PathValues, ..ANY_SHOP },
];

/// Parameters that are no filters on any site, unless a dialect or the owner names them in full.
#[rustfmt::skip]
pub static COMMON_PARAMETERS: [(Role, &[&str]); 2] = [
    (
        Setting,
        &[
            "orderby", "order", "order_by", "sort", "sortby", "sort_by", "sort_order", "dir", "page", "paged", "p",
            "start", "offset", "limit", "per_page", "page_size", "pagesize", "product_list_*", "view", "display", "q",
            "s", "query", "search", "keyword", "keywords", "lang", "language", "locale", "currency",
        ],
    ),
    (
        // Campaigns, and the workings of browsers and frameworks.
        Ignored,
        &[
            "utm_*", "gclid", "gclsrc", "gad_*", "gbraid", "wbraid", "dclid", "srsltid", "fbclid", "msclkid", "ttclid",
            "twclid", "yclid", "igshid", "mc_cid", "mc_eid", "mtm_*", "pk_*", "ref", "_", "_ga", "_gl", "_hsenc",
            "_hsmi", "_kx", "_wpnonce", "_wp_http_referer", "_rsc", "_pjax", "___store", "___from_store", "utf8",
            "commit",
        ],
    ),
];
