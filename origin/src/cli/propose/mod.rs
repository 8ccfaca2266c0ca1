//! A configuration that suits a data file. A module imports only those declared above it.

mod proposal;

mod profile;
mod survey;

mod kinds;

mod facets;

mod fields;
mod shops;

#[cfg(test)]
mod tests;

use anyhow::Result;
pub use proposal::Proposal;
use survey::Finding;

use crate::catalog::read::Input;
use crate::config::{DecimalMark, Import};

/// Reads the whole input once. Of `import`, only what it takes to find the cells applies.
pub fn propose(input: &Input, import: &Import) -> Result<Proposal> {
    let mut proposal = Proposal::default();
    match Finding::of(input, import)? {
        Finding::Shop(shop, export) => shops::propose(shop, &export, import, &mut proposal),
        Finding::Other(survey) => {
            let others = fields::assign(&survey, &input.name, &mut proposal)?;
            facets::choose(&survey, &others, &mut proposal);
        }
    }
    if let Some(mark) = import.decimal_mark {
        proposal.set("decimal_mark", if mark == DecimalMark::Comma { "," } else { "." });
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
