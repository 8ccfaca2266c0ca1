//! `[[sort]]`: an order of the site's own.

use std::collections::HashSet;

use facetgate_shared::route::FacetId;
use facetgate_shared::rules::MAX_SORTS;
use facetgate_shared::slug::fold;
use serde::Deserialize;

use super::Config;
use super::check::url_name;
use crate::decode::{Invalid, Text};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnSort {
    pub name: String,
    pub label: Option<Text>,
    by: String,
    #[serde(default)]
    pub descending: bool,
    /// The range facet that `by` names; `None` for the title.
    #[serde(skip)]
    pub facet: Option<FacetId>,
}

impl Config {
    pub fn sorts_by_title(&self) -> bool {
        self.sorts.iter().any(|sort| sort.facet.is_none())
    }

    pub(super) fn check_sorts(&mut self) -> Result<(), Invalid> {
        Invalid::unless(self.sorts.len() <= MAX_SORTS, "sort", || {
            format!("a site can have {MAX_SORTS} sorts at most")
        })?;
        let mut seen = HashSet::from(["featured".to_owned()]);
        for sort in &mut self.sorts {
            sort.name = url_name(&sort.name, "sort.name")?;
            Invalid::unless(seen.insert(sort.name.clone()), "sort.name", || {
                format!("there is a sort named `{}` already; choose another name", sort.name)
            })?;
            let by = fold(sort.by.trim());
            sort.facet = self.facets.iter().position(|facet| facet.name == by && facet.kind().is_range());
            Invalid::unless(sort.facet.is_some() || by == "title", "sort.by", || {
                format!(r#"`{by}` is neither "title" nor a [[facet]] with kind = "range""#)
            })?;
        }
        Ok(())
    }
}
