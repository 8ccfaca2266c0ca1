//! What a request says about who sent it. All of it can be forged but the address.

use std::borrow::Cow;
use std::net::IpAddr;

/// A trait, because in the Worker each answer is a call into JavaScript.
pub trait Visitor {
    /// `name` is in lower case. Several `Cookie` lines are joined with `; `.
    fn header(&self, name: &'static str) -> Option<Cow<'_, str>>;
    fn address(&self) -> Option<IpAddr>;
    /// Whether the browser reached the site through TLS.
    fn is_https(&self) -> bool;
}

/// The part of an address that one customer cannot change: in IPv6 each has a whole /64 to rotate through.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

/// Whether a browser is opening a page, as opposed to fetching a part of one.
pub fn is_page_load(visitor: &impl Visitor) -> bool {
    match visitor.header("sec-fetch-dest") {
        Some(destination) => destination == "document",
        None => visitor.header("upgrade-insecure-requests").is_some(),
    }
}

/// How a request came from one of the site's own pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SiteStep {
    Click,
    Script,
}

/// Browsers send no `Sec-Fetch-*` to a site on plain HTTP. There, and only there, the referrer stands in.
pub(super) fn step_within_site(visitor: &impl Visitor, plain_site: Option<&str>) -> Option<SiteStep> {
    if let Some(site) = visitor.header("sec-fetch-site") {
        let is_script = || visitor.header("sec-fetch-dest").is_some_and(|destination| destination == "empty");
        return (site == "same-origin").then(|| if is_script() { SiteStep::Script } else { SiteStep::Click });
    }
    let site = plain_site?;
    visitor.header("referer")?.strip_prefix(site).filter(|path| path.starts_with('/'))?;
    // Many crawlers send a referrer too, so the rest must look like a browser's.
    visitor.header("accept-language")?;
    if is_page_load(visitor) {
        return Some(SiteStep::Click);
    }
    let is_script = visitor.header("x-requested-with").is_some() || !visitor.header("accept")?.starts_with("text/html");
    is_script.then_some(SiteStep::Script)
}

/// The names and values in a `Cookie` header.
pub(super) fn cookies(header: &str) -> impl Iterator<Item = (&str, &str)> {
    header.split(';').filter_map(|cookie| cookie.trim().split_once('='))
}
