//! `facetgate init`

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::catalog::model::{Item, Record};
use crate::catalog::read::faults::take_all;
use crate::catalog::read::{self, Input};
use crate::cli::propose::{Proposal, propose};
use crate::cli::recognise;
use crate::config::Config;
use crate::decode::Invalid;

#[derive(clap::Args)]
pub struct Options {
    /// Propose the id, title, languages and facets from this data file
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Guard the site that has this listing page, and recognise its platform by it
    #[arg(long, value_name = "URL", conflicts_with = "from")]
    guard: Option<String>,
    /// Sets import.encoding, such as windows-1252
    #[arg(long, requires = "from")]
    encoding: Option<String>,
    /// Sets import.date_order
    #[arg(long, requires = "from", value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,
    /// Sets import.decimal_mark
    #[arg(long, requires = "from", value_parser = [".", ","])]
    decimal_mark: Option<String>,
    /// Sets the prices' currency, such as EUR
    #[arg(long, requires = "from", value_name = "CODE")]
    currency: Option<String>,
    /// Sets import.shop_url, the address of the shop that the file is from
    #[arg(long, requires = "from", value_name = "URL")]
    shop_url: Option<String>,
    /// Sets import.sheet
    #[arg(long, requires = "from")]
    sheet: Option<String>,
}

pub async fn run(config: &Path, options: &Options) -> Result<()> {
    let shown = config.display();
    ensure!(!config.exists(), "{shown} exists already; move it away, or name another with --config");
    let program = match config == Path::new(Config::FILE) {
        true => "facetgate".into(),
        false => format!("facetgate --config {shown}"),
    };
    if let Some(url) = &options.guard {
        return guard(config, url, &program).await;
    }
    let import = format!("{program} import");
    let Some(from) = &options.from else {
        create(config, &Proposal::default().to_string())?;
        println!("Wrote {shown}. Add a [[facet]] for each filter, then run: {import} FILE");
        return Ok(());
    };

    let mut variables = Config::variables();
    for (key, flag) in [
        ("ENCODING", &options.encoding),
        ("DATE_ORDER", &options.date_order),
        ("SHEET", &options.sheet),
        ("DECIMAL_MARK", &options.decimal_mark),
        ("SHOP_URL", &options.shop_url),
    ] {
        variables.extend(flag.clone().map(|value| (format!("FACETGATE_IMPORT__{key}"), value)));
    }
    let settings = Config::parse(&Proposal::default().to_string(), config, variables.clone())?;
    let input = Input::file(from, &from.display().to_string())?;
    let mut proposal = propose(&input, &settings.import).map_err(|error| {
        // There is no file yet in which to change the setting that a message names.
        let message = format!("{error:#}");
        let flag = ["encoding", "sheet", "decimal_mark", "date_order"]
            .into_iter()
            .find(|key| message.contains(&format!("`import.{key}`")));
        let flag = flag.map(|key| key.replace('_', "-"));
        anyhow!("{message}{}", flag.map(|flag| format!(" (for init, use --{flag})")).unwrap_or_default())
    })?;
    if let Some(currency) = proposal.currency() {
        *currency = options.currency.clone().or(currency.take());
        if currency.is_none() {
            proposal.advice.push("The file names no currency. To show one, set the price facet's currency.".into());
        }
    }
    let text = proposal.to_string();
    let proposed = Config::parse(&text, config, variables)?;
    create(config, &text)?;

    let facets: Vec<_> = proposal.facets.iter().map(|facet| facet.name.as_str()).collect();
    println!("Wrote {shown}.");
    println!("  id:        {}", proposal.ids());
    println!("  languages: {}", proposed.site.languages.join(", "));
    println!("  facets:    {}", if facets.is_empty() { "none".into() } else { facets.join(", ") });
    let sorts = Vec::from_iter(proposal.sorts().into_iter().map(|(name, ..)| name));
    if !sorts.is_empty() {
        println!("  sorts:     {}", sorts.join(", "));
    }
    proposal.advice.iter().for_each(|advice| println!("{advice}"));
    match rehearse(&input, &proposed) {
        Ok(items) => println!("It reads {items} items. Look it over, then run: {import} {}", from.display()),
        Err(error) => eprintln!("warning: the file will not import yet: {error:#}"),
    }
    Ok(())
}

async fn guard(config: &Path, url: &str, program: &str) -> Result<()> {
    let page = recognise::fetch(url).await?;
    let proposal = recognise::propose(&page)?;
    let text = proposal.to_string();
    let listen = Config::parse(&text, config, Config::variables())?.server.listen;
    create(config, &text)?;

    println!("Wrote {}.", config.display());
    println!("  dialect:  {}", proposal.dialects.join(", "));
    println!("  paths:    {}", proposal.path);
    if !proposal.filters.is_empty() {
        println!("  filters:  {}", proposal.filters.join(", "));
    }
    println!("  upstream: {}", proposal.origin);
    if proposal.filter_links == 0 {
        eprintln!("warning: the page has no links to filters; try a filtered URL with: {program} explain URL");
    }
    println!("Run `{program} serve`, and send the site's visitors to {listen}.");
    println!("If the upstream's name will then lead there too, first set guard.upstream to the site's own server.");
    Ok(())
}

fn create(path: &Path, text: &str) -> Result<()> {
    std::fs::File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot create {}; name another file with --config", path.display()))
}

/// Counts the items, with the checks of an import that need no database.
fn rehearse(input: &Input, config: &Config) -> Result<usize> {
    let mut ids = HashSet::new();
    take_all(read::records(input, config)?, |located| {
        if let (Record::Item(item), false) = (located.record, located.is_unlisted) {
            let blame =
                |invalid: Invalid| located.place.blame_key(located.row, located.columns.as_deref(), invalid.into());
            let Item { id, facets, .. } = item.validated().map_err(blame)?;
            if let Some(name) = facets.keys().find(|name| config.facets.iter().all(|facet| facet.name != **name)) {
                bail!("{}: `{name}` cannot be a facet of this site; rename it in the file", located.place);
            }
            ensure!(
                !ids.contains(&id),
                "{}: the id `{id}` is repeated; remove one, or change `import.columns.id`",
                located.place
            );
            ids.insert(id);
        }
        Ok(())
    })?;
    Ok(ids.len())
}
