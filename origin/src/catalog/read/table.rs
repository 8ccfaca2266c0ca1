//! A header, and the rows that line up under it.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::cell::{is_figure, name_key};
use super::input::{Input, Layout};
use super::row::{Landmarks, OPENING_ROWS, Row, Rows, find_header};
use super::unit::is_unit;
use super::{delimited, workbook};
use crate::config::Import;

const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "итого",
    "合計",
    "合计",
];

pub struct Table {
    pub header_line: u64,
    /// Distinct: a column with no name is `column 3`, and a second `Notes` in column 5 is `Notes (5)`.
    pub names: Vec<String>,
    /// As the header has them.
    pub written_names: Vec<String>,
    /// A row may end after this many cells. WooCommerce writes its header last, when it knows every column.
    pub fewest_cells: usize,
    shape: Shape,
    unchecked: Rows,
    input: Input,
}

impl Table {
    /// `None` if the file has no text.
    pub fn open(input: &Input, layout: Layout, import: &Import, landmarks: &Landmarks) -> Result<Option<Self>> {
        let mut rows = match layout {
            Layout::Delimited => delimited::rows(input, import, landmarks)?,
            Layout::Workbook => workbook::rows(input, import.sheet.as_deref(), landmarks)?,
        };
        let mut opening = rows.by_ref().take(OPENING_ROWS).collect::<Result<Vec<_>>>()?;
        let Some(index) = find_header(&opening, landmarks) else { return Ok(None) };
        let mut below = opening.split_off(index + 1);
        if below.split_first().is_some_and(|(first, others)| is_units(first, others)) {
            below.remove(0);
        }
        let header = opening.swap_remove(index);
        let written_names: Vec<_> = header.cells().take(header.width()).map(str::to_owned).collect();
        let (header_line, names) = (header.line, distinct(&written_names));

        let (fewest_cells, shape) = (names.len(), Shape { columns: names.len(), layout, model: None, header });
        let unchecked = Box::new(below.into_iter().map(Ok).chain(rows));
        Ok(Some(Self { header_line, names, written_names, fewest_cells, shape, unchecked, input: input.clone() }))
    }

    pub fn rows(self) -> Rows {
        let Self { mut shape, unchecked, input, fewest_cells, .. } = self;
        Box::new(unchecked.filter_map(move |row| {
            let checked = |row: Row| match shape.admit(&row, fewest_cells) {
                Ok(is_data) => Ok(is_data.then_some(row)),
                Err(error) => {
                    let stray = (row.width() > shape.columns).then(|| row.width() - 1);
                    Err(input.place(row.line).blame(Some(row.number), stray, error))
                }
            };
            row.and_then(checked).transpose()
        }))
    }
}

fn distinct(names: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(name, number): (&String, usize)| {
        let name = if name.is_empty() { format!("column {number}") } else { name.clone() };
        if taken.insert(name_key(&name)) { name } else { format!("{name} ({number})") }
    };
    names.iter().zip(1..).map(name).collect()
}

struct Shape {
    header: Row,
    columns: usize,
    layout: Layout,
    /// The line and the length of the first row. It may differ from the header by empty cells at the end.
    model: Option<(u64, usize)>,
}

impl Shape {
    /// False for the header again, as in files that were joined.
    fn admit(&mut self, row: &Row, fewest_cells: usize) -> Result<bool> {
        const REMEDY: &str = "give every column a cell, and put a cell that holds the delimiter in quotes";
        if row.cells().eq(self.header.cells()) {
            return Ok(false);
        }
        ensure!(!is_totals(row), "this is a totals row, not an item; delete it");
        let (cells, columns) = (row.len(), self.columns);
        if self.layout == Layout::Workbook {
            ensure!(row.width() <= columns, "column {} has text but no name; name it in the header", row.width());
        } else if cells < fewest_cells || row.width() > columns {
            bail!("the row has {cells} cells, but the header (line {}) names {columns}; {REMEDY}", self.header.line);
        } else if fewest_cells == columns {
            let (line, expected) = *self.model.get_or_insert((row.line, cells));
            ensure!(cells == expected, "the row has {cells} cells, but line {line} has {expected}; {REMEDY}");
        }
        Ok(true)
    }
}

/// A row such as `, , kg, EUR` under the header. It has a unit where the rows below have figures, and no figure itself.
fn is_units(row: &Row, below: &[Row]) -> bool {
    const FILLERS: [&str; 8] = ["", "unit", "units", "einheit", "unité", "text", "number", "date"];
    let bare = |index: usize| row.cell(index).trim_matches(['(', ')', '[', ']', ':', ' ']);
    let has_figures = |index: usize| {
        let cells = || below.iter().map(|row| row.cell(index)).filter(|cell| !cell.is_empty());
        cells().filter(|cell| is_figure(cell)).count() * 2 > cells().count()
    };
    let is_filler = |index: &usize| FILLERS.contains(&&*name_key(bare(*index).trim_matches(['–', '—'])));
    let (units, others): (Vec<_>, Vec<_>) =
        (0..row.len()).filter(|index| !is_filler(index)).partition(|&index| is_unit(bare(index)));
    let measured = units.iter().filter(|&&index| has_figures(index)).count();
    let is_dashes = row.cells().all(|cell| cell.chars().all(|c| "-–—".contains(c)));
    // Words beside the units are names for more of them, such as `years`, if figures stand below.
    let strays = others.iter().filter(|&&index| !has_figures(index)).count();
    is_dashes || (measured > strays && !row.cells().any(is_figure))
}

/// One word such as `Total`, and then only figures.
fn is_totals(row: &Row) -> bool {
    let mut filled = row.cells().filter(|cell| !cell.is_empty()).peekable();
    let word = filled.next().unwrap_or_default();
    filled.peek().is_some() && filled.all(is_figure) && TOTALS.contains(&&*name_key(word.trim_end_matches(':')))
}
