//! A Merchant feed in RSS or Atom, as the rows that it would have in TSV.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;
use indexmap::{IndexMap, IndexSet};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::header::Header;
use super::keys::Key;
use super::markup::without_entities;
use super::sheet::Sheet;
use crate::catalog::read::input::{Input, KNOWN_FORMATS};
use crate::catalog::read::row::Row;
use crate::config::{Import, Shop};

/// Stands between the values of an element that is repeated. XML cannot hold it.
pub const REPEAT_MARK: &str = "\u{1f}";
const MOST_NAMES: usize = 1000;

/// An item's texts by element. Those with a prefix, such as `g:title`, win over RSS's own.
#[derive(Default)]
struct Item {
    line: u64,
    texts: IndexMap<String, (bool, String)>,
}

impl Item {
    fn add(&mut self, element: &str, text: &str) {
        let (is_prefixed, name) = element.split_once(':').map_or((false, element), |(_, name)| (true, name));
        match self.texts.get_mut(name) {
            _ if text.is_empty() => {}
            Some((was_prefixed, known)) if *was_prefixed == is_prefixed => known.extend([REPEAT_MARK, text]),
            Some((true, _)) => {}
            _ => drop(self.texts.insert(name.to_owned(), (is_prefixed, text.to_owned()))),
        }
    }
}

pub fn sheet(input: &Input, import: &Import, currency: Option<String>) -> Result<Sheet> {
    let items = items(input, &text(input, import)?)?;
    let names: IndexSet<_> = items.iter().flat_map(|item| item.texts.keys().cloned()).collect();
    ensure!(names.len() <= MOST_NAMES, "{} has over {MOST_NAMES} kinds of element; remove some", input.name);
    let row = |item: &Item| {
        let mut row = Row { line: item.line, number: item.line, ..Row::default() };
        names.iter().for_each(|name| row.push(item.texts.get(name).map_or("", |(_, text)| text)));
        row
    };
    let rows = Vec::from_iter(items.iter().map(row));
    let header = Header::new(Shop::Merchant, &Vec::from_iter(names));
    ensure!(
        rows.is_empty() || (header.has(Key::Id) && header.has(Key::Price)),
        "{} is a feed, but not of products with `g:id` and `g:price`; {KNOWN_FORMATS}",
        input.name
    );
    Ok(Sheet::new(input, header, rows, import, currency))
}

/// In the encoding that the file declares.
fn text(input: &Input, import: &Import) -> Result<String> {
    let mut start = Vec::new();
    input.quiet().text(None)?.into_reader().take(200).read_to_end(&mut start)?;
    let declared = match Reader::from_str(&String::from_utf8_lossy(&start)).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(|label| Encoding::for_label(label.ok()?.as_bytes()))
        }
        _ => None,
    };
    // A declaration that could be read is in no UTF-16, unless a byte order mark has said so already.
    let declared = declared.map(Encoding::output_encoding).filter(|&encoding| encoding != encoding_rs::UTF_8);
    let mut text = String::new();
    input.text(import.encoding.or(declared))?.into_reader().read_to_string(&mut text).with_context(|| {
        format!("{} is damaged, or not in UTF-8; name its encoding in `import.encoding`", input.name)
    })?;
    Ok(text)
}

fn items(input: &Input, xml: &str) -> Result<Vec<Item>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut items, mut item, mut detail) = (Vec::new(), None::<(usize, Item)>, Item::default());
    let (mut open, mut text) = (Vec::<String>::new(), String::new());
    let (mut line, mut counted, mut has_root) = (1, 0, false);
    loop {
        let position = (reader.buffer_position() as usize).min(xml.len());
        line += memchr::memchr_iter(b'\n', &xml.as_bytes()[counted..position]).count() as u64;
        counted = position;
        match reader
            .read_event()
            .with_context(|| format!("{}: this is not valid XML; correct it", input.place(line)))?
        {
            Event::Start(element) => {
                let name = element.name().0;
                let local = name.rsplit(':').next().unwrap_or(name);
                has_root = has_root || ["rss", "feed", "RDF"].contains(&local);
                ensure!(has_root, "{} is HTML, or XML that is no RSS or Atom feed; {KNOWN_FORMATS}", input.name);
                if item.is_none() && ["item", "entry"].contains(&local) {
                    item = Some((open.len(), Item { line, ..Item::default() }));
                }
                // Markup that a description holds unescaped parts its words.
                match item
                    .as_ref()
                    .is_some_and(|(depth, _)| open.len() > depth + 1 && open[depth + 1].ends_with("description"))
                {
                    true => text.push(' '),
                    false => text = atom_link(&element).unwrap_or_default(),
                }
                open.push(name.to_owned());
            }
            Event::Text(piece) => text.push_str(&piece.xml10_content()),
            Event::CData(piece) => text.push_str(&piece.xml10_content()),
            Event::GeneralRef(name) => text.push_str(&without_entities(&format!("&{};", name.xml10_content()))),
            Event::End(_) => {
                let name = open.pop().unwrap_or_default();
                let Some((depth, current)) = &mut item else { continue };
                match open.len() - *depth {
                    0 => items.extend(item.take().map(|(_, item)| item)),
                    1 if name.ends_with("product_detail") => {
                        let of = |part: &str| detail.texts.get(part).map_or("", |(_, text)| text.as_str());
                        current.add(&format!("detail:{}", of("attribute_name")), of("attribute_value"));
                        detail.texts.clear();
                    }
                    1 => current.add(&name, text.trim()),
                    _ if open[*depth + 1].ends_with("description") => continue,
                    // The parts of others, such as the price of shipping, say nothing of the product.
                    _ if open[*depth + 1].ends_with("product_detail") => detail.add(&name, text.trim()),
                    _ => {}
                }
                text.clear();
            }
            Event::Eof if !has_root => bail!("{} is no RSS or Atom feed; {KNOWN_FORMATS}", input.name),
            Event::Eof if open.is_empty() => return Ok(items),
            Event::Eof => bail!("{}: the file ends before its feed does; save or download it again", input.place(line)),
            _ => {}
        }
    }
}

/// Atom has the address in `<link href="…"/>`.
fn atom_link(element: &BytesStart) -> Option<String> {
    let attribute = |name: &str| Some(without_entities(&element.try_get_attribute(name).ok()??.value));
    let is_page = element.name().0 == "link" && attribute("rel").is_none_or(|relation| relation == "alternate");
    is_page.then(|| attribute("href"))?
}
