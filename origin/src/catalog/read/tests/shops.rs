//! Each platform's export, with what is peculiar to it.

use super::*;

pub const SHOPIFY: &str = "\
Handle,Title,Body (HTML),Vendor,Product Category,Published,Status,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Image Src,Image Position,Variant Image
vase,Vase,<p>Tall</p>,Kiln,Home > Decor,true,active,Colour,Sand,'01,shopify,3,deny,30.00,40.00,/b.jpg,2,/sand.jpg
tray,Tray,,Kiln,,true,active,Title,Default Title,T,,0,deny,12.00,0.00,/t.jpg,1,
vase,,,,,,,,Moss,'02,shopify,0,deny,32.00,,/a.jpg,1,
vase,,,,,,,,Ink,'03,shopify,-1,continue,32.00,,,,
tray,,,,,,,,,,,,,,,/u.jpg,2,
lamp,Lamp,,Kiln,,true,draft,Title,Default Title,,,,,50,,,,
rug,Rug,,Kiln,,false,active,Title,Default Title,,,,,50,,,,
";

pub const WOOCOMMERCE: &str = r#"ID,Type,SKU,Name,Published,Visibility in catalog,Description,Date sale price ends,In stock?,Sale price,Regular price,Categories,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible,Attribute 1 global,Attribute 2 name,Attribute 2 value(s),Attribute 2 visible,Attribute 2 global
1,simple,,Ink &amp; quill,1,visible,Black.\n\n[vc_row]Dry.[/vc_row],2001-01-31 23:59:59,backorder,"4,50","9,50","Desk > Pens\, ink",,Size,"'-1, +1",1,1
2,variable,coat,Coat,1,catalog,,,1,,,Wear,,Color,"Red, Tan",1,1,Size,"S, M",1,1
3,variation,coat-r,Coat - Red,1,visible,,2999-01-01,1,60,80,,coat,Color,Red,,1,Size,,,1
4,variation,,Coat - Tan,1,visible,,,0,,85,,id:2,Color,Tan,,1,Size,M,,1
5,variation,,Coat - Tan,0,visible,,,1,,10,,coat,Color,Tan,,1,Size,S,,1
6,variation,,Of a deleted product,1,visible,,,1,,10,,,Color,Blue,,1
7,simple,,Sample,1,hidden,,,1,,10,Wear,
8,simple,,Draft,-1,visible,,,1,,10,Wear,
"#;

pub const MAGENTO: &str = r#"sku;store_view_code;categories;name;product_online;visibility;price;special_price;base_image;url_key;is_in_stock;additional_attributes;configurable_variations;bundle_values
pan-s;;;Pan S;1;Not Visible Individually;20;15;/s.jpg;;1;size=S,color=Black;;
pan-l;;;Pan L;1;Not Visible Individually;30;;;;0;size=L,color=Black;;
pan-x;;;Pan X;2;Not Visible Individually;5;;;;1;size=XL;;
pan;de;;Pfanne;;;;;;;;;;
pan;;Root/Cook, bake/Iron\/steel,Root/New,Root;Pan;1;Catalog, Search;;;/p.jpg;pan;1;has_options=1,cost=3;sku=pan-s,size=S|sku=pan-l,size=L|sku=pan-x,size=XL;
lid;;Root/New;Lid;1;Not Visible Individually;4;;;;1;;;
set;;Root;Set;1;Catalog;;50;;;1;;;name=A,required=1,sku=pan-l|name=A,required=1,sku=pan-s|name=B,required=1,sku=lid,default_qty=2
"#;

pub const FEED: &str = r#"<?xml version="1.0"?>
<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>b1</g:id><g:item_group_id>boot</g:item_group_id><title>Hill boot - 40</title><link>https://shop.example/b?s=40&amp;c=1</link>
  <g:shipping><g:price>4.00 EUR</g:price></g:shipping><g:price>90.00 EUR</g:price><g:sale_price>70.00 EUR</g:sale_price>
  <g:size>40</g:size><g:color>Brown/Black</g:color><g:availability>in_stock</g:availability>
  <g:product_type>Shoes &gt; Boots</g:product_type><g:cost_of_goods_sold>20 EUR</g:cost_of_goods_sold>
  <description><![CDATA[Warm & dry]]></description></item>
<item><g:id>b2</g:id><g:item_group_id>boot</g:item_group_id><title>Hill boot - 41</title><g:price>90.00 EUR</g:price>
  <g:sale_price>1.00 EUR</g:sale_price><g:sale_price_effective_date>2001-01-01T00:00+0100/2001-02-01T00:00+0100</g:sale_price_effective_date>
  <g:size>41</g:size><g:color>Brown/Black</g:color><g:availability>preorder</g:availability></item>
</channel></rss>"#;

/// The settings for a platform, with the facets that these exports fill.
pub fn shop(name: &str) -> String {
    let facets = "[[facet]]\nname = 'category'\nkind = 'tree'\n[[facet]]\nname = 'price'\nkind = 'range'\n\
                  [[facet]]\nname = 'size'\n[[facet]]\nname = 'availability'";
    format!("shop = '{name}'\n{facets}")
}

#[test]
fn shopifys_rows_add_variants_and_images_to_their_handle_under_old_and_new_names() {
    let variant = |id, color, price, stock| json!({"id": id, "facets": {"color": [color], "price": [price], "availability": [stock]}});
    let mut sand = variant("01", "Sand", "30", "In stock");
    (sand["former_price"], sand["image"]) = (json!("40"), json!("/sand.jpg"));
    let expected = json!([
        {"id": "vase", "title": "Vase", "description": "<p>Tall</p>", "description_format": "html",
         "facets": {"category": ["Home > Decor"]}, "fields": {"Brand": "Kiln"}, "image": "/a.jpg", "images": ["/b.jpg"],
         "variants": [sand, variant("02", "Moss", "32", "Out of stock"), variant("03", "Ink", "32", "Backorder")]},
        {"id": "tray", "title": "Tray", "facets": {"price": ["12"], "availability": ["In stock"], "category": []},
         "fields": {"SKU": "T", "Brand": "Kiln"}, "image": "/t.jpg", "images": ["/u.jpg"]},
    ]);
    let new_header = "URL handle,Title,Description,Vendor,Product category,Published on online store,Status,\
        Option1 name,Option1 value,SKU,Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,\
        Compare-at price,Product image URL,Image position,Variant image URL";
    for file in [SHOPIFY.to_owned(), format!("{new_header}\n{}", SHOPIFY.split_once('\n').unwrap().1)] {
        assert_eq!(read(file, &shop("shopify")), expected);
    }
}

#[test]
fn woocommerces_short_rows_escapes_sales_and_variations_are_read_as_its_shop_shows_them() {
    let expected = json!([
        {"id": "1", "title": "Ink & quill", "description": "<p>Black.</p>\n<p>Dry.</p>", "description_format": "html",
         "facets": {"category": ["Desk > Pens, ink"], "size": ["-1", "+1"], "price": ["9.5"], "availability": ["Backorder"]}},
        {"id": "2", "title": "Coat", "facets": {"category": ["Wear"]}, "fields": {"SKU": "coat"}, "variants": [
            {"id": "coat-r", "former_price": "80",
             "facets": {"color": ["Red"], "size": ["S", "M"], "price": ["60"], "availability": ["In stock"]}},
            {"id": "4", "facets": {"color": ["Tan"], "size": ["M"], "price": ["85"], "availability": ["Out of stock"]}},
        ]},
    ]);
    assert_eq!(read(WOOCOMMERCE, &shop("woocommerce")), expected);
    refused(format!("{WOOCOMMERCE}9,simple,,Cut off,1"), &shop("woocommerce"), &["line 10", "5 cells"]);
}

#[test]
fn woocommerces_header_is_read_by_its_names_or_in_any_language_by_its_order() {
    let expected =
        json!([{"id": "1", "title": "Bol", "facets": {"category": ["Table"], "color": ["Bleu"], "price": ["7.5"]}}]);
    let french = "ID;Type;Nom;Publié;Tarif régulier;Catégories;Nom de l’attribut 1;Valeur(s) de l’attribut 1\n\
                  1;simple;Bol;1;7,50;Table;Color;Bleu\n2;simple;Brouillon;-1;1;;;\n";
    assert_eq!(read(french, &shop("woocommerce")), expected);

    let name =
        |(index, letter): (usize, char)| format!("{letter}{}", if (18..22).contains(&index) { " (x)" } else { "" });
    let header = Vec::from_iter(('ぁ'..).take(38).enumerate().map(name)).join(";") + ";あ 1;い 1;う 1;え 1";
    let mut cells = [""; 42];
    for (index, cell) in
        [(0, "1"), (1, "simple"), (3, "Bol"), (4, "1"), (25, "7.5"), (26, "Table"), (38, "Color"), (39, "Bleu")]
    {
        cells[index] = cell;
    }
    assert_eq!(read(format!("{header}\n{}", cells.join(";")), &shop("woocommerce")), expected);
}

#[test]
fn magentos_children_are_variants_and_its_categories_lose_their_root() {
    let facets =
        |size, price, stock| json!({"size": [size], "color": ["Black"], "price": [price], "availability": [stock]});
    let items = read(MAGENTO, &format!("shop_url = 'https://shop.example/'\n{}", shop("magento")));
    let media = "https://shop.example/media/catalog/product";
    let pan = json!({
        "id": "pan", "title": "Pan", "facets": {"category": ["Cook, bake > Iron/steel", "New"]},
        "image": format!("{media}/p.jpg"), "link": "https://shop.example/pan.html", "variants": [
            {"id": "pan-s", "facets": facets("S", "15", "In stock"), "former_price": "20", "image": format!("{media}/s.jpg")},
            {"id": "pan-l", "facets": facets("L", "30", "Out of stock")},
        ],
    });
    assert_eq!((items.as_array().unwrap().len(), &items[0]), (2, &pan));
    // The small pan at 15 and two lids at 4, for half the price.
    assert_eq!((&items[1]["facets"]["price"], &items[1]["former_price"]), (&json!(["11.5"]), &json!("23")));
}

#[test]
fn a_merchant_feed_is_the_same_in_rss_atom_and_tsv() {
    let link = "https://shop.example/b?s=40&c=1";
    let expected = json!([{
        "id": "boot", "title": "Hill boot", "description": "Warm & dry", "link": link,
        "facets": {"color": ["Brown", "Black"], "category": ["Shoes > Boots"]}, "variants": [
            {"id": "b1", "facets": {"size": ["40"], "price": ["70"], "availability": ["In stock"]}, "former_price": "90", "link": link},
            {"id": "b2", "facets": {"size": ["41"], "price": ["90"], "availability": ["Preorder"]}},
        ],
    }]);
    let atom =
        FEED.replace("<channel>", "").replace("</channel>", "").replace("rss", "feed").replace("item>", "entry>");
    let atom = atom.replace("<link>", "<link href=\"").replace("</link>", "\"/>").replace("description>", "summary>");
    let tsv = format!(
        "id;item group id;title;description;link;price;sale price;size;color;availability;product type\n\
         b1;boot;Hill boot - 40;Warm & dry;{link};90,00 EUR;70,00 EUR;40;Brown/Black;in stock;Shoes > Boots\n\
         b2;boot;Hill boot - 41;;;90,00 EUR;;41;Brown/Black;preorder;\n"
    );
    for file in [FEED.to_owned(), atom, tsv.replace(';', "\t")] {
        assert_eq!(read(file, &shop("merchant")), expected);
    }
}

#[test]
fn a_feed_is_read_in_its_declared_encoding_and_refused_if_cut_off_or_in_two_currencies() {
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?><rss><item><id>1</id><title>Caf\xe9</title><price>1</price></item></rss>";
    assert_eq!(read(latin, &shop("merchant"))[0]["title"], "Café");
    refused(FEED.replace("</channel></rss>", ""), &shop("merchant"), &["ends before its feed"]);
    refused(FEED.replace("1.00 EUR", "1.00 USD"), &shop("merchant"), &["line 8", "another unit"]);
    refused(FEED, "", &["import.shop"]);
}
