use std::path::Path;

use facetgate_shared::rules::FacetKind;
use serde_json::{Value, json};

use super::*;
use crate::catalog::read::records;
use crate::catalog::read::tests::mutations::damaged_files;
use crate::config::{Config, ValueOrder};

fn parse(text: &str) -> Config {
    Config::parse(text, Path::new(Config::FILE), Default::default()).unwrap()
}

/// The proposed configuration, and the file's first record as that reads it.
fn proposed(file: &str) -> (Config, Value) {
    let input = Input::memory(file.as_bytes(), "file");
    let config = parse(&propose(&input, &Import::default()).unwrap().to_string());
    let all = records(&input, &config).unwrap().collect::<Result<Vec<_>>>().unwrap();
    (config, json!(all[0].record))
}

fn facets(config: &Config) -> Vec<&str> {
    config.facets.iter().map(|facet| facet.name.as_str()).collect()
}

fn table(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..60).fold(format!("{header}\n"), |file, number| file + &row(number) + "\n")
}

#[test]
fn the_templates_commented_settings_are_the_defaults() {
    let template = Proposal::default().to_string();
    let uncommented = |examples: bool| {
        let is_setting =
            |line: &str| line.contains(" = ") && (examples || !line.contains("# example")) || line == "[[facet]]";
        let lines =
            template.lines().map(|line| line.strip_prefix("# ").filter(|line| is_setting(line)).unwrap_or(line));
        lines.collect::<Vec<_>>().join("\n")
    };
    assert_eq!(facets(&parse(&uncommented(true))), ["color"]);
    let with_facet = |text: String| format!("{:?}", parse(&text.replace("\n[[facet]]", "\n[[facet]]\nname = 'a'")));
    assert_eq!(with_facet(uncommented(false)), with_facet(template.clone() + "\n[[facet]]"));
}

#[test]
fn columns_of_short_recurring_values_become_facets_and_the_rest_fields() {
    let (config, item) = proposed(&table("Price,Acc. no,Object name,Artist,Subjects,Year,Notes,Shop,Batch", |n| {
        let (artist, subject, year) = (n % 7, n % 20, 1900 + n % 9);
        format!(
            "{n}.50,A{n},Work {},\"Smith, No{artist}\",s{subject}|sea,{year},note {},Main,b{n}",
            n / 2 * 2 + n % 3,
            n % 2
        )
    }));
    assert_eq!(facets(&config), ["price", "artist", "subjects", "year"]);
    let expected = json!({
        "id": "A0", "title": "Work 0", "facets": {"price": ["0.5"], "artist": ["Smith, No0"], "subjects": ["s0", "sea"], "year": ["1900"]},
        "fields": {"Notes": "note 0", "Shop": "Main", "Batch": "b0"},
    });
    assert_eq!(item, expected);
}

#[test]
fn facets_get_names_that_are_distinct_and_free_in_urls() {
    let (config, item) = proposed(&table("id,Sort,C,C++,?,Größe (EU),uses,published", |n| {
        format!("{n}{}", format!(",v{}", n % 3).repeat(7))
    }));
    assert_eq!(facets(&config), ["sort-2", "c", "c-2", "filter", "größe-eu", "uses", "published"]);
    assert_eq!(item["facets"].as_object().unwrap().len(), 7);
}

#[test]
fn languages_separator_and_date_order_come_from_the_cells() {
    let (config, item) = proposed(&table("Catalog\n\nSKU;Name_de;Name_fr;Motive;Maker;Date", |n| {
        format!("{n};Becher;Tasse;m{}, m{};Smith, No{};{:02}/04/2026", n % 5, (n + 1) % 5, n % 4, 1 + n % 20)
    }));
    assert_eq!(config.site.languages, ["de", "fr"]);
    assert_eq!(config.import.date_order, Some(crate::config::DateOrder::Dmy));
    let expected = json!({
        "id": "0", "title": {"de": "Becher", "fr": "Tasse"}, "published": "2026-04-01",
        "facets": {"motive": ["m0", "m1"], "maker": ["Smith, No0"]},
    });
    assert_eq!(item, expected);
}

#[test]
fn a_column_whose_cells_do_not_fit_its_name_becomes_a_field() {
    let (_, item) = proposed("name,views,link,date\nInn,sea,see: map,03/04/2026\nHut,hills,,05/04/2026\n");
    assert_eq!(
        item,
        json!({"id": "Inn", "title": "Inn", "fields": {"views": "sea", "link": "see: map", "date": "03/04/2026"}})
    );
}

#[test]
fn our_own_records_give_their_facets_and_languages() {
    let (config, _) = proposed(
        r#"{"facet": "tier", "value": "a", "label": {"ja": "x"}}
           {"id": "a", "title": {"de": "x", "en": "y"}, "keywords": {"en": ["a", "b"]}, "facets": {"Color": "red"}}"#,
    );
    assert_eq!(facets(&config), ["tier", "color"]);
    assert_eq!(config.site.languages, ["en", "ja", "de"]);
    assert_eq!(config.import.separator, "|");
}

#[test]
fn flat_objects_keep_every_key() {
    let (_, item) = proposed(
        r#"[{"id": 1, "name": "Mug", "tags": ["a, b", "c"], "price": 9.5, "image": {"src": "/a.png"}},
            {"id": 2, "name": "Cup", "tags": ["c"]}]"#,
    );
    let (facets, fields) = (json!({"tags": ["a, b", "c"], "price": ["9.5"]}), json!({"image": {"src": "/a.png"}}));
    assert_eq!(item, json!({"id": "1", "title": "Mug", "facets": facets, "fields": fields}));
}

#[test]
fn kinds_orders_and_sorts_come_from_names_and_cells() {
    let file = (0..240).fold("id;title;Category;Size;Maker;Year;Weight;Opened;Preis\n".to_owned(), |file, n| {
        let year = if n == 7 { "unknown".into() } else { (1900 + n % 9).to_string() };
        let cells = format!("Men > Kind {};{};Maker {};{year};{},5 kg", n % 3, 38 + n % 4, n % 60, n % 9);
        file + &format!("{n};Work {n};{cells};{}.03.2020;{n},50 €\n", 1 + n % 20)
    });
    let (config, item) = proposed(&file);
    let kinds = Vec::from_iter(config.facets.iter().map(|facet| facet.kind()));
    use FacetKind::{Dates, List, Numbers, Tree};
    assert_eq!(kinds, [Tree, List, List, Numbers, Numbers, Dates, Numbers]);
    assert_eq!((&config.facets[1].order, config.facets[2].a_to_z), (&ValueOrder::Natural, true));
    assert_eq!((config.facets[6].currency.as_deref(), &config.import.blanks), (Some("EUR"), &vec!["unknown".into()]));
    let sorts = Vec::from_iter(config.sorts.iter().map(|sort| sort.name.as_str()));
    assert_eq!(sorts, ["cheapest", "most-expensive", "earliest", "latest", "title"]);
    let facets = &item["facets"];
    assert_eq!(json!([facets["weight"], facets["opened"], facets["price"]]), json!([["0.5"], ["2020-03-01"], ["0.5"]]));
}

#[test]
fn a_sale_price_counts_where_it_is_lower_and_no_currency_is_invented() {
    for (sale, price, former) in [("8", "8", json!("10")), ("", "10", json!(null)), ("0", "10", json!(null))] {
        let (config, item) = proposed(&format!("id,Regular price,Sale price\na,10,{sale}\nb,12,9\n"));
        assert_eq!((&item["facets"]["price"], &item["former_price"]), (&json!([price]), &former));
        assert_eq!(config.facets[0].currency, None);
    }
}

#[test]
fn commas_and_line_breaks_separate_values_but_not_a_value_from_its_remark() {
    for (cell, values) in [
        ("Oak, Brass", json!(["Oak", "Brass"])),
        ("Oak\nBrass", json!(["Oak", "Brass"])),
        ("Oak, oiled", json!(["Oak, oiled"])),
    ] {
        let (_, item) = proposed(&format!("id,material\na,\"{cell}\"\nb,Oak\nc,Pine\nd,Oak\n"));
        assert_eq!(item["facets"]["material"], values);
    }
}

#[test]
fn a_file_in_no_known_format_is_refused() {
    for file in [
        "<!doctype html>\n<p>id</p>",
        "<?xml version=\"1.0\"?>\n<products><product/></products>",
        "<rss><channel><item><title>News</title></item></channel></rss>",
        "%PDF-1.7\nid,title\n",
        "Dear all\nhere is the list\n",
        "{\"products\": [{\"id\": 1}]}",
    ] {
        assert!(propose(&Input::memory(file.as_bytes(), "file"), &Import::default()).is_err(), "{file}");
    }
}

#[test]
fn a_damaged_file_gives_no_proposal_or_one_that_parses() {
    let proposals =
        damaged_files().filter_map(|bytes| propose(&Input::memory(&bytes, "file"), &Import::default()).ok());
    assert!(proposals.inspect(|proposal| drop(parse(&proposal.to_string()))).count() > 100);
}
