//! What columns and cells become.

use super::*;

#[test]
fn every_kind_of_column_fills_its_part_of_the_item() {
    let file = "SKU,Name,Name (pt-BR),Text DE,keywords,keywords.pt_br,image,boost,views,withdrawn,color,Unit Price\n\
                a,Mug,Caneca,Ein Becher,cup|tea,chá,/a.png,-5,\"1,200\",no,A\\|B| Red |,12.50\n";
    let expected = json!([{
        "id": "a", "title": {"en": "Mug", "pt-BR": "Caneca"}, "description": {"de": "Ein Becher"},
        "keywords": {"en": ["cup", "tea"], "pt-BR": ["chá"]}, "facets": {"color": ["A|B", "Red"]}, "image": "/a.png",
        "fields": {"Unit Price": "12.50"}, "boost": -5, "withdrawn": false, "views": 1200,
    }]);
    for german in ["'description.de'", "description.de"] {
        assert_eq!(read(file, &format!("columns = {{ id = 'sku', title = 'name', {german} = 'text_de' }}")), expected);
    }
}

#[test]
fn a_table_can_hold_labels() {
    assert_eq!(
        read("Facet,Value,Label,label.de,aliases\ncolor,red,Red,Rot,scarlet|ruby\n", ""),
        json!([{"facet": "color", "value": "red", "label": {"en": "Red", "de": "Rot"}, "aliases": ["scarlet", "ruby"]}])
    );
}

#[test]
fn tables_can_hold_swatches_and_listing_records() {
    assert_eq!(read("facet,value,swatch\ncolor,Red,#c00\n", "")[0]["swatch"], "#c00");
    assert_eq!(
        read("listing;title;title.de;Meta description\ncolor=Red|Blue,size=M;Bright;Bunt;All bright\n", ""),
        json!([{"listing": {"color": ["Red", "Blue"], "size": ["M"]}, "title": {"en": "Bright", "de": "Bunt"},
                "meta_description": "All bright"}])
    );
}

#[test]
fn a_column_of_images_is_a_gallery_only_where_the_configuration_says_so() {
    let file = "id,images,description\na,/1.jpg|/2.jpg,<p>Fine</p>\n";
    assert_eq!(read(file, "")[0]["fields"]["images"], "/1.jpg|/2.jpg");
    let import = "columns = { image = 'images', images = 'images' }\nseparators.images = '|'\nhtml_descriptions = true";
    assert_eq!(
        read(file, import),
        json!([{"id": "a", "description": "<p>Fine</p>", "description_format": "html", "image": "/1.jpg", "images": ["/2.jpg"]}])
    );
}

#[test]
fn counts_are_read_in_local_spellings_unless_in_doubt() {
    for text in ["1200", "1200.0", "1200,00", "1.2e3", "1,200", "1.200", "1\u{a0}200"] {
        assert_eq!(read(format!("id;views\na;{text}"), "")[0]["views"], 1200, "{text}");
    }
    for text in ["1.000", "1.5", "many", "NaN", "inf"] {
        refused(format!("id;Views\na;{text}"), "", &["line 2", "`Views`", text]);
    }
}

fn dates(cells: &[&str]) -> String {
    cells.iter().enumerate().fold("id;published\n".into(), |file, (id, cell)| format!("{file}{id};{cell}\n"))
}

#[test]
fn dates_are_read_in_the_usual_spellings() {
    let day = "2026-01-31;2026/1/31;20260131;2026年1月31日;31 Jan 2026;January 31st, 2026;31-Jan-26;Sat, 31 Jan 2026;\
               31/01/2026;1/31/26;31.01.2026;46053;1/31/2026 12:00 AM";
    let time = "2026-01-31 16:30;1/31/26, 4:30 PM;31.01.2026 16:30:00;Sat, 31 Jan 2026 17:30:00 +0100;46053.6875";
    let start = "2026;2026-01;Jan 2026;01/01/2026";
    for (texts, expected) in [(day, "2026-01-31"), (time, "2026-01-31T16:30:00Z"), (start, "2026-01-01")] {
        for text in texts.split(';') {
            assert_eq!(read(dates(&[text]), "")[0]["published"], expected, "{text}");
        }
    }
    for text in ["31/02/2026", "soon", "1", "2026-13-01"] {
        refused(dates(&[text]), "", &["line 2", "not a date"]);
    }
}

#[test]
fn an_ambiguous_date_is_settled_by_any_other_or_by_the_setting() {
    refused(dates(&["03/04/2026", "2026-01-31"]), "", &["line 2", "03/04/2026", "import.date_order"]);
    assert_eq!(read(dates(&["03/04/2026"]), "date_order = 'mdy'")[0]["published"], "2026-03-04");
    assert_eq!(read(dates(&["03.04.2026"]), "")[0]["published"], "2026-04-03");
    let mut cells = vec!["03/04/2026"; 500];
    cells.push("25/04/2026");
    assert_eq!(read(dates(&cells), "")[0]["published"], "2026-04-03");
}

#[test]
fn dates_in_both_orders_are_refused() {
    refused(dates(&["25/04/2026", "04/25/2026"]), "", &["line 3", "25/04/2026", "04/25/2026"]);
    refused(dates(&["04/25/2026"]), "date_order = 'dmy'", &["line 2", "import.date_order"]);
}

#[test]
fn packed_attributes_keep_commas_and_quoted_marks_in_their_values() {
    let file = "id\tmore\na\tcolor=Red, dark|\"A|B,c=\"\"d\"\"\",fit=slim|tall,title=Other\n";
    assert_eq!(
        read(file, "attributes.packed = ['more']"),
        json!([{"id": "a", "facets": {"color": ["Red, dark", "A|B,c=\"d\""]}, "fields": {"fit": "slim, tall"}}])
    );
}

#[test]
fn a_variant_needs_a_parent_that_is_an_item() {
    let import = "variants.parent = 'of'";
    assert_eq!(
        read("id,of,color\n,a,Red\na,,Blue\n", import),
        json!([{"id": "a", "facets": {"color": ["Blue", "Red"]}}])
    );
    refused("id,of\na,b\nb,a\n", import, &["line 2", "the parent `b`"]);
}
