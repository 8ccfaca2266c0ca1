//! A template's output, with blanks for what differs from page to page.
//!
//! Templates run once for each language and shape. A request only copies text and fills blanks, which is
//! what makes a page that nobody asked for before nearly as cheap as a cached one.

use std::fmt;
use std::sync::LazyLock;

use minijinja::Value;

use crate::catalog::model::Counts;

macro_rules! blanks {
    ($($variant:ident $name:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Blank {
            $($variant,)*
            /// The page's canonical URL in a language.
            Alternate(u16),
            /// The same, without its query.
            Switch(u16),
        }

        impl Blank {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// What templates call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Alternate(_) => "alternate",
                    Self::Switch(_) => "switch",
                }
            }
        }
    };
}

blanks! {
    Title "title" Description "description" Canonical "canonical" StructuredData "structured_data" Body "body"
    SearchAction "search_action" Action "action" Query "query" KeepQuery "keep_query" KeepSort "keep_sort"
    Heading "heading" Total "total" Chips "chips" Cards "cards" Pager "pager" Facets "facets"
    FinderAction "finder_action" FinderText "finder_text" Options "options"
    Label "label" Slug "slug" Count "count" Href "href" Value "value"
    Steps "steps" Number "number" Views "views" Uses "uses" Offer "offer"
    OpenGraph "open_graph" Breadcrumbs "breadcrumbs" Crumbs "crumbs" Introduction "introduction" Sorts "sorts"
    Swatch "swatch" Depth "depth"
    Low "low" High "high" Min "min" Max "max" Bars "bars" OtherBars "other_bars" Width "width"
}

/// Drawn at start, so that no catalog text can pass for a blank. Filters such as `upper` leave it alone.
static OPENING: LazyLock<String> = LazyLock::new(|| format!("\u{FDD0}{}:", rand::random::<u64>()));
const CLOSING: &str = "\u{FDD1}";

impl Blank {
    /// The text that stands for this blank while a template runs.
    pub fn marker(self) -> String {
        let number = match self {
            Self::Alternate(language) => Self::ALL.len() + 2 * usize::from(language),
            Self::Switch(language) => Self::ALL.len() + 2 * usize::from(language) + 1,
            _ => Self::ALL.iter().position(|&blank| blank == self).expect("it is one of the others"),
        };
        [&OPENING, itoa::Buffer::new().format(number), CLOSING].concat()
    }

    fn numbered(number: usize) -> Self {
        match number.checked_sub(Self::ALL.len()) {
            None => Self::ALL[number],
            Some(past) if past % 2 == 0 => Self::Alternate(past as u16 / 2),
            Some(past) => Self::Switch(past as u16 / 2),
        }
    }

    /// A template context with these blanks.
    pub fn context(blanks: &[Self]) -> Value {
        blanks
            .iter()
            .map(|blank| (blank.name(), Value::from(blank.marker())))
            .collect::<std::collections::BTreeMap<_, _>>()
            .into()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Fragment {
    text: Box<str>,
    /// Each blank, and where in `text` it goes.
    blanks: Box<[(u32, Blank)]>,
}

impl Fragment {
    pub fn new(marked: &str) -> Self {
        let mut pieces = marked.split(OPENING.as_str());
        let (mut text, mut blanks) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for (number, rest) in pieces.map(|piece| piece.split_once(CLOSING).unwrap_or(("", piece))) {
            blanks.extend(number.parse().ok().map(|number| (text.len() as u32, Blank::numbered(number))));
            text.push_str(rest);
        }
        Self { text: text.into(), blanks: blanks.into() }
    }

    /// The same, for where `blank` is known to be empty.
    pub fn without(&self, blank: Blank) -> Self {
        Self {
            text: self.text.clone(),
            blanks: self.blanks.iter().copied().filter(|(_, kept)| *kept != blank).collect(),
        }
    }

    /// Reads a little of every cache line. Done for many fragments in a row, the waits for memory overlap.
    #[inline]
    pub fn prefetch(&self) {
        std::hint::black_box(self.text.as_bytes().iter().step_by(64).fold(0, |any, byte| any | byte));
    }

    /// Appends the text. `fill` appends what goes in a blank, and must escape it.
    #[inline]
    pub fn write(&self, out: &mut String, mut fill: impl FnMut(Blank, &mut String)) {
        let mut written = 0;
        for &(at, blank) in &self.blanks {
            out.push_str(&self.text[written..at as usize]);
            fill(blank, out);
            written = at as usize;
        }
        out.push_str(&self.text[written..]);
    }

    /// Appends the text of a fragment whose only blanks are an item's counts.
    pub fn write_with_counts(&self, out: &mut String, counts: Counts) {
        self.write(out, |blank, out| push_number(out, if blank == Blank::Uses { counts.uses } else { counts.views }));
    }

    pub fn weight(&self) -> usize {
        self.text.len() + size_of_val(&*self.blanks)
    }
}

/// Appends `text` so that it stays text in an HTML element or a quoted attribute.
pub fn push_html(out: &mut String, text: &str) {
    _ = write_html(out, text);
}

pub fn write_html(out: &mut impl fmt::Write, text: &str) -> fmt::Result {
    let mut written = 0;
    for (at, byte) in text.bytes().enumerate() {
        let entity = match byte {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' => "&quot;",
            b'\'' => "&#39;",
            _ => continue,
        };
        out.write_str(&text[written..at])?;
        out.write_str(entity)?;
        written = at + 1;
    }
    out.write_str(&text[written..])
}

pub fn push_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}
