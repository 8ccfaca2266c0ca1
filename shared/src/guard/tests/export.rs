//! What an export adds to a guard.

use super::shop::Dialect::*;
use super::shop::*;
use crate::dictionary::{Compiled, Dictionary};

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
