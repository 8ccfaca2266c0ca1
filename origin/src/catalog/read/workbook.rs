//! Rows from xlsx, with the text that the sheet would have as CSV.

use std::cmp::Reverse;
use std::fmt::Write;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::cell::name_key;
use super::input::{Bytes, Input};
use super::row::{Landmarks, OPENING_ROWS, Row, Rows};
use super::unit::{currency, is_unit};
use crate::catalog::model::MAX_RECORD_BYTES;

/// A workbook may unpack to this much, and [`MAX_EXPANSION`] times its size more. Real ones stay under 30 times.
const FREE_BYTES: u64 = 16 << 20;
const MAX_EXPANSION: u64 = 100;
const MAX_COLUMNS: usize = 16_384;
const BATCH_BYTES: usize = 64 * 1024;
const DAMAGED: &str = "it is not a readable xlsx file; save it again as xlsx or CSV";

type Workbook = Xlsx<BufReader<Box<dyn Bytes>>>;

/// The library's cell reader borrows its workbook, so a thread owns both and sends the rows.
pub fn rows(input: &Input, sheet: Option<&str>, landmarks: &Landmarks) -> Result<Rows> {
    let (sender, batches) = sync_channel(4);
    let name = input.name.clone();
    let (input, sheet, landmarks) = (input.clone(), sheet.map(str::to_owned), landmarks.clone());
    let mut thread = Some(std::thread::Builder::new().spawn(move || send(&input, sheet, &landmarks, &sender))?);
    let failure = std::iter::from_fn(move || {
        let outcome = thread.take()?.join().unwrap_or_else(|_| Err(anyhow!(DAMAGED)));
        outcome.with_context(|| name.clone()).err().map(Err)
    });
    Ok(Box::new(batches.into_iter().flatten().map(Ok).chain(failure)))
}

fn send(input: &Input, sheet: Option<String>, landmarks: &Landmarks, sender: &SyncSender<Vec<Row>>) -> Result<()> {
    let mut bytes = BufReader::new(input.bytes()?);
    let size = bytes.seek(SeekFrom::End(0))?;
    check_expansion(&mut bytes, FREE_BYTES + size * MAX_EXPANSION)?;
    bytes.rewind()?;
    let mut workbook = Xlsx::new(bytes).context(DAMAGED)?;
    let sheet = match sheet {
        Some(wanted) => named_sheet(&workbook, &wanted)?,
        None => likeliest_sheet(&mut workbook, landmarks, &input.name)?,
    };
    input.sheet.get_or_init(|| sheet.clone());
    let (mut batch, mut batch_bytes, mut reported) = (Vec::new(), 0, 0);
    read_sheet(&mut workbook, &sheet, |row, last_line| {
        let done = (size * row.line / last_line.max(row.line)).max(reported);
        batch_bytes += row.text.len() + row.len();
        batch.push(row);
        batch_bytes < BATCH_BYTES || {
            input.note_progress(done - reported);
            (batch_bytes, reported) = (0, done);
            sender.send(std::mem::take(&mut batch)).is_ok()
        }
    })?;
    input.note_progress(size - reported);
    // The receiver is gone if it met an error of its own.
    sender.send(batch).ok();
    Ok(())
}

/// Unpacks every part to nowhere, because the sizes that an archive declares may be false.
fn check_expansion(bytes: impl Read + Seek, limit: u64) -> Result<()> {
    let mut archive = zip::ZipArchive::new(bytes).context(DAMAGED)?;
    let mut total = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(DAMAGED)?;
        total += io::copy(&mut part.take(limit - total + 1), &mut io::sink()).context(DAMAGED)?;
        ensure!(total <= limit, "it unpacks to over {MAX_EXPANSION} times its size; save the sheet as CSV");
    }
    Ok(())
}

fn named_sheet(workbook: &Workbook, wanted: &str) -> Result<String> {
    let names = workbook.sheet_names();
    let found = names.iter().find(|name| name_key(name) == name_key(wanted)).cloned();
    found.with_context(|| format!("there is no sheet `{wanted}`; set `import.sheet` to one of: {}", names.join(", ")))
}

/// The first visible sheet that has a landmark; failing that, the fullest.
fn likeliest_sheet(workbook: &mut Workbook, landmarks: &Landmarks, file: &str) -> Result<String> {
    let sheets = workbook.sheets_metadata().to_vec();
    let (mut marked, mut others) = (Vec::new(), Vec::new());
    for sheet in
        sheets.into_iter().filter(|sheet| (sheet.typ, sheet.visible) == (SheetType::WorkSheet, SheetVisible::Visible))
    {
        let (mut rows, mut cells, mut has_landmark) = (0, 0, false);
        read_sheet(workbook, &sheet.name, |row, _| {
            (rows, cells, has_landmark) = (rows + 1, cells + row.filled(), row.has_landmark(landmarks));
            rows < OPENING_ROWS && !has_landmark
        })?;
        if has_landmark { marked.push(sheet.name) } else { others.push((cells, sheet.name)) }
    }
    if let [first, second, ..] = &marked[..] {
        tracing::warn!("{file}: sheet `{first}` is read, and `{second}` is not; choose with `import.sheet`");
    }
    let fullest = others.into_iter().min_by_key(|(cells, _)| Reverse(*cells)).map(|(_, name)| name);
    marked.into_iter().next().or(fullest).context("it has no visible sheet; name one in `import.sheet`")
}

/// Gives `take` each row that has text, and the sheet's declared last line, for as long as it answers true.
fn read_sheet(workbook: &mut Workbook, sheet: &str, mut take: impl FnMut(Row, u64) -> bool) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet).context(DAMAGED)?;
    let last_line = u64::from(cells.dimensions().end.0) + 1;
    let codes = cells.styles().iter().map(|style| style.number_format.as_ref());
    let formats: Vec<_> =
        codes.map(|format| NumberFormat::of(format.map_or("", |format| &format.format_code))).collect();
    let mut row = Row::default();
    while let Some((cell, style)) = cells.next_cell_with_style_id().context(DAMAGED)? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if line != row.line {
            let (text, ends) = (String::with_capacity(row.text.len()), Vec::with_capacity(row.len()));
            let next = Row { line, number: line, text, ends, numeric: Vec::new() };
            let full = std::mem::replace(&mut row, next);
            if full.width() > 0 && !take(full, last_line) {
                return Ok(());
            }
        }
        ensure!((row.len()..MAX_COLUMNS).contains(&column), DAMAGED);
        row.ends.resize(column, row.text.len());
        let format = formats.get(style).copied().unwrap_or_default();
        write_cell(&mut row.text, cell.get_value(), format)?;
        if matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)) {
            row.numeric.push((column, format.currency));
        }
        row.ends.push(row.text.len());
        ensure!(
            row.text.len() <= MAX_RECORD_BYTES,
            "line {line}: the row is over {MAX_RECORD_BYTES} bytes; shorten it"
        );
    }
    if row.width() > 0 {
        take(row, last_line);
    }
    Ok(())
}

fn write_cell(out: &mut String, value: &DataRef, format: NumberFormat) -> std::fmt::Result {
    match value {
        DataRef::Empty => Ok(()),
        DataRef::SharedString(text) => out.write_str(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => out.write_str(text),
        DataRef::Int(number) => format.write(out, *number as f64),
        DataRef::Float(number) => format.write(out, *number),
        DataRef::Bool(flag) => out.write_str(if *flag { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(moment) => write_moment(out, moment),
        DataRef::Error(error) => write!(out, "{error}"),
    }
}

fn write_moment(out: &mut String, moment: &ExcelDateTime) -> std::fmt::Result {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64() * 86_400.0).round() as i64;
        let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
        return write!(out, "{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    write!(out, "{year:04}-{month:02}-{day:02}")?;
    if (hour, minute, second) == (0, 0, 0) { Ok(()) } else { write!(out, " {hour:02}:{minute:02}:{second:02}") }
}

/// The zeros that a format such as `00000` or `#,##0.00 "€"` adds, and its currency. It never takes a digit away.
#[derive(Clone, Copy, Default)]
struct NumberFormat {
    whole: usize,
    fraction: usize,
    currency: Option<&'static str>,
}

impl NumberFormat {
    fn of(code: &str) -> Self {
        let (mut digits, mut words) = (String::new(), String::new());
        let mut rest = code.split(';').next().unwrap_or_default().chars();
        while let Some(c) = rest.next() {
            match c {
                '"' => words.extend(rest.by_ref().take_while(|c| *c != '"')),
                '\\' => words.extend(rest.next()),
                // These pad with the width of the next character.
                '_' | '*' => drop(rest.next()),
                // `[$€-407]` is a sign and its locale. Other brackets hold colours and conditions.
                '[' => {
                    let inner: String = rest.by_ref().take_while(|c| *c != ']').collect();
                    words.extend(inner.strip_prefix('$').and_then(|sign| sign.split('-').next()));
                }
                '0' | '#' | ',' | '.' => digits.push(c),
                _ => words.push(c),
            }
        }
        let currency = currency(words.trim());
        if digits.len() >= 32 || !(words.trim().is_empty() || is_unit(words.trim())) || words.contains('%') {
            return Self::default();
        }
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        Self { whole: whole.matches('0').count(), fraction: fraction.matches('0').count(), currency }
    }

    fn write(self, out: &mut String, number: f64) -> std::fmt::Result {
        // A spreadsheet shows 15 digits, which hides the error in 0.1 + 0.2.
        let shown = if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) };
        let digits = shown.abs().to_string();
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let sign = if shown < 0.0 { "-" } else { "" };
        let point = if fraction.is_empty() && self.fraction == 0 { "" } else { "." };
        write!(out, "{sign}{whole:0>0$}{point}{fraction:0<1$}", self.whole, self.fraction)
    }
}
