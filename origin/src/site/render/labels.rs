//! Every value's label, swatch and place in one language, ready to be copied into a page.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use facetgate_shared::dictionary::{Bits, Strings, bits};
use facetgate_shared::route::{FacetId, LanguageId, Lexicon, ValueId};
use xxhash_rust::xxh3::xxh3_64;

use super::alphabet::Alphabet;
use super::availability::Availability;
use super::fragment::push_html;
use super::locale::Locale;
use super::order::Order;
use super::swatch::{color_named, push_swatch};
use crate::catalog::model::{Stamp, Value};
use crate::config::Config;
use crate::index::snapshot::Values;

pub(super) struct Labels {
    pub stamp: Stamp,
    /// By value.
    pub plain: Strings,
    pub html: Strings,
    /// As HTML; empty for a value that has none.
    pub swatches: Strings,
    /// A bit for each facet in which some value has a swatch.
    pub with_swatches: u64,
    pub order: Order,
    /// Longer labels for the values whose label another value of their facet has too.
    qualified: HashMap<ValueId, String>,
    /// By the hash of a label: a bit for each facet that has it.
    facets_with: HashMap<u64, u64>,
    /// By value: whether any other value, of any facet, has its label.
    shared: Bits,
    /// By facet; made when its A to Z page is first asked for.
    alphabets: Vec<OnceLock<Alphabet>>,
}

impl Labels {
    pub fn new(config: &Config, values: &Values, language: LanguageId, locale: &Locale) -> Self {
        let languages = &values.names.rules().languages;
        let (key, fallback) = (&languages[language], &languages[0]);
        let [mut plain, mut html, mut swatches] = <[Strings; 3]>::default();
        let (mut facets_with, mut with_twins, mut with_swatches) = (HashMap::new(), 0, 0);
        for id in 0..values.vocabulary.limit() {
            let configured = values.vocabulary.get(id).zip(values.facet_of(id));
            let worded = configured.and_then(|(value, _)| worded(value, key, fallback, locale));
            let label = worded.unwrap_or_else(|| values.label(id, language));
            plain.push(|out| out.push_str(label));
            html.push(|out| push_html(out, label));
            let swatch = configured.and_then(|(value, facet)| swatch_of(value, config.facets[facet].swatches));
            swatches.push(|out| swatch.into_iter().for_each(|swatch| push_swatch(out, swatch)));
            if let Some((_, facet)) = configured {
                let facets: &mut u64 = facets_with.entry(xxh3_64(label.as_bytes())).or_default();
                with_twins |= *facets & 1 << facet;
                *facets |= 1 << facet;
                with_swatches |= u64::from(swatch.is_some()) << facet;
            }
        }
        let labelled = values.by_facet.iter().flatten().map(|&value| (value, plain.get(value)));
        Self {
            shared: twins(labelled).into_iter().map(|value| value as usize).collect(),
            with_swatches,
            stamp: values.stamp,
            order: Order::new(&config.facets, values, &plain, key),
            qualified: bits(with_twins).flat_map(|facet| qualified(values, &values.by_facet[facet], &plain)).collect(),
            alphabets: config.facets.iter().map(|_| OnceLock::new()).collect(),
            plain,
            html,
            swatches,
            facets_with,
        }
    }

    pub fn is_shared(&self, value: ValueId) -> bool {
        self.shared.contains(value as usize)
    }

    /// A label that no other value of the facet has, such as `Shirts (Men)`.
    pub fn distinct(&self, value: ValueId) -> &str {
        self.qualified.get(&value).map_or_else(|| self.plain.get(value), String::as_str)
    }

    /// A bit for each facet in which some value has this label.
    pub fn facets_with(&self, label: &str) -> u64 {
        self.facets_with.get(&xxh3_64(label.as_bytes())).copied().unwrap_or(0)
    }

    pub fn alphabet(&self, values: &Values, facet: FacetId, language: &str) -> &Alphabet {
        self.alphabets[facet].get_or_init(|| Alphabet::new(&values.by_facet[facet], &self.plain, language))
    }
}

/// The theme's wording for a value that it knows, unless a record labels the value.
fn worded<'a>(value: &Value, language: &str, fallback: &str, locale: &'a Locale) -> Option<&'a str> {
    let availability = Availability::of(value)?;
    let own = value.label.as_ref().and_then(|label| label.written_in(language, fallback));
    own.is_none().then(|| locale.wording[availability.key()].as_str())
}

fn swatch_of(value: &Value, by_name: bool) -> Option<&str> {
    let named = || color_named(value.name()).or_else(|| color_named(value.label.as_ref()?.translation("en")?));
    value.swatch.as_deref().or_else(|| if by_name { named() } else { None })
}

/// Tells apart those of one facet's values that share a label: by the nodes above them, or else by their slugs.
fn qualified(values: &Values, of_facet: &[ValueId], labels: &Strings) -> Vec<(ValueId, String)> {
    let with_path = |value: ValueId| {
        let mut above = Vec::from_iter(values.trees.upwards(value).skip(1).map(|node| labels.get(node)));
        above.reverse();
        let label = labels.get(value);
        (value, if above.is_empty() { label.to_owned() } else { format!("{label} ({})", above.join(" › ")) })
    };
    let sharing = twins(of_facet.iter().map(|&value| (value, labels.get(value))));
    let mut longer = Vec::from_iter(sharing.into_iter().map(with_path));
    let still_sharing = twins(longer.iter().map(|(value, label)| (*value, label.as_str())));
    for (value, label) in longer.iter_mut().filter(|(value, _)| still_sharing.contains(value)) {
        *label = format!("{} ({})", labels.get(*value), values.names.slug(*value));
    }
    longer
}

fn twins<'a>(labelled: impl Iterator<Item = (ValueId, &'a str)>) -> HashSet<ValueId> {
    let mut last_with = HashMap::new();
    labelled.filter_map(|(value, label)| Some([value, last_with.insert(label, value)?])).flatten().collect()
}
