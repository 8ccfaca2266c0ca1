//! The objects of a JSON file, one at a time: a line each, one after another, or in an array.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::input::{Input, LineCounter};
use super::located::Place;
use crate::catalog::model::MAX_RECORD_BYTES;

/// An export adds counts and dates to a stored record, and must import again.
const EXPORT_ADDS: usize = 256;

pub struct Objects {
    input: Input,
    text: LineCounter,
    in_array: bool,
    limit: usize,
    /// The current object, and the line on which it starts.
    bytes: Vec<u8>,
    pub line: u64,
}

impl Objects {
    /// JSON is always Unicode, so that an export imports whatever `import.encoding` is.
    pub fn open(input: &Input) -> Result<Self> {
        Ok(Self {
            input: input.clone(),
            text: input.text(None)?,
            in_array: false,
            limit: MAX_RECORD_BYTES,
            bytes: Vec::new(),
            line: 1,
        })
    }

    /// For an export. The first release let a label grow past the limit of a record.
    pub fn allowing_long_records(self) -> Self {
        Self { limit: 64 * MAX_RECORD_BYTES, ..self }
    }

    pub fn place(&self) -> Place {
        self.input.place(self.line)
    }

    /// Moves to the next object, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.find().with_context(|| self.place().to_string())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn parse(&self) -> Result<Map<String, Value>> {
        let text = str::from_utf8(&self.bytes)
            .ok()
            .context("the text is not UTF-8; save it as UTF-8, since `import.encoding` applies only to tables")?;
        serde_json::from_str(text).map_err(|error| self.syntax_error(&error))
    }

    fn find(&mut self) -> Result<bool> {
        loop {
            let next = self.text.skip(|byte| byte.is_ascii_whitespace() || byte == b',')?;
            self.line = self.text.line;
            match (next, self.in_array) {
                (Some(b'{'), _) => return self.take_object().map(|()| true),
                (Some(b'['), false) | (Some(b']'), true) => {
                    self.in_array = !self.in_array;
                    self.text.advance(1);
                }
                // Files that were joined each bring their byte order mark.
                (Some(0xef), false) if self.text.peek()?.starts_with("\u{feff}".as_bytes()) => self.text.advance(3),
                (None, false) => return Ok(false),
                (None, true) => bail!("the file ends before its array does; save or download it again"),
                (Some(_), _) => {
                    bail!("this is not a record; write each as a JSON object, in braces, with nothing else around")
                }
            }
        }
    }

    /// Only finds the object's end; what is inside is the parser's business.
    fn take_object(&mut self) -> Result<()> {
        self.bytes.clear();
        let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
        loop {
            let input = self.text.peek()?;
            let end = input.iter().position(|&byte| {
                match (in_string, byte) {
                    (true, _) if escaped => escaped = false,
                    (true, b'\\') => escaped = true,
                    (_, b'"') => in_string = !in_string,
                    (false, b'{') => depth += 1,
                    (false, b'}') => depth -= 1,
                    _ => {}
                }
                depth == 0
            });
            let count = end.map_or(input.len(), |end| end + 1);
            self.bytes.extend_from_slice(&input[..count]);
            self.text.advance(count);
            if self.bytes.len() > self.limit + EXPORT_ADDS || count == 0 {
                // A missing brace or quote runs on into the next records.
                match serde_json::from_slice::<IgnoredAny>(&self.bytes) {
                    Err(error) if error.is_syntax() => return Err(self.syntax_error(&error)),
                    _ => ensure!(count == 0, "the record is over {} bytes; shorten it", self.limit),
                }
                bail!("the file ends inside this record; close its JSON object, or save the file again");
            }
            if end.is_some() {
                return Ok(());
            }
        }
    }

    fn syntax_error(&self, error: &serde_json::Error) -> anyhow::Error {
        let message = error.to_string();
        let problem = message.split(" at line ").next().unwrap_or_default();
        let place = match error.line() {
            0 | 1 => format!("at byte {} of the record", error.column()),
            line => format!("before or on line {}", self.line + line as u64 - 1),
        };
        anyhow!("this is not valid JSON ({problem}, {place}); correct it")
    }
}
