//! Delimited files as people save them, and as they break.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::catalog::model::MAX_RECORD_BYTES;

const CLEAN: &str = "id,title,color\n007,\"Café, \"\"menu\"\"\",Red|Blue\nb,Poster,\n";

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() {
    let expected = json!([
        {"id": "007", "title": "Café, \"menu\"", "facets": {"color": ["Red", "Blue"]}},
        {"id": "b", "title": "Poster"},
    ]);
    let with_delimiter = |delimiter: &str| CLEAN.replace(',', delimiter).replace(&format!("é{delimiter}"), "é,");
    let texts = [
        CLEAN.into(),
        with_delimiter(";"),
        with_delimiter("\t"),
        with_delimiter(" , "),
        format!("sep=;\n{}", with_delimiter(";")),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.trim_end().into(),
        CLEAN.replace("id,title,color", " ID ,Title,COLOR"),
        CLEAN.replace("\nb,", "\nid,title,color\nb,"),
        format!("[Spring, summer and autumn],,\n\nExported by,Jane\n{CLEAN}"),
    ];
    let encoded = [utf_16(&format!("\u{feff}{}", with_delimiter("\t"))), gzipped(CLEAN)];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(read(&bytes, ""), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn any_cells_survive_any_delimiter_and_line_end() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..300 {
        let (delimiter, end) =
            ([",", ";", "\t", "|"].choose(&mut random).unwrap(), ["\n", "\r\n", "\r"].choose(&mut random).unwrap());
        let (mut file, mut expected) = (format!("id{delimiter}title{end}"), Vec::new());
        for id in 0..random.random_range(1..6) {
            let pieces = ["a", "é", " ", ",", ";", "\t", "|", "\"", "\n"];
            let inner: String = (0..random.random_range(0..8)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            let title = format!("x{inner}x");
            let is_quoted = title.contains(delimiter) || title.contains('\n') || random.random();
            let cell = if is_quoted {
                format!("\"{}\"", title.replace('"', "\"\"").replace('\n', end))
            } else {
                title.clone()
            };
            file += &format!("{id}{delimiter}{cell}{end}");
            expected.push(json!({"id": id.to_string(), "title": title}));
        }
        assert_eq!(read(&file, ""), json!(expected), "{file:?}");
    }
}

#[test]
fn a_legacy_encoding_names_its_line_and_the_setting_that_reads_it() {
    let file = b"id,title\na,Tea\nb,Caf\xe9\n";
    refused(file, "", &["line 3", "import.encoding"]);
    assert_eq!(read(file, "encoding = 'latin1'")[1]["title"], "Café");
    refused(utf_16(CLEAN), "", &["import.encoding", "utf-16le"]);
    assert_eq!(read(utf_16(CLEAN), "encoding = 'utf-16le'"), read(CLEAN, ""));
}

#[test]
fn a_ragged_row_is_refused_by_the_line_on_which_it_starts() {
    for row in ["c,Hello, world,Red", "c,Hello, world,", "c,Red"] {
        refused(format!("id,title,color\r\na,\"two\r\nlines\",Red\r\n\r\n{row}\r\n"), "", &["line 5", "cells"]);
    }
    refused("id,title,color\na,Hello, world,\nb,Poster,Red\n", "", &["line 3", "line 2 has 4"]);
}

#[test]
fn a_totals_row_is_no_item_but_an_item_may_be_called_total() {
    refused("id,title,price\na,Mug,3\nTotal,,3\n", "", &["line 3", "totals"]);
    refused("id,title,price\na,Mug,3\n,,3\n", "", &["line 3", "totals"]);
    assert_eq!(read("id,title,price\ntotal,Total Recall,3\n", "")[0]["id"], "total");
}

#[test]
fn a_row_of_units_is_no_item_but_a_size_may_look_like_one() {
    for units in [",,kg", "-,text,[mm]", "Unit,,EUR"] {
        assert_eq!(read(format!("id,title,weight\n{units}\na,Mug,3\n"), ""), read("id,title,weight\na,Mug,3\n", ""));
    }
    assert_eq!(read("id,title,size\nmug,Mug,L\ncup,Cup,38\n", "")[0]["id"], "mug");
}

#[test]
fn a_fault_names_the_cell_as_a_spreadsheet_does() {
    let file = "id,description,views\na,\"one\ntwo\nthree\",1\n\nb,,many\n";
    refused(file, "", &["line 6, cell C4", "`views`"]);
    refused(format!("id{}color\na{}#REF!\n", ",".repeat(27), ",".repeat(27)), "", &["cell AB2", "#REF!"]);
}

#[test]
fn an_unclosed_quote_swallows_no_rows() {
    refused("id,title\na,\"Mug\nb,Cup\n", "", &["line 2", "quote"]);
    refused("id,title\na,\"Mug\nb,\"Cup\"\n", "", &["line 2", "quote"]);
    refused(
        format!("id,title\na,\"Mug\n{}", "b,Cup\n".repeat(MAX_RECORD_BYTES / 5)),
        "",
        &["line 2", "over 1048576 bytes"],
    );
}

#[test]
fn quotes_inside_a_bare_cell_are_text() {
    let items = read("id\ttitle\na\t\"Heroes\" and more\nb\t12\" single\n", "");
    assert_eq!([&items[0]["title"], &items[1]["title"]], ["\"Heroes\" and more", "12\" single"]);
}

#[test]
fn a_missing_column_names_the_header_and_the_setting() {
    refused("Price list\nsku;name\na;Mug\n", "", &["line 2", "sku, name", "import.columns.id"]);
}

#[test]
fn a_cell_that_happens_to_say_id_does_not_make_its_row_the_header() {
    refused("code,town,state\n1,Boise,ID\n2,Salem,OR\n", "", &["line 1", "code, town, state"]);
    refused("code,town,state\na,Salem,OR\nb,Boise,ID\n", "", &["line 1", "code, town, state"]);
}

#[test]
fn columns_of_one_name_lose_nothing() {
    let items = read("id,color,note,,Color,Note\na,Red,x,y,Blue,z\n", "");
    assert_eq!(items[0]["facets"]["color"], json!(["Red", "Blue"]));
    assert_eq!(items[0]["fields"], json!({"note": "x", "column 4": "y", "Note (6)": "z"}));
    refused("id,title,Title\na,b,c\n", "", &["two columns", "`Title`"]);
}

#[test]
fn a_file_with_no_rows_has_no_records_but_a_cut_one_is_refused() {
    for file in ["", "\n\n", "id,title\n", "[]"] {
        assert_eq!(read(file, ""), json!([]));
    }
    let whole = gzipped(CLEAN);
    refused(&whole[..whole.len() - 12], "", &["file"]);
}
