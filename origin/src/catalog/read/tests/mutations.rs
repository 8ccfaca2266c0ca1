//! Damaged files may be refused, but nothing may panic.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::workbooks::{sheet, workbook};
use super::*;

const TABLE: &str = "id,title.de,color,published,views,of,more,kids,a 1 n,a 1 v\n\
    a,\"é, \"\"x\"\"\",R>S|T\\|U,1/2/26 4:30 pm +01:00,\"1,200\",,\"color=\"\"R\"\"|S,k=v\",id=c|id=d,color,V\n\
    b,中,,31 Jan 2026,1e3,id:a,,,,\nc,,,13.01.2026,,,,,,\n";
const OBJECTS: &str = r#"[{"id": "a", "title": {"de": "é\"}"}, "facets": {"color": ["R"]}, "published": "2026-01-31"},
    {"facet": "color", "value": 1, "label": {"de": "x"}}, {"id": 2, "color": ["R"], "more": "k=v", "published": "1/13/26"}]"#;
const SHOP: &str = "levels.color = '>'\nattributes = { names = 'a * n', values = 'a * v', packed = ['more'] }\n\
    variants = { parent = 'of', children = 'kids' }";
const PIECES: [&str; 18] =
    ["\"", ",", "\n", "\r", "|", "\\", "=", ":", ".", "-", "{", "}", "[", "é", "中", "\0", "99999999999", "\u{feff}"];

fn mutated(seed: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=bytes.len());
        let end = (start + random.random_range(0..4)).min(bytes.len());
        let replacement = match random.random_range(0..8) {
            0 => vec![random.random()],
            1 => Vec::new(),
            2 => seed[random.random_range(0..seed.len())..].iter().copied().take(20).collect(),
            _ => PIECES.choose(random).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

/// Tables, JSON and workbooks, each with a few changed bytes.
pub fn damaged_files() -> impl Iterator<Item = Vec<u8>> {
    let (mut random, cells) = (StdRng::seed_from_u64(7), sheet("id,published,price\n7@2,46085.5@1,1.5@3"));
    let seeds =
        [TABLE.into(), OBJECTS.into(), utf_16(&format!("\u{feff}{TABLE}")), gzipped(TABLE), workbook(&[&cells])];
    (0..1800).map(move |round| match seeds.get(round % 6) {
        Some(seed) => mutated(seed, &mut random),
        None => workbook(&[mutated(cells.as_bytes(), &mut random)]),
    })
}

#[test]
fn no_damaged_export_panics_a_shops_reader() {
    use super::shops::{FEED, MAGENTO, SHOPIFY, WOOCOMMERCE, shop};
    let mut random = StdRng::seed_from_u64(9);
    for (name, file) in [("shopify", SHOPIFY), ("woocommerce", WOOCOMMERCE), ("magento", MAGENTO), ("merchant", FEED)] {
        let config = config(&shop(name));
        let accepted = (0..300).filter(|_| try_read(&mutated(file.as_bytes(), &mut random), &config).is_ok()).count();
        assert!((10..290).contains(&accepted), "the mutations of {name} are lopsided: {accepted} accepted");
    }
}

#[test]
fn no_damaged_file_panics_a_reader() {
    let (mut random, configs) = (StdRng::seed_from_u64(8), [config(""), config(SHOP)]);
    let outcomes = damaged_files().map(|bytes| try_read(&bytes, configs.choose(&mut random).unwrap()).is_ok());
    let (accepted, refused): (Vec<_>, Vec<_>) = outcomes.partition(|&is_accepted| is_accepted);
    let (accepted, refused) = (accepted.len(), refused.len());
    assert!(accepted > 100 && refused > 100, "the mutations are lopsided: {accepted} accepted, {refused} refused");
}
