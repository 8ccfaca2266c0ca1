//! Bringing the numbers and dates of range facets to the spelling that records have.

use anyhow::Result;
use facetgate_shared::number::Number;
use facetgate_shared::rules::FacetKind;
use facetgate_shared::slug::fold;

use super::date::{Calendar, DateReadings};
use super::entry::{Entries, Entry};
use super::number::{Author, Notation, NumberReadings, not_a_number};
use crate::catalog::model::{Facets, Item, Record, number_in};
use crate::config::Config;
use crate::decode::Invalid;

enum Convention {
    Numbers(Notation),
    Dates(Calendar),
}

/// The conventions of one file.
pub struct Ranges {
    facets: Vec<(String, Convention)>,
    /// Former prices are written as this facet's numbers are.
    price: Option<String>,
    blanks: Vec<String>,
    looked_ahead: bool,
}

impl Ranges {
    /// `None` if no facet is a range.
    pub fn new(config: &Config) -> Option<Self> {
        let import = &config.import;
        let facets = Vec::from_iter(config.facets.iter().filter_map(|facet| {
            let convention = match facet.kind() {
                FacetKind::Numbers => Convention::Numbers(Notation::new(import.decimal_mark, facet.currency.clone())),
                FacetKind::Dates => Convention::Dates(Calendar::new(import.date_order)),
                FacetKind::List | FacetKind::Tree => return None,
            };
            Some((facet.name.clone(), convention))
        }));
        let price = config.price_facet().map(|id| config.facets[id].name.clone());
        let blanks = import.blanks.iter().map(|text| fold(text.trim()).into_owned()).collect();
        (!facets.is_empty()).then_some(Self { facets, price, blanks, looked_ahead: false })
    }

    /// `reopen` reads the file again, for a value that only a later one can settle.
    pub fn read(&mut self, entry: &mut Entry, reopen: impl Fn() -> Result<Entries>) -> Result<()> {
        let author = entry.author();
        let Record::Item(item) = &mut entry.record else { return Ok(()) };
        for index in 0..self.facets.len() {
            let name = self.facets[index].0.clone();
            for (is_former, text) in texts(item, &name, self.price.as_ref() == Some(&name)) {
                if text.trim().is_empty() || (!self.blanks.is_empty() && self.is_blank(text)) {
                    text.clear();
                    continue;
                }
                if !self.looked_ahead && self.facets[index].1.is_unsure_of(text) {
                    self.look_ahead(reopen()?);
                }
                let key = || if is_former { "former_price".into() } else { format!("facets.{name}") };
                *text = self.facets[index].1.read(text, author).map_err(|problem| Invalid::new(key(), problem))?;
            }
        }
        if let Some(prices) =
            self.price.as_ref().filter(|_| entry.has_sale_price).and_then(|name| item.facets.get_mut(name))
        {
            let sale = prices.first().and_then(|price| Number::parse(price)).filter(|sale| *sale > Number::default());
            let is_no_higher =
                |regular: &mut String| sale.is_none_or(|sale| Number::parse(regular).is_some_and(|it| it <= sale));
            item.former_price.take_if(is_no_higher).into_iter().for_each(|regular| *prices = vec![regular]);
        }
        Ok(())
    }

    fn is_blank(&self, text: &str) -> bool {
        self.blanks.iter().any(|blank| *blank == fold(text.trim()))
    }

    /// A fault ahead is reported when the reading gets there.
    fn look_ahead(&mut self, entries: Entries) {
        self.looked_ahead = true;
        for mut entry in entries.flatten() {
            let author = entry.author();
            let Record::Item(item) = &mut entry.record else { continue };
            for (name, convention) in &mut self.facets {
                texts(item, name, self.price.as_ref() == Some(name))
                    .for_each(|(_, text)| convention.learn(text, author));
            }
        }
    }
}

/// Every text that the item and its variants have in a facet, each with whether it is a former price.
fn texts<'a>(item: &'a mut Item, facet: &'a str, is_price: bool) -> impl Iterator<Item = (bool, &'a mut String)> {
    let of_one = move |(facets, former): (&'a mut Facets, &'a mut Option<String>)| {
        let values = facets.iter_mut().filter(move |(name, _)| fold(name.trim()) == facet);
        let former = former.iter_mut().filter(move |_| is_price).map(|text| (true, text));
        values.flat_map(|(_, texts)| texts).map(|text| (false, text)).chain(former)
    };
    let variants = item.variants.iter_mut().map(|variant| (&mut variant.facets, &mut variant.former_price));
    std::iter::once((&mut item.facets, &mut item.former_price)).chain(variants).flat_map(of_one)
}

impl Convention {
    fn is_unsure_of(&self, text: &str) -> bool {
        match self {
            Self::Numbers(_) if !text.contains(['.', ',', '．', '，']) => false,
            Self::Numbers(notation) => NumberReadings::parse(text.trim()).is_some_and(|it| notation.is_unsure_of(&it)),
            Self::Dates(calendar) => DateReadings::parse(text).is_ok_and(|date| calendar.is_unsure_of(&date)),
        }
    }

    fn learn(&mut self, text: &str, author: Author) {
        match self {
            Self::Numbers(notation) => {
                NumberReadings::parse(text.trim()).iter().for_each(|it| notation.learn_mark(it, author))
            }
            Self::Dates(calendar) => DateReadings::parse(text).iter().for_each(|date| calendar.learn(date)),
        }
    }

    fn read(&mut self, text: &str, author: Author) -> Result<String, String> {
        match self {
            Self::Numbers(notation) => {
                let number = NumberReadings::parse(text.trim()).ok_or_else(|| not_a_number(text))?;
                Ok(notation.read(&number, author)?.to_string())
            }
            Self::Dates(calendar) => {
                // The day counts as it is written, although an offset may put it on another in UTC.
                if let Some((year, month, day)) = number_in(FacetKind::Dates, text).map(|date| date.date()) {
                    return Ok(format!("{year:04}-{month:02}-{day:02}"));
                }
                let date = DateReadings::parse(text).map_err(|_| {
                    format!("`{text:.64}` is not a date; write it like 2026-01-31, or name it in `import.blanks`")
                })?;
                Ok(calendar.read(&date).map_err(|invalid| invalid.problem)?.civil().date().to_string())
            }
        }
    }
}
