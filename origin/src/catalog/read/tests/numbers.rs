//! The numbers and dates of range facets.

use super::*;

const PRICE: &str = "[[facet]]\nname = 'price'\nkind = 'range'";

fn column(cells: &[&str]) -> String {
    cells.iter().enumerate().fold("id;price\n".into(), |file, (id, cell)| format!("{file}{id};{cell}\n"))
}

fn prices(file: &str, import: &str) -> Vec<String> {
    let items = read(file, &format!("{import}\n{PRICE}"));
    items.as_array().unwrap().iter().map(|item| item["facets"]["price"][0].as_str().unwrap().into()).collect()
}

#[test]
fn a_number_is_read_in_any_local_spelling() {
    let large = "1289.50;1.289,50 €;$1,289.50;1289.50 EUR;EUR 1 289,5;CHF 1’289.50;1\u{202f}289,50\u{a0}zł;\
                 Fr.1'289.50;١٬٢٨٩٫٥;۱۲۸۹.۵;१,२८९.५०;１，２８９．５;1.2895e3;R$ 1.289,50;1289,5 kg";
    let others =
        [("12,-;12.– CHF;+12;12 %", "12"), ("−0,5;-$.50;$-0.5;(0.50)", "-0.5"), ("₹1,28,950;128 950", "128950")];
    for (texts, expected) in others.into_iter().chain([(large, "1289.5")]) {
        texts.split(';').for_each(|text| assert_eq!(prices(&column(&[text]), ""), [expected], "{text}"));
    }
    for text in ["ask", "10-20", "5k", "2M", "1.2.3", "12,34,5", "from 9", "1.289.50", "$5 EUR"] {
        refused(column(&[text]), PRICE, &["cell B2", text, "import.blanks"]);
    }
}

#[test]
fn an_ambiguous_number_is_settled_by_any_other_in_its_column_or_by_the_setting() {
    refused(column(&["1.289", "950"]), PRICE, &["cell B2", "ambiguous", "import.decimal_mark", "1289"]);
    assert_eq!(prices(&column(&["1.289", "950", "9,50"]), ""), ["1289", "950", "9.5"]);
    assert_eq!(prices(&column(&["1.289", "0.250"]), ""), ["1.289", "0.25"]);
    assert_eq!(prices(&column(&["1,289"]), "decimal_mark = ','"), ["1.289"]);
    assert_eq!(prices(&column(&["$1,289"]), ""), ["1289"]);
}

#[test]
fn a_column_has_one_decimal_mark_and_one_unit() {
    refused(column(&["9,50", "9.50"]), PRICE, &["cell B3", "`9.50`", "`9,50`"]);
    refused(column(&["2 kg", "500 g"]), PRICE, &["cell B3", "another unit"]);
    refused(column(&["5 USD"]), &format!("{PRICE}\ncurrency = 'EUR'"), &["not in EUR"]);
    assert_eq!(prices(&column(&["5 €", "EUR 6", "7"]), ""), ["5", "6", "7"]);
}

#[test]
fn a_comma_between_values_does_not_split_a_number() {
    assert_eq!(prices(&column(&["1.289,50"]), "separator = ','"), ["1289.5"]);
}

#[test]
fn in_json_a_text_follows_its_column_and_a_number_does_not() {
    let values = [json!("1.289"), json!(1.289), json!("9,50 €")];
    let flat = String::from_iter(values.iter().map(|price| json!({"id": "a", "price": price}).to_string()));
    let whole =
        String::from_iter(values.iter().map(|price| json!({"id": "a", "facets": {"price": price}}).to_string()));
    for file in [flat, whole] {
        assert_eq!(prices(&file, ""), ["1289", "1.289", "9.5"]);
    }
    // As an export has it.
    assert_eq!(prices(r#"{"id": "a", "facets": {"price": ["1.289"]}}"#, "decimal_mark = ','"), ["1.289"]);
    let variants = json!({"id": "a", "variants": [{"facets": {"price": "9,50"}, "former_price": "1.200"}]});
    assert_eq!(
        read(variants.to_string(), PRICE)[0]["variants"],
        json!([{"facets": {"price": ["9.5"]}, "former_price": "1200"}])
    );
}

#[test]
fn a_range_of_dates_takes_its_order_from_its_own_column() {
    let import = format!("{PRICE}\ndates = true");
    let items = read(column(&["03/04/2026", "25/04/2026", "2 Jan 1850", "2026-01-31T23:30:00-05:00"]), &import);
    let dates = Vec::from_iter(items.as_array().unwrap().iter().map(|item| &item["facets"]["price"][0]));
    assert_eq!(dates, ["2026-04-03", "2026-04-25", "1850-01-02", "2026-01-31"]);
    refused(column(&["03/04/2026"]), &import, &["cell B2", "import.date_order"]);
}
