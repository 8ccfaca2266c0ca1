//! JSON as programs and people write it.

use super::*;
use crate::catalog::model::MAX_RECORD_BYTES;

#[test]
fn json_reads_the_same_however_it_is_laid_out() {
    let records = json!([{"id": "a", "title": "é \"}\\"}, {"facet": "color", "value": "red"}, {"id": "b"}]);
    let lines = format!("{}\n{}\n{}\n", records[0], records[1], records[2]);
    let texts = [
        records.to_string(),
        format!("{records:#}"),
        format!("{:#}{:#}\n{:#}", records[0], records[1], records[2]),
        lines.replace('\n', "\r\n \r\n"),
        format!("\u{feff}{}", lines.replace('\n', "\n\u{feff}")),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf_16(&format!("\u{feff}{lines}")), gzipped(&lines)])
    {
        assert_eq!(read(bytes, "encoding = 'latin1'"), records);
    }
}

#[test]
fn broken_json_names_the_line_of_its_record() {
    refused("{\"id\": \"a\"}\n\n{\"id\": \"b\"\n{\"id\": \"c\"}\n", "", &["line 3", "not valid JSON"]);
    refused("[{\"id\": \"a\"},\n{\"id\": \"b\", \"views\": \"x\"}]", "", &["line 2", "`views`"]);
    refused("[{\"id\": \"a\"},\n{\"id\": \"b\"}", "", &["ends before its array"]);
    refused("{\"id\": \"a\"}\n42\n", "", &["line 2", "not a record"]);
    refused(b"{\"id\": \"caf\xe9\"}", "", &["line 1", "UTF-8"]);
    refused(format!("{{\"id\": \"{}", "a".repeat(2 * MAX_RECORD_BYTES)), "", &["line 1", "over 1048576 bytes"]);
}

#[test]
fn flat_objects_are_read_like_rows() {
    let file = r#"{"sku": 7, "name": {"de": "Becher"}, "Color": ["A|B", "Red"], "price": 9.5, "added": "03/04/2026"}
                  {"sku": "b", "name": "Cup", "color": "A|B", "stock": null, "added": "25/04/2026"}"#;
    let expected = json!([
        {"id": "7", "title": {"de": "Becher"}, "facets": {"color": ["A|B", "Red"]}, "fields": {"price": 9.5}, "published": "2026-04-03"},
        {"id": "b", "title": "Cup", "facets": {"color": ["A", "B"]}, "published": "2026-04-25"},
    ]);
    assert_eq!(read(file, "columns = { id = 'sku', title = 'name', published = 'added' }"), expected);
}

#[test]
fn our_own_records_ignore_the_mapping_and_refuse_a_misspelt_key() {
    let import = "columns = { id = 'sku', title = 'name', published = '' }";
    let record = json!({"id": "a", "title": "Mug", "facets": {"color": ["Red"]}, "published": "2026-01-31"});
    assert_eq!(read(record.to_string(), import), json!([record]));
    refused(r#"{"id": "a", "titel": "Mug"}"#, import, &["line 1", "`titel`", "unknown field"]);
    refused("{\"sku\": 1}\n{\"sku\": 2, \"facets\": {}, \"titel\": 3}", import, &["line 2", "`titel`"]);
}
