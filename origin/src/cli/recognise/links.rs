//! The URLs that a page leads to.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use url::Url;

use super::FetchedPage;

/// The page's own URL, its links, and a URL for each choice in its GET forms. Other sites' are left out.
pub(super) fn on_site(page: &FetchedPage) -> Vec<Url> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut links, mut form, mut select) = (vec![page.url.clone()], None::<Url>, None::<String>);
    let mut base = page.url.clone();
    for token in Tokenizer::new_with_emitter(&page.html, emitter).flatten() {
        let Token::StartTag(tag) = token else { continue };
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|text| String::from_utf8_lossy(text).into_owned());
        let is = |name, value: &str| attribute(name).is_some_and(|found| found.eq_ignore_ascii_case(value));
        let choice = |name: Option<String>| {
            let mut url = form.clone()?;
            url.query_pairs_mut().clear().append_pair(&name?, &attribute("value")?);
            Some(url)
        };
        match &tag.name[..] {
            b"base" => base = attribute("href").and_then(|href| base.join(&href).ok()).unwrap_or(base),
            b"a" => links.extend(attribute("href").and_then(|href| base.join(&href).ok())),
            b"input" if is("type", "checkbox") || is("type", "radio") => links.extend(choice(attribute("name"))),
            b"option" => links.extend(choice(select.clone())),
            b"select" => select = attribute("name"),
            b"form" => {
                let action = attribute("action").map_or(Ok(page.url.clone()), |action| base.join(&action));
                form = action.ok().filter(|_| !is("method", "post"));
            }
            _ => {}
        }
    }
    // A site that is read at its own server's address still links to its public one, with the same path.
    let own = |link: &Url| link.host() == page.url.host() || link.path() == page.url.path();
    links.retain(|link| matches!(link.scheme(), "http" | "https") && own(link));
    links
}
