//! From a request target to a route.
//!
//! Parsing never stops at a fault: a later one may take precedence, and the part that was
//! understood leads to the nearest listing.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::pieces::{decode, is_plain, parameters, pieces, without_brackets};
use super::print::{PAGE_PARAMETER, RANGE_ENDS, SORT_PARAMETER, TEXT_PARAMETER};
use super::{Choice, FacetId, Fault, Format, Lexicon, Listing, Page, Range, Reason, Route, Selection, Sort};
use crate::rules::{FacetKind, MAX_QUERY_CHARS, MAX_URL_BYTES};
use crate::slug::fold;

#[derive(Debug)]
pub struct Parsed<'a> {
    /// With a fault, the part of the URL that was understood.
    pub route: Route,
    pub fault: Option<Fault>,
    /// Whether the URL was spelled so that it needs no redirect.
    pub canonical: bool,
    /// Parameters that mean nothing to us, as they were written.
    pub ignored: Vec<&'a str>,
    /// A bit for each facet in which the URL names an unknown value.
    pub unknown_in: u64,
}

/// The path and the query of a request target.
pub fn split_target(target: &str) -> (&str, &str) {
    target.split_once('?').unwrap_or((target, ""))
}

pub(super) fn parse<'a>(target: &'a str, names: &impl Lexicon) -> Parsed<'a> {
    let mut parser = Parser { names, fault: None, canonical: true, ignored: Vec::new(), unknown_in: 0 };
    let (mut path, mut query) = split_target(target);
    if target.len() > MAX_URL_BYTES {
        parser.fail(Reason::LongUrl, "");
        // The start still tells the format and the language of the answer.
        (path, query) = (&path[..path.floor_char_boundary(64)], "");
    }
    let route = parser.route(path, query);
    Parsed {
        route,
        fault: parser.fault,
        canonical: parser.canonical,
        ignored: parser.ignored,
        unknown_in: parser.unknown_in,
    }
}

/// The names of the parameters that a listing ignores.
pub fn ignored_names(query: &str, names: &impl Lexicon) -> impl Iterator<Item = String> {
    let is_ours = |name: &str| {
        matches!(name, TEXT_PARAMETER | SORT_PARAMETER | PAGE_PARAMETER)
            || names.facet(without_brackets(name)).is_some()
            || range_end(name, names).is_some()
    };
    parameters(query).filter(move |parameter| !is_ours(&parameter.name)).map(|parameter| parameter.name.into_owned())
}

/// The facet of a parameter such as `price.max`, and which of [`RANGE_ENDS`] it is.
fn range_end(name: &str, names: &impl Lexicon) -> Option<(FacetId, usize)> {
    let (name, end) =
        RANGE_ENDS.iter().enumerate().find_map(|(end, suffix)| Some((name.strip_suffix(suffix)?, end)))?;
    names.facet(name).filter(|&facet| names.rules().facets[facet].kind.is_range()).map(|facet| (facet, end))
}

struct Parser<'a, 'n, N> {
    names: &'n N,
    fault: Option<Fault>,
    canonical: bool,
    ignored: Vec<&'a str>,
    unknown_in: u64,
}

/// The values that a URL writes, not yet looked up: a parameter may still replace those in the path.
struct UrlSlugs<'a> {
    /// Folded. Those of the path come first.
    slugs: Vec<(FacetId, Cow<'a, str>)>,
    in_path: usize,
    /// A bit for each facet that a parameter names.
    replaced: u64,
    /// The lower and upper end of each range. A parameter replaces the range of the path.
    ranges: Vec<(FacetId, [String; 2])>,
}

impl<'a> UrlSlugs<'a> {
    fn add(&mut self, facet: FacetId, list: Cow<'a, str>) {
        match list {
            Cow::Borrowed(list) => self.slugs.extend(pieces(list, b',').map(|slug| (facet, slug.into()))),
            Cow::Owned(list) => self.slugs.extend(list.split(',').map(|slug| (facet, slug.to_owned().into()))),
        }
    }

    /// The ends that parameters have given this range so far.
    fn replacing_range(&mut self, facet: FacetId) -> &mut [String; 2] {
        if self.replaced & 1 << facet == 0 {
            self.replaced |= 1 << facet;
            self.ranges.retain(|(other, _)| *other != facet);
            self.ranges.push((facet, Default::default()));
        }
        self.ranges.iter_mut().find_map(|(other, ends)| (*other == facet).then_some(ends)).expect("it was just added")
    }
}

impl<'a, N: Lexicon> Parser<'a, '_, N> {
    fn fail(&mut self, reason: Reason, subject: &str) {
        if self.fault.as_ref().is_none_or(|fault| reason < fault.reason) {
            self.fault = Some(Fault { reason, subject: subject.to_owned() });
        }
    }

    fn route(&mut self, path: &'a str, query: &'a str) -> Route {
        self.canonical &=
            path.starts_with('/') && !path.ends_with('/') && !path.as_bytes().array_windows().any(|pair| pair == b"//");
        let mut segments = pieces(path, b'/').filter(|segment| !segment.is_empty());
        let mut route = Route::default();

        let mut first = self.name(segments.next().unwrap_or_default());
        if first == "api" {
            route.format = Format::Json;
            first = self.name(segments.next().unwrap_or_default());
        }
        let base = segments.next().map(|segment| self.name(segment));
        let in_catalog = base.as_ref().is_some_and(|base| *base == self.names.rules().base);
        match self.names.language(&first) {
            Some(language) if in_catalog || base.is_none() => route.language = language,
            None if in_catalog => self.fail(Reason::UnknownLanguage, &first),
            language => {
                route.language = language.unwrap_or_default();
                self.fail(Reason::UnknownPath, "");
            }
        }
        self.canonical &= in_catalog;

        let mut written = UrlSlugs { slugs: Vec::with_capacity(8), in_path: 0, replaced: 0, ranges: Vec::new() };
        let mut last_facet = None;
        while let Some(segment) = segments.next() {
            let name = self.name(segment);
            let values = segments.next();
            let (facet, is_first) = (self.names.facet(&name).filter(|_| in_catalog), last_facet.is_none());
            self.canonical &= last_facet <= facet || is_first;
            last_facet = facet.or(last_facet);
            match (facet, values) {
                (Some(facet), Some(values)) => self.path_facet(facet, values, &mut segments, &mut written),
                (Some(facet), None)
                    if is_first && self.names.rules().facets[facet].a_to_z && route.format == Format::Html =>
                {
                    route.page = Page::AToZ { facet, page: self.page_parameter(query) };
                    return route;
                }
                (Some(_), None) => self.fail(Reason::NoValue, &name),
                (None, Some(id)) if name == "item" && is_first && segments.clone().next().is_none() => {
                    route.page = Page::Item(self.decode(id).into_owned());
                    self.item_parameters(query);
                    return route;
                }
                (None, _) if name == "item" => self.fail(Reason::UnknownPath, ""),
                (None, _) => self.fail(Reason::UnknownFacet, &name),
            }
        }
        let mut listing = self.listing_parameters(query, &mut written);
        listing.selection = self.selection(&written);
        listing.ranges = self.ranges(&written);
        route.page = Page::Listing(listing);
        route
    }

    fn path_facet(
        &mut self,
        facet: FacetId,
        values: &'a str,
        following: &mut (impl Iterator<Item = &'a str> + Clone),
        written: &mut UrlSlugs<'a>,
    ) {
        let rule = &self.names.rules().facets[facet];
        let (name, mut list) = (&rule.name, self.name(values));
        // An escaped comma needs a redirect, since `robots.txt` would not match it. Other escapes do not.
        self.canonical &= list == values || list.matches(',').count() == values.matches(',').count();
        if rule.kind == FacetKind::Tree {
            list = self.node_path(list, following);
        }
        if written.slugs.iter().any(|(earlier, _)| *earlier == facet)
            || written.ranges.iter().any(|(earlier, _)| *earlier == facet)
        {
            return self.fail(Reason::RepeatedFacet, name);
        }
        if rule.kind.is_range() {
            match Range::parse(facet, rule.kind, &list) {
                Some(range) => self.canonical &= range.print(rule.kind) == values,
                None => self.fail(Reason::BadRange, &list),
            }
            return written.ranges.push((facet, Range::ends(&list).map(String::from)));
        }
        written.add(facet, list);
        let slugs = &written.slugs[std::mem::replace(&mut written.in_path, written.slugs.len())..];
        if slugs.iter().any(|(_, slug)| slug.is_empty()) {
            self.fail(Reason::NoValue, name);
        }
        if !slugs.is_sorted_by(|a, b| a < b) {
            let mut sorted: Vec<_> = slugs.iter().map(|(_, slug)| slug).collect();
            sorted.sort_unstable();
            if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                self.fail(Reason::RepeatedValue, pair[0]);
            }
        }
    }

    /// A node's path goes on up to the next facet's name. No node below the top level has such a slug.
    fn node_path(
        &mut self,
        top: Cow<'a, str>,
        following: &mut (impl Iterator<Item = &'a str> + Clone),
    ) -> Cow<'a, str> {
        let mut path = top;
        self.canonical &= !path.contains('/');
        while let Some(segment) = following.clone().next() {
            let slug = self.name(segment);
            if self.names.facet(&slug).is_some() {
                break;
            }
            self.canonical &= !slug.contains('/');
            path.to_mut().extend(["/", &slug]);
            following.next();
        }
        path
    }

    fn ranges(&mut self, written: &UrlSlugs) -> Vec<Range> {
        let mut ranges = Vec::new();
        // A form sends its empty inputs too.
        for (facet, [low, high]) in written.ranges.iter().filter(|(_, ends)| !ends.concat().trim().is_empty()) {
            match Range::between(*facet, self.names.rules().facets[*facet].kind, low, high) {
                Some(range) => ranges.push(range),
                None => self.fail(Reason::BadRange, &format!("{low}..{high}")),
            }
        }
        ranges.sort_unstable();
        ranges
    }

    /// For a page that takes no parameter but its number.
    fn page_parameter(&mut self, query: &'a str) -> u64 {
        let mut page = None;
        for parameter in parameters(query) {
            if parameter.name == PAGE_PARAMETER {
                self.canonical &= parameter.canonical && page.is_none() && !parameter.value.is_empty();
                page = Some(self.decode_parameter(parameter.value)).filter(|number| !number.is_empty());
            } else {
                self.ignored.push(parameter.whole);
            }
        }
        page.map_or(1, |number| self.page(&number))
    }

    fn listing_parameters(&mut self, query: &'a str, written: &mut UrlSlugs<'a>) -> Listing {
        let (mut text, mut sort, mut page) = (None, None, None);
        for parameter in parameters(query) {
            let name = &*parameter.name;
            let slot = match name {
                TEXT_PARAMETER => &mut text,
                SORT_PARAMETER => &mut sort,
                PAGE_PARAMETER => &mut page,
                _ => {
                    match self.names.facet(without_brackets(name)) {
                        Some(facet) => self.parameter_facet(facet, parameter.value, written),
                        None => match range_end(name, self.names) {
                            Some((facet, end)) => {
                                self.canonical = false;
                                written.replacing_range(facet)[end] = self.decode_parameter(parameter.value).into();
                            }
                            None => self.ignored.push(parameter.whole),
                        },
                    }
                    continue;
                }
            };
            let value = self.decode_parameter(parameter.value);
            if name == TEXT_PARAMETER && value.chars().count() > MAX_QUERY_CHARS {
                self.fail(Reason::LongText, "");
            }
            let blank = value.trim().is_empty();
            self.canonical &= parameter.canonical && slot.is_none() && !blank;
            *slot = Some(value).filter(|_| !blank);
        }
        Listing {
            selection: Selection::default(),
            ranges: Vec::new(),
            text: text.map(Cow::into_owned).unwrap_or_default(),
            sort: sort.map_or_else(Sort::default, |name| self.sort(&name)),
            page: page.map_or(1, |number| self.page(&number)),
        }
    }

    /// An item takes no parameters. One that is left over from a listing, such as `page`, must not make it a 404.
    fn item_parameters(&mut self, query: &'a str) {
        self.ignored.extend(parameters(query).map(|parameter| parameter.whole));
    }

    fn parameter_facet(&mut self, facet: FacetId, value: &'a str, written: &mut UrlSlugs<'a>) {
        self.canonical = false;
        let decoded = self.decode_parameter(value);
        if self.names.rules().facets[facet].kind.is_range() {
            *written.replacing_range(facet) = Range::ends(&decoded).map(String::from);
            return;
        }
        written.add(facet, self.folded(decoded));
        written.replaced |= 1 << facet;
    }

    fn sort(&mut self, name: &str) -> Sort {
        let (folded, rules) = (fold(name), self.names.rules());
        let Some(sort) = Sort::all(rules).find(|sort| sort.name(rules) == folded) else {
            self.fail(Reason::UnknownSort, name);
            return Sort::default();
        };
        self.canonical &= name == folded && sort != Sort::default();
        sort
    }

    fn page(&mut self, number: &str) -> u64 {
        let digits = number.trim_start_matches('0');
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            self.fail(Reason::BadPage, number);
            return 1;
        }
        self.canonical &= digits == number && digits != "1";
        digits.parse().unwrap_or(u64::MAX)
    }

    fn selection(&mut self, written: &UrlSlugs<'a>) -> Selection {
        let mut choices = Vec::with_capacity(written.slugs.len());
        for (position, (facet, slug)) in written.slugs.iter().enumerate() {
            let in_path = position < written.in_path;
            if slug.is_empty() || (in_path && written.replaced & (1 << facet) != 0) {
                continue;
            }
            let Some(value) = self.names.value(*facet, slug) else {
                self.fail(Reason::UnknownValue, slug);
                self.unknown_in |= 1 << facet;
                continue;
            };
            let choice = Choice { facet: *facet, value };
            self.canonical &= self.names.slug(value) == slug;
            if in_path && choices.contains(&choice) {
                self.fail(Reason::RepeatedValue, slug);
            }
            choices.push(choice);
        }
        self.canonical &= written.slugs.is_sorted();
        Selection::new(choices)
    }

    /// A path segment, decoded and folded.
    fn name(&mut self, segment: &'a str) -> Cow<'a, str> {
        if is_plain(segment) {
            return segment.into();
        }
        let decoded = self.decode(segment);
        self.folded(decoded)
    }

    fn folded(&mut self, text: Cow<'a, str>) -> Cow<'a, str> {
        let folded = fold(&text);
        if folded == text {
            return text;
        }
        self.canonical = false;
        Cow::Owned(folded.into_owned())
    }

    fn decode(&mut self, raw: &'a str) -> Cow<'a, str> {
        decode(raw).unwrap_or_else(|| {
            self.fail(Reason::BadEncoding, raw);
            percent_decode_str(raw).decode_utf8_lossy()
        })
    }

    fn decode_parameter(&mut self, raw: &'a str) -> Cow<'a, str> {
        if raw.contains('+') {
            Cow::Owned(raw.split('+').map(|word| self.decode(word)).collect::<Vec<_>>().join(" "))
        } else {
            self.decode(raw)
        }
    }
}
