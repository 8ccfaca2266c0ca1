//! A configuration that suits a data file. A module imports only those declared above it.

mod proposal;

mod profile;
mod survey;

mod facets;

mod fields;
mod shops;

#[cfg(test)]
mod tests;

use anyhow::Result;
pub use proposal::Proposal;
use survey::Survey;

use crate::catalog::read::Input;
use crate::config::Import;

/// Reads the whole input once. Of `import`, only what it takes to find the cells applies.
pub fn propose(input: &Input, import: &Import) -> Result<Proposal> {
    let survey = Survey::of(input, import)?;
    let mut proposal = Proposal::default();
    if !shops::recognise(&survey, &mut proposal) {
        let others = fields::assign(&survey, &input.name, &mut proposal)?;
        facets::choose(&survey, &others, &mut proposal);
    }
    if let Some(encoding) = import.encoding {
        proposal.set("encoding", encoding.name().to_lowercase());
    }
    if let Some(sheet) = &import.sheet {
        proposal.set("sheet", sheet.as_str());
    }
    if let Some(order) = import.date_order {
        proposal.set_date_order(order);
    }
    Ok(proposal)
}
