//! What an export adds: stories, and a naive model of the guarded site.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::dialect::Reading;
use crate::dictionary::{Compiled, Contents, Dictionary, Items, Names, Notice, RoaringBitmap, Spelled, ValueNames};
use crate::route::ValueId;
use crate::rules::{FacetRule, Guard, GuardedFacet, Rules};
use crate::verdict::{Ruling, Verdict, judge};
use Dialect::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Dialect {
    Woocommerce,
    Drupal,
    Blacklight,
    Query,
}

const FACETS: [&str; 3] = ["color", "size", "topic"];
const IMPORTED_AT: i64 = 1_000_000;
const MAX_AGE: i64 = 3600;
const MAX_VALUES: usize = 2;
const MAX_FILTERS: usize = 4;

/// By facet: each value's text and our slug, then the ways in which a site may write it.
const VALUES: [[(&str, &str, [&str; 2]); 5]; 3] = [
    [
        ("Red", "red", ["red", "RED"]),
        ("Navy blue", "navy-blue", ["navy-blue", "Navy Blue"]),
        ("Grün", "grün", ["gruen", "grun"]),
        ("Красный", "красный", ["Красный", "%d0%ba%d1%80%d0%b0%d1%81%d0%bd%d1%8b%d0%b9"]),
        ("Black &amp; white", "black-amp-white", ["black-white", "Black & white"]),
    ],
    [
        ("15", "15", ["15", "15"]),
        ("1,5", "1-5", ["1-5", "1,5"]),
        ("42", "42", ["42", "42"]),
        ("Groß", "groß", ["gross", "gros"]),
        ("Men's XL", "men-s-xl", ["mens-xl", "Men's XL"]),
    ],
    [
        ("C", "c", ["c-3", "C"]),
        ("C++", "c-2", ["c", "C++"]),
        ("C#", "c-3", ["c-2", "C#"]),
        ("Turner, Joseph", "turner-joseph", ["turner-joseph", "Turner, Joseph"]),
        ("?", "value", ["?", "value"]),
    ],
];

/// Each item has a bit for each of its values, by facet.
type Products = [[u8; 3]];

struct Export {
    names: Names,
    total: u64,
    by_value: Vec<Items>,
}

impl Dictionary for Export {
    fn names(&self) -> &Names {
        &self.names
    }

    fn total(&self) -> u64 {
        self.total
    }

    fn imported_at(&self) -> i64 {
        IMPORTED_AT
    }

    fn has_item(&self, _: &str) -> Option<bool> {
        None
    }

    fn items(&self, value: ValueId) -> Option<&Items> {
        self.by_value.get(value as usize)
    }
}

impl Export {
    /// The file that the edge would get.
    fn file(&self, budget: usize) -> Compiled {
        let contents = Contents { dictionary: self, fingerprint: 0, notices: &[Notice::default()] };
        Compiled::decode(contents.encode([], budget)).unwrap()
    }
}

fn dictionary(dialect: Dialect, complete: [bool; 3], items: &Products, budget: usize) -> Compiled {
    export(dialect, complete, items, &[]).file(budget)
}

/// Every facet also gets the values in `junk`, which no item has.
fn export(dialect: Dialect, complete: [bool; 3], items: &Products, junk: &[String]) -> Export {
    export_with(dialect, complete, items, junk, 100)
}

fn export_with(dialect: Dialect, complete: [bool; 3], items: &Products, junk: &[String], open: usize) -> Export {
    let prefix = if dialect == Woocommerce { "filter_" } else { "" };
    let guarded = |(name, complete)| GuardedFacet { param: format!("{prefix}{name}"), complete };
    let rules = Rules {
        base: "catalog".into(),
        languages: vec!["en".into()],
        facets: FACETS.map(|name| FacetRule { name: name.into(), index: true, max_values: MAX_VALUES }).into(),
        page_size: 1,
        max_filters: MAX_FILTERS,
        index_depth: 1,
        index_min_items: 1,
        pass: vec!["/shop/cart".into()],
        guard: Some(Guard {
            reading: Reading {
                dialects: vec![format!("{dialect:?}").to_lowercase()],
                paths: vec!["/shop".into(), "/каталог".into()],
                open_filters: Some(open),
                ..Reading::default()
            },
            enforce: true,
            max_age_seconds: MAX_AGE,
            facets: FACETS.into_iter().zip(complete).map(guarded).collect(),
        }),
    };
    let values = (0..).zip(VALUES.as_flattened()).map(|(id, (text, slug, _))| (id, id as usize / 5, *text, *slug));
    let junk_slugs: Vec<String> = (0..junk.len()).map(|n| format!("junk{n}")).collect();
    let junk = (0..3).flat_map(|facet| junk.iter().zip(&junk_slugs).map(move |(text, slug)| (facet, &**text, &**slug)));
    let values = values.chain((15..).zip(junk).map(|(id, (facet, text, slug))| (id, facet, text, slug)));
    let names =
        Names::new(rules, values.clone().map(|(id, facet, _, slug)| ValueNames { id, facet, slug, aliases: &[] }))
            .spelled(values.map(|(id, facet, text, slug)| Spelled { id, facet, names: vec![text, slug] }));
    let items_with = |value: usize| {
        let having = (0..).zip(items).filter(|(_, item)| value < 15 && item[value / 5] & (1 << (value % 5)) != 0);
        RoaringBitmap::from_iter(having.map(|(slot, _)| slot)).into()
    };
    Export { total: items.len() as u64, by_value: (0..names.value_limit()).map(items_with).collect(), names }
}

/// Red, 15, C; and navy blue, 42, Turner. Only colours are complete.
fn shop(dialect: Dialect) -> Compiled {
    dictionary(dialect, [true, false, false], &[[1, 1, 1], [2, 4, 8]], usize::MAX)
}

fn verdict_at(dictionary: &impl Dictionary, target: &str, now: i64) -> &'static str {
    match judge(dictionary, target) {
        Ruling::Guarded(finding) => finding.reason_at(now).map_or(Verdict::Pass, Verdict::from).name(),
        Ruling::Pass => "pass",
        other => panic!("a guard ruled {other:?}"),
    }
}

#[track_caller]
fn expect(dictionary: &Compiled, now: i64, cases: &[(&str, &str)]) {
    for (verdict, target) in cases {
        assert_eq!(verdict_at(dictionary, target, now), *verdict, "{target}");
    }
}

#[test]
fn the_challenge_comes_after_the_other_verdicts_and_outlasts_the_export() {
    let file = export_with(Woocommerce, [true; 3], &[[1, 1, 1], [2, 4, 8]], &[], 1).file(usize::MAX);
    let cases = [
        ("unknown", "/shop?filter_color=mauve&filter_size=15"),
        ("empty", "/shop?filter_color=red&filter_size=42"),
        ("challenge", "/shop?filter_color=red&filter_size=15"),
        ("too-deep", "/shop?filter_color=red,navy-blue,grün"),
    ];
    expect(&file, IMPORTED_AT, &cases);
    expect(&file, IMPORTED_AT + MAX_AGE, &[("challenge", cases[0].1), ("challenge", cases[1].1), cases[3]]);
}

#[test]
fn a_guessed_spelling_never_rejects() {
    let file = dictionary(Woocommerce, [true; 3], &[[1, 1, 1]], usize::MAX);
    let cases = [
        ("empty", "/shop?filter_color=GR%C3%9CN"),
        ("empty", "/shop?filter_color=navy+blue"),
        ("pass", "/shop?filter_color=grun"),
        ("pass", "/shop?filter_color=gruen"),
        ("pass", "/shop?filter_topic=c-2"),
        ("pass", "/shop?filter_size=0"),
        ("pass", "/shop?filter_color=mauve&filter_COLOR=red"),
    ];
    expect(&file, IMPORTED_AT, &cases);
}

#[test]
fn a_page_that_may_be_no_listing_is_never_a_404() {
    let targets = ["/shop/red-hat?filter_color=mauve", "//shop?filter_color=mauve", "/shop.json?filter_color=a,b,c"];
    expect(&shop(Woocommerce), IMPORTED_AT, &targets.map(|target| ("pass", target)));
    expect(&shop(Woocommerce), IMPORTED_AT, &[("unknown", "/shop/page/2/?filter_color=mauve")]);
}

#[test]
fn the_first_releases_file_challenges_nothing_and_keeps_its_verdicts() {
    let file = Compiled::decode(include_bytes!("../../../../tests/formats/guard-dictionary-1.bin").to_vec()).unwrap();
    let cases = [
        ("pass", "/shop?filter_color=red,navy&filter_kind=c&add-to-cart=1"),
        ("empty", "/shop?filter_color=grey"),
        ("too-deep", "/shop?filter_color=a,b,c,d"),
    ];
    expect(&file, file.imported_at(), &cases);
}

#[test]
fn only_guarded_paths_are_judged() {
    let long = "x".repeat(9000);
    let cases = [
        ("unknown", "/shop?color=mauve"),
        ("unknown", "/shop/hats/page/2/?color=mauve"),
        ("unknown", "/%D0%BA%D0%B0%D1%82%D0%B0%D0%BB%D0%BE%D0%B3?color=mauve"),
        ("too-long", &format!("/shop?x={long}")),
        ("pass", &format!("/blog?x={long}")),
        ("pass", &format!("/shop?q={}&page=0", &long[..300])),
        ("pass", "/shopping?color=mauve"),
        ("pass", "/shop/cart?color=mauve"),
        ("pass", "/shop/%2e%2e/blog?color=mauve"),
        ("pass", "/"),
        ("pass", "/robots.txt"),
    ];
    expect(&shop(Query), IMPORTED_AT, &cases);
}

#[test]
fn an_unknown_value_counts_only_in_a_complete_facet_with_nothing_known() {
    let cases = [
        ("unknown", "/shop?color=mauve,teal"),
        ("pass", "/shop?color=mauve,red"),
        ("empty", "/shop?color=mauve,red&size=42"),
        ("pass", "/shop?color=red&topic=Turner-Joseph"),
        ("empty", "/shop?color=red&size=42&topic=rust&brand=acme&page=2"),
        ("too-deep", "/shop?topic=a&topic=b&topic=d"),
    ];
    expect(&dictionary(Query, [true, true, false], &[[1, 1, 1], [2, 4, 8]], usize::MAX), IMPORTED_AT, &cases);
}

#[test]
fn what_a_site_may_read_in_another_way_passes() {
    let queries = [
        "color=red&size=42&size=",
        "color=red&size=42&size[max]=99",
        "color=red&size=-42",
        "color=red&size=4-2",
        "color=red|navy-blue",
        "color=gr%FCn",
        "Color=mauve",
        "x&amp;color=mauve",
    ];
    for query in queries {
        expect(&shop(Query), IMPORTED_AT, &[("pass", &format!("/shop?{query}"))]);
    }
    expect(&shop(Woocommerce), IMPORTED_AT, &[("pass", "/shop?color=mauve")]);
    expect(&shop(Blacklight), IMPORTED_AT, &[("pass", "/shop?f[-color][]=mauve")]);
}

#[test]
fn a_repeat_and_a_value_with_a_comma_count_once_against_the_caps() {
    let cases = [
        ("pass", "/shop?color=red,RED,Red&color[]=red&color[1]=navy+blue"),
        ("pass", "/shop?topic=Turner,+Joseph,C"),
        ("pass", "/shop?topic=Blake,+William,Moore,+Henry"),
        ("pass", "/shop?color=Blake,+William,Moore,+Henry"),
    ];
    expect(&shop(Query), IMPORTED_AT, &cases);
    expect(&shop(Blacklight), IMPORTED_AT, &[("pass", "/shop?f[topic][]=a,b,c,d,e")]);
}

#[test]
fn in_drupal_a_number_may_be_a_term_id_unless_the_facet_is_complete() {
    let target = "/shop?f[0]=color:red&f[1]=size:42";
    expect(&shop(Drupal), IMPORTED_AT, &[("pass", target)]);
    expect(&dictionary(Drupal, [true; 3], &[[1, 1, 1]], usize::MAX), IMPORTED_AT, &[("empty", target)]);
}

#[test]
fn an_old_or_empty_export_leaves_only_the_caps() {
    let cases = [("pass", "/shop?color=mauve"), ("pass", "/shop?color=red&size=42"), ("too-deep", "/shop?color=a,b,c")];
    expect(&shop(Query), IMPORTED_AT + MAX_AGE - 1, &[("unknown", "/shop?color=a,b,c")]);
    expect(&shop(Query), IMPORTED_AT + MAX_AGE, &cases);
    expect(&dictionary(Query, [true; 3], &[], usize::MAX), IMPORTED_AT, &cases);
}

#[test]
fn without_its_bitmaps_a_dictionary_finds_nothing_empty() {
    let trimmed = dictionary(Query, [true; 3], &[[1, 1, 1]], 0);
    expect(&trimmed, IMPORTED_AT, &[("pass", "/shop?color=red&size=42"), ("unknown", "/shop?color=mauve")]);
}

/// For each facet, the values that the URL chooses, as the site writes them. The bits of `style` vary the rest.
fn url(dialect: Dialect, filters: &[Vec<String>], style: u8) -> String {
    let has = |bit: u8| style & (1 << bit) != 0;
    let mut parameters = vec!["orderby=price".to_owned()];
    for (name, values) in FACETS.iter().zip(filters).filter(|(_, values)| !values.is_empty()) {
        let escape = |text: &String| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let values: Vec<String> = values.iter().map(escape).collect();
        let each = values.iter().zip(3..);
        let index = |position: u32| if has(0) { position.to_string() } else { String::new() };
        match dialect {
            Woocommerce => parameters.push(format!("filter_{name}={}&query_type_{name}=or", values.join(","))),
            Query if has(1) => parameters.push(format!("{name}={}", values.join(","))),
            Query if has(2) => parameters.extend(each.map(|(value, _)| format!("{name}={value}"))),
            Query => parameters.extend(each.map(|(value, at)| format!("{name}[{}]={value}", index(at)))),
            Drupal => {
                values.iter().for_each(|value| parameters.push(format!("f[{}]={name}:{value}", parameters.len())))
            }
            Blacklight => {
                let head = if has(1) { "f" } else { "f_inclusive" };
                parameters.extend(each.map(|(value, at)| format!("{head}[{name}][{}]={value}", index(at))));
            }
        }
    }
    if has(3) {
        parameters.reverse();
    }
    let query = parameters.join("&").replace("%20", if has(4) { "+" } else { "%20" });
    let escaped = query.replace('[', "%5B").replace(']', "%5d").replace(',', "%2C").replace(':', "%3A");
    format!("/shop/?{}", if has(5) { escaped } else { query })
}

/// The naive site: OR within a facet, which also covers its AND.
fn has_results(items: &Products, chosen: &[Vec<(usize, usize)>]) -> bool {
    let fits =
        |bits: u8, values: &[(usize, usize)]| values.is_empty() || values.iter().any(|(at, _)| bits & (1 << at) != 0);
    items.iter().any(|item| item.iter().zip(chosen).all(|(bits, values)| fits(*bits, values)))
}

fn catalogs() -> impl Strategy<Value = Vec<[u8; 3]>> {
    let values = || (0..5, 0..5).prop_map(|(one, other)| (1u8 << one) | (1u8 << other));
    vec([values(), values(), values()], 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    /// A choice is a value and one of its spellings. The third is an id that the export lacks, which may be
    /// the text of another value in Drupal.
    #[test]
    fn no_url_with_results_within_the_caps_is_rejected(
        items in catalogs(),
        complete in any::<[bool; 3]>(),
        urls in vec((vec(vec((0..5usize, 0..3usize), 0..=MAX_VALUES), 3), any::<u8>()), 20),
    ) {
        for dialect in [Woocommerce, Drupal, Blacklight, Query] {
            let dictionary = dictionary(dialect, complete, &items, usize::MAX);
            for (chosen, style) in &urls {
                let ids = if dialect == Drupal { [42, 7, 15, 8, 9] } else { [5, 6, 7, 8, 9] };
                let written = |facet: usize, &(value, spelling): &(usize, usize)| match spelling {
                    2 if !complete[facet] => ids[value].to_string(),
                    // WooCommerce splits at every comma, so it has none in a value.
                    _ if dialect == Woocommerce && VALUES[facet][value].0.contains(',') => VALUES[facet][value].1.to_owned(),
                    _ => VALUES[facet][value].2[spelling % 2].to_owned(),
                };
                let filters: Vec<Vec<String>> =
                    (0..).zip(chosen).map(|(facet, values)| values.iter().map(|value| written(facet, value)).collect()).collect();
                if has_results(&items, chosen) && chosen.concat().len() <= MAX_FILTERS {
                    let url = url(dialect, &filters, *style);
                    prop_assert_eq!(verdict_at(&dictionary, &url, IMPORTED_AT), "pass", "{:?} {}", dialect, url);
                }
            }
        }
    }

    /// Colours, and the last two values of the other facets, share no spelling.
    #[test]
    fn with_exact_spellings_the_verdict_is_the_models(
        items in catalogs(),
        complete in any::<[bool; 3]>(),
        urls in vec(([vec(0..5usize, 0..4), vec(3..5usize, 0..3), vec(3..5usize, 0..3)], any::<u8>()), 20),
    ) {
        // In `query`, a comma in these facets may be part of a value.
        for dialect in [Woocommerce, Drupal, Blacklight] {
            let dictionary = dictionary(dialect, complete, &items, usize::MAX);
            for (chosen, style) in &urls {
                let written = |facet: usize| chosen[facet].iter().map(|&value| VALUES[facet][value].1.to_owned()).collect();
                let distinct = chosen.each_ref().map(|values| values.iter().fold(0u8, |bits, at| bits | (1 << at)).count_ones() as usize);
                let certain = [0, 1, 2].map(|facet| chosen[facet].iter().filter(|_| complete[facet]).map(|&at| (at, 0)).collect());
                let expected = match distinct.iter().sum::<usize>() > MAX_FILTERS || distinct[0] > MAX_VALUES {
                    true => "too-deep",
                    false if has_results(&items, &certain) => "pass",
                    false => "empty",
                };
                let url = url(dialect, &[0, 1, 2].map(written), *style);
                prop_assert_eq!(verdict_at(&dictionary, &url, IMPORTED_AT), expected, "{:?} {}", dialect, url);
            }
        }
    }

    #[test]
    fn a_file_without_the_itemless_values_passes_all_that_the_full_dictionary_passes(
        items in catalogs(),
        complete in any::<[bool; 3]>(),
        urls in vec((vec(vec(0..16usize, 0..4), 3), any::<u8>()), 40),
    ) {
        let awkward = ["Grau, matt", "Red, large", "15,42", "Müde", "muede", "mude"];
        let junk: Vec<String> = awkward[..4].iter().map(|text| text.to_string()).chain((0..20).map(|n| format!("x{n}"))).collect();
        for dialect in [Woocommerce, Drupal, Blacklight, Query] {
            let full = export(dialect, complete, &items, &junk);
            let file = full.file(usize::MAX);
            prop_assert_eq!(file.names().abridged_facets(), 0b111);
            for (chosen, style) in &urls {
                let written = |facet: usize, n: usize| if n < 10 { VALUES[facet][n / 2].2[n % 2] } else { awkward[n - 10] };
                let filters: Vec<Vec<String>> =
                    (0..).zip(chosen).map(|(facet, values)| values.iter().map(|&n| written(facet, n).to_owned()).collect()).collect();
                let url = url(dialect, &filters, *style);
                for now in [IMPORTED_AT, IMPORTED_AT + MAX_AGE] {
                    if verdict_at(&full, &url, now) == "pass" {
                        prop_assert_eq!(verdict_at(&file, &url, now), "pass", "{:?} {}", dialect, url);
                    }
                }
            }
        }
    }

    #[test]
    fn any_query_gets_a_verdict(query in "(color|filter_size|topic|f|\\[|\\]|=|&|,|:|%|%2C|%ff|\\+|-|red|c|2|é|Turner){0,14}") {
        for dialect in [Woocommerce, Drupal, Blacklight, Query] {
            let verdict = verdict_at(&shop(dialect), &format!("/shop?{query}"), IMPORTED_AT + MAX_AGE);
            prop_assert!(["pass", "too-deep"].contains(&verdict));
        }
    }
}
