//! A response body, compressed as it will be sent and cached.

use std::cell::RefCell;

use axum::http::HeaderValue;
use bytes::Bytes;
use facetgate_shared::protocol::{HTML_TYPE, accepts_coding};
use facetgate_shared::route::Format;
use flate2::{Compress, Compression, FlushCompress};

use crate::backends::cache::Weigh;
use crate::catalog::model::{Counts, Slot};
use crate::search::Class;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Identity,
    Gzip,
    Zstd,
}

thread_local! {
    // Setting up a compressor costs more than compressing a page. Most pages are sent once, so the level is the fastest.
    static GZIP: RefCell<Compress> = RefCell::new(Compress::new_gzip(Compression::fast(), 15));
    static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::new(zstd::bulk::Compressor::new(1).expect("level 1 exists"));
}

impl Encoding {
    /// The fastest of those that an `Accept-Encoding` header allows.
    pub fn accepted(header: &str) -> Self {
        let allows = |coding| accepts_coding(header, coding);
        [Self::Zstd, Self::Gzip]
            .into_iter()
            .find(|encoding| encoding.name().is_some_and(allows))
            .unwrap_or(Self::Identity)
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Identity => None,
            Self::Gzip => Some("gzip"),
            Self::Zstd => Some("zstd"),
        }
    }

    /// In the page cache.
    pub(super) fn key(self, url: &str) -> std::borrow::Cow<'_, str> {
        self.name().map_or(url.into(), |name| [name, " ", url].concat().into())
    }

    fn compress(self, plain: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Identity => plain,
            Self::Zstd => {
                ZSTD.with_borrow_mut(|zstd| zstd.compress(&plain)).expect("the buffer has room for the worst case")
            }
            Self::Gzip => GZIP.with_borrow_mut(|gzip| {
                // At this level a byte takes nine bits at worst.
                let mut packed = Vec::with_capacity(plain.len() + plain.len() / 7 + 128);
                gzip.reset();
                gzip.compress_vec(&plain, &mut packed, FlushCompress::Finish)
                    .expect("the buffer has room for the worst case");
                packed
            }),
        }
    }
}

pub struct Body {
    pub bytes: Bytes,
    pub encoding: Encoding,
    pub content_type: HeaderValue,
    /// Weak, since it is the same for every encoding.
    pub etag: HeaderValue,
    /// `None` for what is not a page.
    pub class: Option<Class>,
    /// An item's own page is out of date once its counts are.
    pub shown_counts: Option<(Slot, Counts)>,
}

impl Body {
    pub fn new(plain: Vec<u8>, content_type: HeaderValue, encoding: Encoding) -> Self {
        let etag = format!("W/\"{:016x}\"", xxhash_rust::xxh3::xxh3_64(&plain))
            .try_into()
            .expect("hex digits can stand in a header");
        Self { bytes: encoding.compress(plain).into(), encoding, content_type, etag, class: None, shown_counts: None }
    }

    pub(super) fn page(plain: Vec<u8>, format: Format, class: Class, encoding: Encoding) -> Self {
        let content_type = match format {
            Format::Html => const { HeaderValue::from_static(HTML_TYPE) },
            Format::Json => const { HeaderValue::from_static("application/json") },
        };
        Self { class: Some(class), ..Self::new(plain, content_type, encoding) }
    }

    /// Without the spare room of the buffer that it was written in.
    pub(super) fn compact(self) -> Self {
        Self { bytes: Bytes::copy_from_slice(&self.bytes), ..self }
    }
}

impl Weigh for Body {
    fn weight(&self) -> usize {
        // An eighth more, which the allocator's size classes waste on average.
        size_of::<Self>() + self.bytes.len() + self.bytes.len() / 8
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_coding_with_weight_zero_is_refused() {
        assert_eq!(Encoding::accepted("gzip, deflate, br, zstd"), Encoding::Zstd);
        assert_eq!(Encoding::accepted("zstd;q=0, GZIP;q=0.5"), Encoding::Gzip);
        assert_eq!(Encoding::accepted("br, gzip; q=0.0"), Encoding::Identity);
    }

    #[test]
    fn even_bytes_that_do_not_compress_come_back_whole() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        for length in [0, 1, 1000, 300_000] {
            let plain: Vec<u8> = (0..length).map(|_| random.random_range(144..=255)).collect();
            let mut unpacked = Vec::new();
            flate2::read::GzDecoder::new(&Encoding::Gzip.compress(plain.clone())[..])
                .read_to_end(&mut unpacked)
                .unwrap();
            assert_eq!(unpacked, plain);
            assert_eq!(zstd::decode_all(&Encoding::Zstd.compress(plain.clone())[..]).unwrap(), plain);
        }
    }
}
