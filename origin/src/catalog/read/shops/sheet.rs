//! The rows of an export, read by what their columns hold.

use std::cell::RefCell;

use anyhow::{Error, Result};
use facetgate_shared::number::Number;
use indexmap::IndexMap;

use super::header::Header;
use super::keys::Key;
use super::markup::unescaped;
use crate::catalog::read::cell::check_computed;
use crate::catalog::read::date::{Calendar, DateReadings};
use crate::catalog::read::faults::collect_all;
use crate::catalog::read::input::Input;
use crate::catalog::read::number::{Author, Notation, NumberReadings, not_a_number};
use crate::catalog::read::row::Row;
use crate::catalog::read::table::Table;
use crate::config::{DateOrder, Import, Shop};
use crate::decode::Invalid;

pub struct Sheet {
    pub input: Input,
    pub header: Header,
    pub rows: Vec<Row>,
    /// False for XML, which has lines but no cells.
    pub is_table: bool,
    pub notation: RefCell<Notation>,
    pub calendar: RefCell<Calendar>,
    pub import: Import,
}

impl Sheet {
    pub fn of_table(
        input: &Input,
        mut table: Table,
        shop: Shop,
        import: &Import,
        currency: Option<String>,
    ) -> Result<Self> {
        let header = Header::new(shop, &table.written_names);
        table.fewest_cells = header.fewest_cells();
        let attributes = header.attributes.iter().flat_map(|&(name, values)| [name, values]);
        let keyed = (0..header.names.len()).filter(|&index| shop == Shop::Merchant || header.key_at(index).is_some());
        let used = Vec::from_iter(keyed.chain(attributes));
        let rows = collect_all(table.rows().map(|row| {
            let row = row?;
            for &index in &used {
                check_computed(row.cell(index)).map_err(|problem| {
                    input.place(row.line).blame(
                        Some(row.number),
                        Some(index),
                        Invalid::new(&header.names[index], problem),
                    )
                })?;
            }
            Ok(row)
        }))?;
        Ok(Self { is_table: true, ..Self::new(input, header, rows, import, currency) })
    }

    pub fn new(input: &Input, header: Header, rows: Vec<Row>, import: &Import, currency: Option<String>) -> Self {
        let mut notation = Notation::new(import.decimal_mark, currency);
        let mut calendar = Calendar::new(import.date_order);
        let cells = |keys: &[Key]| {
            let columns = Vec::from_iter(keys.iter().filter_map(|key| header.position(*key)));
            Vec::from_iter(rows.iter().flat_map(|row| columns.iter().map(|index| row.cell(*index))))
        };
        for number in
            cells(&[Key::Price, Key::SalePrice, Key::FormerPrice]).into_iter().filter_map(NumberReadings::parse)
        {
            notation.learn_mark(&number, Author::Program);
        }
        let dates = cells(&[Key::Created, Key::SaleFrom, Key::SaleUntil]);
        calendar.look_ahead(dates.iter().filter_map(|date| DateReadings::parse(date).ok()));
        // Magento writes dates for the exporting user's locale. These marks after a comma are those of the US.
        if dates.iter().any(|date| date.contains(", ") && (date.ends_with("AM") || date.ends_with("PM"))) {
            calendar.assume(DateOrder::Mdy);
        }
        let (notation, calendar) = (notation.into(), calendar.into());
        Self { input: input.clone(), header, rows, is_table: false, notation, calendar, import: import.clone() }
    }

    /// Empty if there is no such column.
    pub fn cell<'a>(&self, row: &'a Row, key: Key) -> &'a str {
        self.header.position(key).map_or("", |index| unescaped(row.cell(index)))
    }

    /// A cell with a code such as `1`, which a program that saved the file again may have made `1.0`.
    pub fn setting<'a>(&self, row: &'a Row, key: Key) -> &'a str {
        let cell = self.cell(row, key);
        cell.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|byte| byte == b'0')).map_or(cell, |(code, _)| code)
    }

    pub fn fault(&self, row: &Row, key: Key, problem: impl Into<String>) -> Error {
        let column = self.header.position(key);
        let name = column.map_or_else(|| format!("{key:?}").to_lowercase(), |index| self.header.names[index].clone());
        self.input.place(row.line).blame(self.is_table.then_some(row.number), column, Invalid::new(name, problem))
    }

    pub fn no_id(&self, row: &Row) -> Error {
        self.fault(row, Key::Id, "the id is empty; give the row one, or delete it if it holds totals or a note")
    }

    pub fn price(&self, row: &Row, key: Key) -> Result<Option<Number>> {
        let is_blank =
            |text: &str| text.is_empty() || self.import.blanks.iter().any(|blank| blank.eq_ignore_ascii_case(text));
        let Some(index) = self.header.position(key).filter(|&index| !is_blank(row.cell(index))) else {
            return Ok(None);
        };
        let text = row.number_cell(index);
        let number = NumberReadings::parse(unescaped(&text)).ok_or_else(|| not_a_number(&text));
        let read = number.and_then(|number| self.notation.borrow_mut().read(&number, Author::Program));
        read.map(Some).map_err(|problem| self.fault(row, key, problem))
    }

    /// The address of `path` in the shop, if `import.shop_url` is set.
    pub fn in_shop(&self, path: &str) -> Option<String> {
        self.import.shop_url.as_ref().map(|url| format!("{}{path}", url.trim_end_matches('/')))
    }

    /// The rows by what `name` gives each, in the order of the file.
    pub fn groups<K: std::hash::Hash + Eq>(&self, mut name: impl FnMut(&Row) -> K) -> IndexMap<K, Vec<&Row>> {
        let mut groups = IndexMap::<K, Vec<&Row>>::new();
        self.rows.iter().for_each(|row| groups.entry(name(row)).or_default().push(row));
        groups
    }
}
