//! How another site writes its filters: the owner's settings, and what is known of each platform.
//!
//! Everything here is data. [`crate::guard`] reads URLs by it.

mod pattern;
mod reading;
mod table;

pub use pattern::{matches_name, matches_path};
pub use reading::Reading;
pub use table::{COMMON_PARAMETERS, DIALECTS};

/// One platform, or one way of writing filters. In its lists, the first pattern that fits counts.
#[derive(Debug)]
pub struct Dialect {
    pub name: &'static str,
    /// Whether its filters look like no other site's parameters, so that it is safe to assume on any site.
    pub is_distinctive: bool,
    /// By a parameter's name, without its brackets.
    pub parameters: &'static [(&'static str, Role)],
    /// Where else it has filters.
    pub scope: Scope,
    /// The parameters of links that act, as `name` or `name=value`.
    pub actions: &'static [&'static str],
    /// Parameters that make a listing of any path.
    pub entrances: &'static [&'static str],
    /// By path. Any other is a listing if it is guarded.
    pub pages: &'static [(&'static str, PageKind)],
    /// Where a site has listings and links that act, beside the listing that its owner names. `/` where they can be
    /// anywhere. `init` routes the Worker on these.
    pub routes: &'static [&'static str],
    /// Texts in a page's HTML, in lower case, that give the platform away.
    pub marks: &'static [&'static str],
}

impl Dialect {
    pub fn named(name: &str) -> Option<&'static Self> {
        DIALECTS.iter().find(|dialect| dialect.name == name)
    }
}

/// What a parameter holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `filter_color=red,blue`. To PHP, a lone `0` is no value.
    Slugs,
    /// `_color=red,blue`, where the facet's name is what the pattern's `*` stands for.
    PrefixedSlugs,
    /// `product_tag=red+blue` or `red,blue`, as WordPress reads a taxonomy.
    Terms,
    /// `color=red,blue` on a site that we know nothing about, so a comma may also be part of a value.
    List,
    /// `f[0]=color:red`
    Tagged,
    /// `filter[]=~color:"Red"`
    Quoted,
    /// `f[color][]=Red`
    Keyed,
    /// `range[year][begin]=1990`. All that share the first key are one filter.
    KeyedRange,
    /// `f.color=Red,equals`, or `f.year.min=1990`
    Dotted,
    /// `q=Color-Red-Blue/Size-S`
    Fragments,
    /// One filter value, of no facet that we can name.
    Single,
    /// One end of the range with this name. Both ends together are one filter.
    Bound(&'static str),
    /// A sort, a page or the like. Links replace it, so it has few variants, and only a second one counts.
    Setting,
    /// It says nothing about the page.
    Ignored,
}

/// Where a dialect has filters, besides its own parameters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Nowhere,
    /// In the parameters that the owner names. If none is named, in all of them.
    NamedParameters,
    AllParameters,
    /// `/brand/acme/color/red`
    PathPairs,
    /// `/acme/red`
    PathValues,
}

/// What a path shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageKind {
    Listing,
    /// A listing whose path can name several terms, as in `/product-tag/red,blue`.
    TermListing,
    /// A listing on some sites and a record on others. Its filters count, but it is never a 404.
    Either,
    /// One item. It has no filters, but its links may act.
    Record,
    /// Asking for it does something.
    Action,
    /// An API or the back office, whose parameters mean other things.
    Service,
}
