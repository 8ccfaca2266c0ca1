//! Rows from CSV and TSV. `csv_core` accepts any input, so what it would silently misread is checked here.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::faults::until_error;
use super::input::{Input, LineCounter};
use super::row::{Landmarks, OPENING_ROWS, Row, Rows, find_header};
use crate::catalog::model::MAX_RECORD_BYTES;
use crate::config::Import;

const DELIMITERS: [u8; 4] = *b",;\t|";
const NOT_UTF_8: &str =
    "the text is not UTF-8; save it as UTF-8, or name its encoding in `import.encoding`, such as \"windows-1252\"";

pub fn rows(input: &Input, import: &Import, landmarks: &Landmarks) -> Result<Rows> {
    let open = |input: &Input, delimiter| -> Result<Rows> {
        let mut reader = DelimitedReader::new(input.text(import.encoding)?, delimiter);
        let input = input.clone();
        Ok(Box::new(until_error(std::iter::from_fn(move || {
            let row = reader.next_row();
            let number = reader.start.checked_sub(reader.inner_lines);
            row.map_err(|error| input.place(reader.start).blame(number, None, error)).transpose()
        }))))
    };
    if let Some(delimiter) = import.delimiter {
        return open(input, delimiter as u8);
    }
    let mut fits = Vec::new();
    for delimiter in DELIMITERS {
        let opening: Vec<_> = open(&input.quiet(), delimiter)?.take(OPENING_ROWS).map_while(Result::ok).collect();
        fits.push((Reverse(fit(&opening, landmarks)), delimiter));
    }
    open(input, fits.into_iter().min_by_key(|(fit, _)| *fit).map_or(b',', |(_, delimiter)| delimiter))
}

/// The right delimiter shows the landmark, and gives most rows as many cells as the header.
fn fit(rows: &[Row], landmarks: &Landmarks) -> Option<(bool, usize, usize)> {
    let header = &rows[find_header(rows, landmarks)?];
    let agreeing = rows.iter().filter(|row| row.len() > 1 && row.len() == header.len()).count();
    Some((header.has_landmark(landmarks), agreeing, header.len()))
}

struct DelimitedReader {
    text: LineCounter,
    parser: csv_core::Reader,
    delimiter: u8,
    /// The line on which the current row starts, and its length so far.
    start: u64,
    length: usize,
    /// The line breaks within the cells of earlier rows.
    inner_lines: u64,
    /// The current cell, and the same as the file has it.
    cell: Vec<u8>,
    raw: Vec<u8>,
    scratch: Box<[u8]>,
}

impl DelimitedReader {
    fn new(text: LineCounter, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        let scratch = vec![0; 4096].into();
        Self {
            text,
            parser,
            delimiter,
            start: 1,
            length: 0,
            inner_lines: 0,
            cell: Vec::new(),
            raw: Vec::new(),
            scratch,
        }
    }

    fn next_row(&mut self) -> Result<Option<Row>> {
        while self.text.skip(|byte| matches!(byte, b' ' | b'\r' | b'\n'))?.is_some() {
            let (line, text, ends) = (self.text.line, String::with_capacity(self.length), Vec::with_capacity(16));
            let mut row = Row { line, number: line - self.inner_lines, text, ends, numeric: Vec::new() };
            (self.start, self.length) = (row.line, 0);
            loop {
                let is_last = self.next_cell()?;
                let cell = str::from_utf8(&self.cell).ok().context(NOT_UTF_8)?;
                if cell.contains('\r') {
                    row.push(&cell.replace("\r\n", "\n").replace('\r', "\n"));
                } else {
                    row.push(cell);
                }
                if is_last {
                    break;
                }
            }
            ensure!(
                row.line > 1 || !row.text.trim_end_matches('\0').contains('\0'),
                "this is not text; save it as CSV in UTF-8, or name its encoding in `import.encoding`, such as \"utf-16le\""
            );
            self.inner_lines += memchr::memchr_iter(b'\n', row.text.as_bytes()).count() as u64;
            if row.width() > 0 {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// Says whether the cell ends its row.
    fn next_cell(&mut self) -> Result<bool> {
        self.cell.clear();
        self.raw.clear();
        let quoted = self.text.skip(|byte| byte == b' ')? == Some(b'"');
        let is_last = loop {
            let input = self.text.peek()?;
            let (result, read, written) = self.parser.read_field(input, &mut self.scratch);
            self.cell.extend_from_slice(&self.scratch[..written]);
            if quoted {
                self.raw.extend_from_slice(&input[..read]);
            }
            self.text.advance(read);
            self.length += read;
            ensure!(
                self.length <= MAX_RECORD_BYTES,
                "the row is over {MAX_RECORD_BYTES} bytes; shorten it, or close the quote that it leaves open"
            );
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => break true,
            }
        };
        if quoted {
            self.check_quotes(is_last)?;
        }
        Ok(is_last)
    }

    fn check_quotes(&mut self, is_last: bool) -> Result<()> {
        let raw = self.raw[..self.raw.len() - usize::from(!is_last)].trim_ascii_end();
        let is_quote = |byte: &u8| *byte == b'"';
        if let [b'"', inner @ .., b'"'] = raw
            && inner.split(is_quote).skip(1).step_by(2).all(<[u8]>::is_empty)
            && inner.iter().filter(|byte| is_quote(byte)).count() % 2 == 0
        {
            return Ok(());
        }
        // A text that only starts with a quotation, such as `"Heroes" and other songs`, stands as it is.
        if !raw[1..].contains(&b'"') || raw.iter().any(|byte| [self.delimiter, b'\r', b'\n'].contains(byte)) {
            bail!("a quote is not closed; end the cell with \", and write each quote inside it as \"\"");
        }
        raw.clone_into(&mut self.cell);
        Ok(())
    }
}
