//! The site in one language: every template that does not depend on an item, in every shape.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use facetgate_shared::dictionary::{Names, Notice};
use facetgate_shared::route::{LanguageId, Lexicon, Sort};
use minijinja::{Value, context};

use super::fragment::Blank::{self, *};
use super::fragment::{Fragment, push_html};
use super::theme::Theme;
use crate::config::Config;

const RIGHT_TO_LEFT: [&str; 9] = ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ur", "yi"];

/// A template's output for every combination of `N` flags.
pub(super) struct Shapes<const N: usize>(Vec<Fragment>);

impl<const N: usize> Shapes<N> {
    pub fn get(&self, flags: [bool; N]) -> &Fragment {
        &self.0[flags.iter().rev().fold(0, |shape, &flag| shape << 1 | usize::from(flag))]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Previous,
    Page,
    Current,
    Gap,
    Next,
}

pub(super) struct Locale {
    pub tag: String,
    pub site_name: String,
    pub wording: BTreeMap<String, String>,
    /// What every template gets.
    pub context: Value,
    /// `indexable`, `is_item`
    pub layout: Shapes<2>,
    /// By sort: `has_query`, `has_filters`, `has_items`, `finding`
    pub listing: Vec<Shapes<4>>,
    pub facets: Vec<FacetTemplates>,
    pub pager: Fragment,
    /// By [`Step`]: `link`
    pub steps: Vec<Shapes<1>>,
    pub notice: Notice,
}

pub(super) struct FacetTemplates {
    pub label: String,
    /// `has_finder`, `finding`, `has_options`
    pub section: Shapes<3>,
    /// `link`, `selected`, `disabled`
    pub option: Shapes<3>,
    /// `link`
    pub chip: Shapes<1>,
}

/// Runs templates ahead of requests, with markers in place of what differs from page to page.
struct Prerenderer<'a> {
    theme: &'a Theme,
    context: Value,
}

impl Prerenderer<'_> {
    fn fragment(&self, template: &str, blanks: &[Blank], extra: Value) -> Result<Fragment> {
        Ok(Fragment::new(
            &self.theme.render(template, context!(..extra, ..Blank::context(blanks), ..self.context.clone()))?,
        ))
    }

    fn shapes<const N: usize>(
        &self,
        template: &str,
        flags: [&'static str; N],
        blanks: &[Blank],
        extra: Value,
    ) -> Result<Shapes<N>> {
        let shape = |bits: usize| {
            let flags: BTreeMap<_, _> =
                flags.iter().enumerate().map(|(bit, &flag)| (flag, bits >> bit & 1 == 1)).collect();
            self.fragment(template, blanks, context!(..Value::from(flags), ..extra.clone()))
        };
        (0..1 << N).map(shape).collect::<Result<_>>().map(Shapes)
    }
}

impl Locale {
    /// One for each language.
    pub fn all(config: &Config, theme: &Theme) -> Result<Vec<Self>> {
        let names = Names::new(config.rules(), []);
        let keys = &names.rules().languages;
        let wordings = keys.iter().map(|key| theme.wording(key, &keys[0])).collect::<Result<Vec<_>>>()?;
        let describe = |(language, wording): (LanguageId, &BTreeMap<String, String>)| {
            let tag = &config.site.languages[language];
            let right_to_left = keys[language].split('-').any(|part| part == "arab")
                || keys[language].split('-').next().is_some_and(|base| RIGHT_TO_LEFT.contains(&base));
            context! {
                tag => tag.as_str(),
                name => wording.get("language_name").unwrap_or(tag).as_str(),
                dir => if right_to_left { "rtl" } else { "ltr" },
                alternate => config.site.url.clone() + &Alternate(language as u16).marker(),
                switch => Switch(language as u16).marker(),
            }
        };
        let languages: Vec<Value> = wordings.iter().enumerate().map(describe).collect();
        wordings
            .into_iter()
            .enumerate()
            .map(|(language, wording)| Self::new(config, theme, &names, language, wording, &languages))
            .collect()
    }

    fn new(
        config: &Config,
        theme: &Theme,
        names: &Names,
        language: LanguageId,
        wording: BTreeMap<String, String>,
        languages: &[Value],
    ) -> Result<Self> {
        let (key, fallback) = (&names.rules().languages[language], &names.rules().languages[0]);
        let site_name = config.site.name.get(key, fallback).unwrap_or_default().to_owned();
        let context = context! {
            site_name => site_name.as_str(),
            home => names.urls().home(language),
            assets => theme.assets_path(),
            language => languages[language].clone(),
            t => wording.clone(),
        };
        let prerenderer = Prerenderer { theme, context: context.clone() };

        let facet = |(id, facet): (usize, &crate::config::Facet)| {
            let label = facet.label_in(key, fallback).to_owned();
            let about = context!(facet => context!(name => facet.name.as_str(), label => label.as_str(), single => facet.max_values == 1));
            let section = context!(finder_name => names.urls().finder_parameter(id), ..about.clone());
            Ok(FacetTemplates {
                label,
                section: prerenderer.shapes(
                    "facet.html",
                    ["has_finder", "finding", "has_options"],
                    &[Action, KeepQuery, KeepSort, FinderAction, FinderText, Options],
                    section,
                )?,
                option: prerenderer.shapes(
                    "option.html",
                    ["link", "selected", "disabled"],
                    &[Label, Slug, Count, Href, Blank::Value],
                    about.clone(),
                )?,
                chip: prerenderer.shapes("chip.html", ["link"], &[Label, Slug, Href, Blank::Value], about)?,
            })
        };
        let listing = |sort: Sort| {
            let blanks = [Action, Query, KeepQuery, KeepSort, Heading, Total, Chips, Cards, Pager, Facets];
            let known = context!(sort => sort.name(names.rules()), has_facets => !config.facets.is_empty());
            prerenderer.shapes("listing.html", ["has_query", "has_filters", "has_items", "finding"], &blanks, known)
        };
        let step = |kind: &&str| prerenderer.shapes("step.html", ["link"], &[Href, Number], context!(kind => *kind));
        let layout = [Title, Description, Canonical, StructuredData, Body, SearchAction, Query, KeepQuery, KeepSort];
        Ok(Self {
            layout: prerenderer.shapes(
                "layout.html",
                ["indexable", "is_item"],
                &layout,
                context!(languages => languages.to_vec()),
            )?,
            listing: Sort::all(names.rules()).map(listing).collect::<Result<_>>()?,
            facets: config.facets.iter().enumerate().map(facet).collect::<Result<_>>()?,
            pager: prerenderer.fragment("pager.html", &[Action, KeepQuery, KeepSort, Steps], context!())?,
            steps: ["previous", "page", "current", "gap", "next"].iter().map(step).collect::<Result<_>>()?,
            notice: notice(&prerenderer, &wording["missing_offer"])?,
            tag: config.site.languages[language].clone(),
            site_name,
            wording,
            context,
        })
    }
}

fn notice(prerenderer: &Prerenderer, offer: &str) -> Result<Notice> {
    let page = prerenderer
        .theme
        .render("missing.html", context!(..Blank::context(&[Offer]), ..prerenderer.context.clone()))?;
    let (before, after) =
        page.split_once(&Offer.marker()).context("the theme's templates/missing.html must print {{ offer }}")?;
    let mut notice =
        Notice { before: before.to_owned(), offer: String::new(), after: after.replace(&Offer.marker(), "") };
    push_html(&mut notice.offer, offer);
    Ok(notice)
}
