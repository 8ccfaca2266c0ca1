//! Reading the configuration.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use config::{Environment, File, FileFormat, Map};

use super::Config;
use crate::decode;

impl Config {
    /// Reads `path`, then applies the environment. Variables alone will do if they give `site.url`.
    pub fn load(path: &Path) -> Result<Self> {
        let variables = Self::variables();
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() != ErrorKind::NotFound => bail!("cannot read {}: {error}", path.display()),
            Err(_) if path == Path::new(Self::FILE) && variables.contains_key("FACETGATE_SITE__URL") => Vec::new(),
            Err(_) => bail!(
                "{} does not exist; write one with `facetgate init`, or name another with --config",
                path.display()
            ),
        };
        let text =
            decode::utf8(&bytes).with_context(|| format!("{} is not UTF-8; save it as UTF-8", path.display()))?;
        Self::parse(&text, path, variables)
    }

    pub const FILE: &str = "facetgate.toml";

    /// The `FACETGATE_SECTION__KEY` variables of this process.
    pub fn variables() -> Map<String, String> {
        let readable =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        readable.filter(|(name, _)| name.starts_with("FACETGATE_") && name.contains("__")).collect()
    }

    pub fn parse(text: &str, path: &Path, variables: Map<String, String>) -> Result<Self> {
        // The file goes alone first, because only its own parser knows the line of a mistake.
        // The line is not quoted: it may hold a secret.
        toml::from_str::<Self>(text).map_err(|error| {
            let before = &text[..error.span().map_or(0, |span| span.start)];
            let key = before
                .rsplit('\n')
                .next()
                .and_then(|line| line.split_once('='))
                .map(|(key, _)| format!(" `{}`:", key.trim()));
            anyhow!(
                "{}:{}:{} {}",
                path.display(),
                before.matches('\n').count() + 1,
                key.unwrap_or_default(),
                error.message()
            )
        })?;
        let environment =
            Environment::with_prefix("FACETGATE").prefix_separator("_").separator("__").source(Some(variables));
        let layers =
            config::Config::builder().add_source(File::from_str(text, FileFormat::Toml)).add_source(environment);
        let mut config: Self =
            layers.build().and_then(config::Config::try_deserialize).context("in a FACETGATE_SECTION__KEY variable")?;
        config.folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        config.validated().with_context(|| format!("in {}", path.display()))
    }
}
