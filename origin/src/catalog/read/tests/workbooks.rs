//! xlsx, written by hand as a spreadsheet would.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::*;

/// Style 1 is a date, 2 is `000`, 3 is `0.00` and 4 shows euros.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/>
    <numFmt numFmtId="165" formatCode="0.00\ [$€-407];[Red]-0"/></numFmts>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="2"/><xf numFmtId="165"/></cellXfs></styleSheet>"#;
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// From lines of cells between commas. `7@2` is the number 7 in style 2; anything else is text.
pub fn sheet(table: &str) -> String {
    let cell = |(cell, column): (&str, char), line: usize| match cell.split_once('@') {
        _ if cell.is_empty() => String::new(),
        Some((number, style)) => format!(r#"<c r="{column}{line}" s="{style}"><v>{number}</v></c>"#),
        None => format!(r#"<c r="{column}{line}" t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    let row = |(row, line): (&str, usize)| {
        let cells: String = row.split(',').zip('A'..).map(|pair| cell(pair, line)).collect();
        format!(r#"<row r="{line}">{cells}</row>"#)
    };
    format!("<worksheet><sheetData>{}</sheetData></worksheet>", table.lines().zip(1..).map(row).collect::<String>())
}

/// The sheets are named `S0`, `S1` and so on.
pub fn workbook(sheets: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, bytes: &[u8]| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    };
    let relation = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{RELATIONS}/{kind}" Target="{target}"/>"#)
    };
    let (mut names, mut relations) = (String::new(), String::new());
    for (id, sheet) in sheets.iter().enumerate() {
        add(&format!("xl/worksheets/{id}.xml"), sheet.as_ref());
        names += &format!(r#"<sheet name="S{id}" r:id="r{id}"/>"#);
        relations += &relation(id, "worksheet", &format!("worksheets/{id}.xml"));
    }
    let root = relation(0, "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>").as_bytes());
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{relations}</Relationships>").as_bytes());
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{RELATIONS}"><sheets>{names}</sheets></workbook>"#).as_bytes(),
    );
    add("xl/styles.xml", STYLES.as_bytes());
    zip.finish().unwrap().into_inner()
}

#[test]
fn numbers_and_dates_in_a_workbook_read_as_they_would_in_csv() {
    let table = "Prices\n\nid,color,published,price\n7@2,1922@0,46085@1,12.5@3\n\
                 9780000000002@0,,46085.6875@1,0.30000000000000004@0\nc,,,-1.005@3\nd";
    let csv =
        "id,color,published,price\n007,1922,2026-03-04,12.50\n9780000000002,,2026-03-04 16:30,0.3\nc,,,-1.005\nd,,,";
    assert_eq!(read(workbook(&[sheet(table)]), ""), read(csv, ""));
}

#[test]
fn a_price_in_a_currency_format_keeps_its_cents_and_needs_no_decimal_mark() {
    assert_eq!(read(workbook(&[sheet("id,price\na,12.5@4")]), "")[0]["fields"]["price"], "12.50");
    let items = read(workbook(&[sheet("id,price\na,1.289@0")]), "[[facet]]\nname = 'price'\nkind = 'range'");
    assert_eq!(items[0]["facets"]["price"], json!(["1.289"]));
}

#[test]
fn a_failed_formula_is_refused_by_the_name_of_its_cell() {
    let cells =
        sheet("id,title,color\n\na,Mug,X").replace(r#"t="inlineStr"><is><t>X</t></is>"#, r#"t="e"><v>#N/A</v>"#);
    refused(workbook(&[cells]), "", &["cell C3", "`color`", "#N/A"]);
}

#[test]
fn the_sheet_with_the_id_column_is_read_unless_another_is_named() {
    let file = workbook(&[sheet("Read me"), sheet("id\na"), sheet("id\nb")]);
    assert_eq!(read(&file, ""), json!([{"id": "a"}]));
    assert_eq!(read(&file, "sheet = 's2'"), json!([{"id": "b"}]));
    refused(&file, "sheet = 'Stock'", &["import.sheet", "S0, S1, S2"]);
}

#[test]
fn a_cell_outside_the_header_is_refused() {
    refused(workbook(&[sheet("id,title\na,Mug\n\nb,Cup,,stray")]), "", &["line 4", "column 4"]);
}

#[test]
fn a_workbook_that_is_cut_short_or_unpacks_without_end_is_refused() {
    let whole = workbook(&[sheet("id\na")]);
    refused(&whole[..whole.len() / 2], "", &["not a readable xlsx"]);
    refused(workbook(&[vec![b' '; 24 << 20]]), "", &["100 times its size"]);
}
