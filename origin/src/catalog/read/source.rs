//! A file's bytes, its format and its text. It can be read any number of times.

use std::fs::File;
use std::io::{self, BufRead, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;
use indicatif::ProgressBar;
use tempfile::NamedTempFile;

use crate::catalog::Place;
use crate::decode::{self, Decoded};

#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    File(PathBuf),
    /// The copy of a pipe, which gives its bytes only once.
    Copy(Arc<NamedTempFile>),
    Memory(Arc<[u8]>),
}

pub trait Bytes: Read + Seek + Send {}
impl<T: Read + Seek + Send> Bytes for T {}

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Table(Layout),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Delimited,
    Workbook,
}

impl Source {
    /// The path `-` is standard input.
    pub fn file(path: &Path, name: &str) -> Result<Self> {
        if path == Path::new("-") {
            return Self::copy_of(io::stdin(), "standard input");
        }
        let file = File::open(path).with_context(|| format!("cannot open {name}; check its name"))?;
        match file.metadata()?.file_type() {
            kind if kind.is_dir() => bail!("{name} is a folder; name the files in it"),
            kind if kind.is_file() => Ok(Self { name: name.into(), storage: Storage::File(path.to_owned()) }),
            _ => Self::copy_of(file, name),
        }
    }

    pub fn memory(bytes: &[u8], name: &str) -> Self {
        Self { name: name.into(), storage: Storage::Memory(bytes.into()) }
    }

    fn copy_of(mut pipe: impl Read, name: &str) -> Result<Self> {
        let mut copy = NamedTempFile::new().context("cannot create a temporary file; set TMPDIR")?;
        io::copy(&mut pipe, &mut copy).with_context(|| format!("cannot copy {name} to a temporary file"))?;
        Ok(Self { name: name.into(), storage: Storage::Copy(Arc::new(copy)) })
    }

    pub fn place(&self, line: u64) -> Place {
        Place { file: self.name.clone(), line }
    }

    pub fn bytes(&self) -> Result<Box<dyn Bytes>> {
        let path = match &self.storage {
            Storage::File(path) => path,
            Storage::Copy(copy) => copy.path(),
            Storage::Memory(bytes) => return Ok(Box::new(Cursor::new(bytes.clone()))),
        };
        Ok(Box::new(File::open(path).with_context(|| format!("cannot open {}", self.name))?))
    }

    pub fn text(&self, encoding: Option<&'static Encoding>, progress: &ProgressBar) -> Result<Text> {
        Ok(Text { reader: decode::stream(progress.wrap_read(self.bytes()?), encoding)?, line: 1, after_return: false })
    }

    /// By content; the name decides only what the content leaves open.
    pub fn format(&self) -> Result<Format> {
        let mut start = Vec::new();
        let reader = self.text(None, &ProgressBar::hidden())?.reader;
        reader.take(4096).read_to_end(&mut start).with_context(|| format!("cannot read {}", self.name))?;
        let name = self.name.to_lowercase();
        let named_json = [".json", ".jsonl", ".ndjson"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
        Ok(match start.trim_ascii_start() {
            [b'P', b'K', 3, 4, ..] => Format::Table(Layout::Workbook),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                bail!("{} is an xls file, or has a password; save it as xlsx or CSV, with none", self.name)
            }
            [] | [b'{', ..] => Format::Json,
            [b'[', rest @ ..] if matches!(rest.trim_ascii_start(), [b'{' | b']', ..]) => Format::Json,
            _ if named_json => Format::Json,
            _ => Format::Table(Layout::Delimited),
        })
    }
}

/// A buffered reader that knows its line, whichever way lines end.
pub struct Text {
    reader: Decoded,
    pub line: u64,
    after_return: bool,
}

impl Text {
    /// Empty at the end of the file.
    pub fn peek(&mut self) -> Result<&[u8]> {
        self.reader.fill_buf().context("the file is damaged or cut short; save or download it again")
    }

    pub fn advance(&mut self, count: usize) {
        for &byte in &self.reader.buffer()[..count] {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
        self.reader.consume(count);
    }

    /// Moves to the next byte that is not `skipped`, and gives it.
    pub fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let bytes = self.peek()?;
            let count = bytes.iter().take_while(|&&byte| skipped(byte)).count();
            let next = bytes.get(count).copied();
            self.advance(count);
            if next.is_some() || count == 0 {
                return Ok(next);
            }
        }
    }
}
