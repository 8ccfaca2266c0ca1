//! From bytes to text.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const BUFFER_BYTES: usize = 64 * 1024;

pub type Decoded = BufReader<Box<dyn Read>>;

/// UTF-8, or what a byte order mark names; `None` if the bytes are neither.
pub fn utf8(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    (!damaged).then_some(text)
}

/// Unzipped and decoded. What claims to be UTF-8 is passed on unchecked, so that its reader can name the line.
pub fn stream(bytes: impl Read + 'static, encoding: Option<&'static Encoding>) -> io::Result<Decoded> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let bytes: Box<dyn Read> = match bytes.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(bytes)),
        _ => Box::new(bytes),
    };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok(BufReader::with_capacity(BUFFER_BYTES, Box::new(text)))
}
