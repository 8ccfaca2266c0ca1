//! A table's rows, and which of them is the header.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;

use super::cell::{is_figure, name_key, trim};
use super::number::exact;

/// How many rows are searched for the header.
pub const OPENING_ROWS: usize = 50;

/// Rows that have some text.
pub type Rows = Box<dyn Iterator<Item = Result<Row>>>;

/// Keys of column names, any of which marks a row as the header.
pub type Landmarks = Arc<[String]>;

#[derive(Debug, Clone, Default)]
pub struct Row {
    pub line: u64,
    /// As a spreadsheet counts, where a cell with line breaks is still one row.
    pub number: u64,
    /// The cells, end to end.
    pub text: String,
    pub ends: Vec<usize>,
    /// The cells that a workbook stores as numbers, each with the currency that its format shows.
    pub numeric: Vec<(usize, Option<&'static str>)>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Trimmed, and empty past the row's end.
    pub fn cell(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        trim(&self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    /// The cell as a text that keeps what a workbook knows of it: `1.289` is no 1289 there.
    pub fn number_cell(&self, index: usize) -> Cow<'_, str> {
        match self.numeric.iter().any(|(numeric, _)| *numeric == index) {
            true => exact(self.cell(index)).into(),
            false => self.cell(index).into(),
        }
    }

    pub fn currency(&self, index: usize) -> Option<&'static str> {
        self.numeric.iter().find(|(numeric, _)| *numeric == index)?.1
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// The number of cells up to the last that has text.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn has_landmark(&self, landmarks: &Landmarks) -> bool {
        self.cells().any(|cell| landmarks.contains(&name_key(cell)))
    }
}

/// The header's index among a table's first rows. Titles and notes above it are narrower than the table.
pub fn find_header(rows: &[Row], landmarks: &Landmarks) -> Option<usize> {
    let median = |measure: fn(&Row) -> usize| {
        let mut all: Vec<_> = rows.iter().map(measure).collect();
        all.sort_unstable();
        all.get(all.len() / 2).copied()
    };
    let (width, filled) = (median(Row::width)?, median(Row::filled)?);
    // A column of row numbers often has no name.
    let is_wide = |row: &Row| row.width() >= width && row.filled() + usize::from(row.cell(0).is_empty()) >= filled;
    let is_worded = |row: &Row| !row.cells().any(is_figure);
    // A cell may hold a landmark by chance, as `ID` for Idaho. Such a row has a header above it.
    let is_data = |index: usize| {
        let above: Vec<_> = rows[..index].iter().filter(|row| row.width() > 2 && is_wide(row)).collect();
        above.len() > 1 || (above.iter().any(|row| is_worded(row)) && !is_worded(&rows[index]))
    };
    let rank = |index: &usize| (rows[*index].has_landmark(landmarks) && !is_data(*index), is_wide(&rows[*index]));
    (0..rows.len()).rev().max_by_key(rank)
}
