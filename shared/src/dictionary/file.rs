//! The dictionary as one file.
//!
//! | bytes | content |
//! |---|---|
//! | 8 | magic: one for a served site, one for a guarded site |
//! | 4 | format version |
//! | 4 | length of the body |
//! | 8 | XXH3 of the body |
//! | rest | the body: a [`Body`] in postcard, then any [`sections`] |
//!
//! Numbers are little-endian. Opening checks the whole body and decodes its [`Front`]. A bitmap, or the ids, are
//! read when a URL first needs them.

use std::borrow::Cow;
use std::sync::OnceLock;

use bytes::Bytes;
use fst::raw::Fst;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::abridge::Abridgement;
use super::source::{ByteSource, Part};
use super::table::Table;
use super::{Dictionary, ForeignSpellings, Items, Names, Strings};
use crate::route::ValueId;
use crate::rules::{Mode, Rules, sections};

const MAGIC: &[u8; 8] = b"FCTGDICT";
const GUARD_MAGIC: &[u8; 8] = b"FCTGGARD";
const HEADER_BYTES: usize = 24;
/// The file does not record the length of its [`Front`], so we read this much, and more if decoding runs out.
const FIRST_READ: usize = 256 * 1024;
/// An optional part starts with a tag and a length of up to five bytes.
const PART_PREFIX: usize = 6;
/// A bitmap with a slot past this is treated as left out, because uncompressed it would not fit a Worker's memory.
const MAX_SLOT: u32 = 1 << 26;
pub const FORMAT_VERSION: u32 = 1;
/// A cold Worker reads and checks the whole file before its first answer.
pub const DEFAULT_BUDGET: usize = 4 * 1024 * 1024;

/// The 404 page in one language, split at the place for the link or button to the nearest listing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub before: String,
    /// The control's text, as HTML.
    pub offer: String,
    pub after: String,
}

#[derive(Serialize)]
struct Body<'a> {
    front: Front<'a>,
    bitmaps: Option<&'a [u8]>,
    ids: Option<&'a [u8]>,
}

/// The part that no budget leaves out.
#[derive(Serialize, Deserialize)]
struct Front<'a> {
    fingerprint: u64,
    rules: Cow<'a, Rules>,
    notices: Cow<'a, [Notice]>,
    total: u64,
    imported_at: i64,
    names: &'a [u8],
    slugs: Cow<'a, Strings>,
    /// The fields of [`ForeignSpellings`].
    spellings: Option<(&'a [u8], &'a [u8], u64)>,
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("this is not a Facetgate dictionary; make one with `facetgate dictionary build`")]
    Magic,
    #[error(
        "the dictionary has format {found}, and this build reads {FORMAT_VERSION}; deploy the Worker and the origin from one release"
    )]
    Version { found: u32 },
    #[error("the dictionary should have {expected} bytes after its header, and has {found}; build it again")]
    Length { expected: usize, found: usize },
    #[error("the dictionary's checksum should be {expected:016x}, and is {found:016x}; build it again")]
    Checksum { expected: u64, found: u64 },
    #[error("the dictionary's contents are inconsistent; build it again")]
    Contents,
}

/// What goes into a file.
pub struct Contents<'a, D> {
    pub dictionary: &'a D,
    /// A hash of everything else here. The origin keeps it up to date edit by edit, so it can name
    /// the file's ETag without encoding it.
    pub fingerprint: u64,
    /// One for each language.
    pub notices: &'a [Notice],
}

impl<D: Dictionary> Contents<'_, D> {
    /// Leaves out the itemless values of a facet that has many. Past `budget` bytes it also leaves out the ids, then
    /// the bitmaps. `ids` must be sorted.
    pub fn encode<'i>(&self, ids: impl IntoIterator<Item = &'i str>, budget: usize) -> Vec<u8> {
        let (all, abridgement) = (self.dictionary.names(), Abridgement::of(self.dictionary));
        let abridged = (!abridgement.keeps_all_of(all)).then(|| all.abridged(&abridgement));
        let names = abridged.as_ref().unwrap_or(all);
        let front = Front {
            fingerprint: self.fingerprint,
            rules: Cow::Borrowed(&names.rules),
            notices: Cow::Borrowed(self.notices),
            total: self.dictionary.total(),
            names: names.fst.as_bytes(),
            slugs: Cow::Borrowed(&names.slugs),
            spellings: names.spellings().map(|all| (&all.hashes[..], &all.values.0[..], all.commas)),
            imported_at: self.dictionary.imported_at(),
        };
        let mut body = Body { front, bitmaps: None, ids: None };
        let bare = seal(&body);
        // Each optional part adds its length. Its one-byte tag is in the bare file already.
        let room = budget.saturating_sub(bare.len() + 2 * (PART_PREFIX - 1));
        let Some(bitmaps) = self.bitmaps(&abridgement.kept, room) else { return bare };
        let ids = id_set(ids, room - bitmaps.0.len());
        body.bitmaps = Some(&bitmaps.0);
        body.ids = ids.as_deref();
        seal(&body)
    }

    fn bitmaps(&self, values: &[ValueId], room: usize) -> Option<Table> {
        let mut room = room.checked_sub(4 * (values.len() + 1))?;
        let encode = |value| {
            let mut items = RoaringBitmap::clone(self.dictionary.items(value)?);
            items.optimize();
            room = room.checked_sub(items.serialized_size())?;
            let mut bytes = Vec::with_capacity(items.serialized_size());
            items.serialize_into(&mut bytes).ok()?;
            Some(bytes)
        };
        Some(Table::build(&values.iter().copied().map(encode).collect::<Option<Vec<_>>>()?))
    }
}

fn id_set<'i>(ids: impl IntoIterator<Item = &'i str>, room: usize) -> Option<Vec<u8>> {
    let mut builder = fst::SetBuilder::memory();
    for id in ids {
        builder.insert(id).ok()?;
        if builder.bytes_written() > room as u64 {
            return None;
        }
    }
    builder.into_inner().ok().filter(|bytes| bytes.len() <= room)
}

fn seal(body: &Body) -> Vec<u8> {
    let magic = match body.front.rules.mode() {
        Mode::Serve => MAGIC,
        Mode::Guard => GUARD_MAGIC,
    };
    let sections = sections::write(&body.front.rules);
    let mut body = postcard::to_allocvec(body).expect("postcard can write every field of a body");
    body.extend(sections);
    [
        &magic[..],
        &FORMAT_VERSION.to_le_bytes(),
        &(body.len() as u32).to_le_bytes(),
        &xxh3_64(&body).to_le_bytes(),
        &body,
    ]
    .concat()
}

/// `fst` panics or answers wrongly on damaged bytes, so nothing is opened before this check.
fn unseal(file: &Part) -> Result<Part, DecodeError> {
    let header = file.read_up_to(HEADER_BYTES);
    let has_magic = header.starts_with(MAGIC) || header.starts_with(GUARD_MAGIC);
    let body = file.after(HEADER_BYTES).filter(|_| has_magic).ok_or(DecodeError::Magic)?;
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let (version, length, checksum) =
        (number(&header[8..12]) as u32, number(&header[12..16]) as usize, number(&header[16..]));
    if version != FORMAT_VERSION {
        return Err(DecodeError::Version { found: version });
    }
    if length != body.len() {
        return Err(DecodeError::Length { expected: length, found: body.len() });
    }
    match body.xxh3() {
        found if found == checksum => Ok(body),
        found => Err(DecodeError::Checksum { expected: checksum, found }),
    }
}

/// The optional part that `rest` starts with, and what follows it.
fn optional_part(rest: &Part) -> Option<(Option<Part>, Part)> {
    let prefix = rest.read_up_to(PART_PREFIX);
    let (length, unread) = postcard::take_from_bytes::<Option<usize>>(&prefix).ok()?;
    let rest = rest.after(prefix.len() - unread.len())?;
    Some((length.and_then(|length| rest.get(0..length)), rest.after(length.unwrap_or(0))?))
}

/// An opened dictionary file.
pub struct Compiled {
    fingerprint: u64,
    names: Names,
    notices: Vec<Notice>,
    total: u64,
    imported_at: i64,
    /// A [`Table`].
    bitmaps: Option<Part>,
    /// By value: its bitmap, once a URL has needed it.
    decoded: Vec<OnceLock<Option<Box<Items>>>>,
    ids: Option<Part>,
    decoded_ids: OnceLock<Option<Fst<Bytes>>>,
}

/// The size of each part of a file in bytes; `None` where it was left out.
#[derive(Debug, PartialEq, Eq)]
pub struct PartSizes {
    pub names: usize,
    pub bitmaps: Option<usize>,
    pub ids: Option<usize>,
}

impl Compiled {
    pub fn decode(file: impl ByteSource) -> Result<Self, DecodeError> {
        let (body, mut most) = (unseal(&Part::whole(file))?, FIRST_READ);
        loop {
            let read = body.read_up_to(most);
            if let Ok((front, unread)) = postcard::take_from_bytes(&read) {
                let rest = body.after(read.len() - unread.len());
                return rest.and_then(|rest| Self::from_parts(front, &read, &rest)).ok_or(DecodeError::Contents);
            }
            if read.len() == body.len() {
                return Err(DecodeError::Contents);
            }
            most = most.saturating_mul(4);
        }
    }

    /// `front` borrows from `read`.
    fn from_parts(front: Front, read: &Bytes, rest: &Part) -> Option<Self> {
        let (bitmaps, rest) = optional_part(rest)?;
        let (ids, rest) = optional_part(&rest)?;
        let mut rules = front.rules.into_owned();
        sections::read(&rest.read(), &mut rules)?;
        if !rules.is_consistent() || front.notices.len() != rules.languages.len() {
            return None;
        }
        let names = Fst::new(read.slice_ref(front.names)).ok()?;
        let spellings = front.spellings.map(|(hashes, values, commas)| ForeignSpellings {
            hashes: read.slice_ref(hashes),
            values: Table(read.slice_ref(values)),
            commas,
        });
        Some(Self {
            fingerprint: front.fingerprint,
            decoded: vec![OnceLock::new(); front.slugs.len()],
            names: Names::from_parts(rules, names, front.slugs.into_owned(), spellings),
            notices: front.notices.into_owned(),
            total: front.total,
            imported_at: front.imported_at,
            bitmaps,
            ids,
            decoded_ids: OnceLock::new(),
        })
    }

    /// Reads only the magic number, so it works on a file that is damaged further on, or of a newer format.
    pub fn mode_of(file: &impl ByteSource) -> Option<Mode> {
        let mut magic = [0; GUARD_MAGIC.len()];
        if file.size() >= magic.len() {
            file.copy(0, &mut magic);
        }
        match &magic {
            MAGIC => Some(Mode::Serve),
            GUARD_MAGIC => Some(Mode::Guard),
            _ => None,
        }
    }

    /// The ETag of a file with this fingerprint, quotes included.
    pub fn etag_of(fingerprint: u64) -> String {
        format!("\"{fingerprint:016x}\"")
    }

    pub fn etag(&self) -> String {
        Self::etag_of(self.fingerprint)
    }

    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    pub fn part_sizes(&self) -> PartSizes {
        PartSizes {
            names: self.names.fst.size() + self.names.slugs.bytes().len(),
            bitmaps: self.bitmaps.as_ref().map(Part::len),
            ids: self.ids.as_ref().map(Part::len),
        }
    }
}

impl Dictionary for Compiled {
    fn names(&self) -> &Names {
        &self.names
    }

    fn total(&self) -> u64 {
        self.total
    }

    fn imported_at(&self) -> i64 {
        self.imported_at
    }

    fn has_item(&self, id: &str) -> Option<bool> {
        let ids = self.decoded_ids.get_or_init(|| Fst::new(self.ids.as_ref()?.read()).ok());
        Some(ids.as_ref()?.contains_key(id))
    }

    fn items(&self, value: ValueId) -> Option<&Items> {
        let decode = || {
            let bytes = Table::read_entry(self.bitmaps.as_ref()?, value as usize)?;
            let slots = RoaringBitmap::deserialize_from(&bytes[..]).ok()?;
            (slots.max() < Some(MAX_SLOT)).then(|| Box::new(slots.into()))
        };
        self.decoded.get(value as usize)?.get_or_init(decode).as_deref()
    }
}
