//! A guard with an export, against a naive model of the guarded site.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::shop::Dialect::{self, *};
use super::shop::*;
use crate::dictionary::Dictionary;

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
