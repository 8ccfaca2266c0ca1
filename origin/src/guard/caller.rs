//! Who sent a request: the peer, or whoever a proxy that we trust says it speaks for.

use std::borrow::Cow;
use std::net::{IpAddr, SocketAddr};

use axum::http::header::COOKIE;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use facetgate_shared::challenge::Visitor;
use facetgate_shared::protocol::CLIENT_HEADER;
use ipnet::IpNet;

pub(super) const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
pub(super) const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub headers: &'a HeaderMap,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Peer(IpAddr),
    /// A proxy, which may stand behind these others.
    Proxy(Option<IpAddr>, &'a [IpNet]),
    Worker,
}

pub(super) fn is_among(address: IpAddr, networks: &[IpNet]) -> bool {
    networks.iter().any(|network| network.contains(&address.to_canonical()))
}

impl<'a> Caller<'a> {
    pub fn connected(headers: &'a HeaderMap, peer: IpAddr, trusted: &'a [IpNet]) -> Self {
        Self {
            headers,
            source: if is_among(peer, trusted) { Source::Proxy(Some(peer), trusted) } else { Source::Peer(peer) },
        }
    }

    /// For a proxy's question about a visitor. Our answer goes back to that proxy, so a false address gains it nothing.
    pub fn described(headers: &'a HeaderMap, trusted: &'a [IpNet]) -> Self {
        Self { headers, source: Source::Proxy(None, trusted) }
    }

    /// For a request that has the edge's secret.
    pub fn from_worker(headers: &'a HeaderMap) -> Self {
        Self { headers, source: Source::Worker }
    }
}

fn text(value: &HeaderValue) -> Cow<'_, str> {
    // Another program's cookie need not be UTF-8.
    value.to_str().map_or_else(|_| String::from_utf8_lossy(value.as_bytes()), Cow::Borrowed)
}

/// Some proxies add the port.
fn parse_address(text: &str) -> Option<IpAddr> {
    let text = text.trim();
    text.parse().or_else(|_| text.parse().map(|address: SocketAddr| address.ip())).ok()
}

impl Visitor for Caller<'_> {
    fn header(&self, name: &'static str) -> Option<Cow<'_, str>> {
        if name == "cookie" {
            return self.headers.get_all(COOKIE).into_iter().map(text).reduce(|all, line| all + "; " + line);
        }
        // Comparing a request's few names costs less than checking and hashing this one.
        self.headers.iter().find(|(found, _)| found.as_str() == name).map(|(_, value)| text(value))
    }

    fn address(&self) -> Option<IpAddr> {
        let (mut nearest, trusted) = match self.source {
            Source::Peer(address) => return Some(address),
            Source::Worker => return parse_address(&self.header(CLIENT_HEADER)?),
            Source::Proxy(address, trusted) => (address, trusted),
        };
        // Each proxy appends the address that it saw. Left of the first that we do not trust, the visitor wrote the list.
        let lines = self.headers.get_all(FORWARDED_FOR).into_iter().rev();
        for hop in lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')) {
            nearest = Some(parse_address(str::from_utf8(hop).ok()?)?);
            if nearest.is_some_and(|address| !is_among(address, trusted)) {
                break;
            }
        }
        nearest
    }

    /// A browser names its scheme when it posts a form. A false one only spoils the sender's own cookie.
    fn is_https(&self) -> bool {
        match self.header("origin") {
            Some(origin) if origin != "null" => origin.starts_with("https:"),
            _ => self.headers.get(FORWARDED_PROTO).is_some_and(|scheme| scheme == "https"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forwarded_address_counts_only_as_far_as_trusted_proxies_wrote_it() {
        let trusted = ["10.0.0.0/8".parse().unwrap()];
        for (peer, lines, expected) in [
            ("192.0.2.1", &["198.51.100.1"][..], Some("192.0.2.1")),
            ("10.0.0.1", &[], Some("10.0.0.1")),
            ("::ffff:10.0.0.1", &["198.51.100.1, 192.0.2.1:443", "10.0.0.2"], Some("192.0.2.1")),
            ("10.0.0.1", &["é, 2001:db8::1"], Some("2001:db8::1")),
            ("10.0.0.1", &["192.0.2.1, unknown"], None),
        ] {
            let headers = HeaderMap::from_iter(
                lines.iter().map(|line| (FORWARDED_FOR, HeaderValue::from_bytes(line.as_bytes()).unwrap())),
            );
            let caller = Caller::connected(&headers, peer.parse().unwrap(), &trusted);
            assert_eq!(caller.address(), expected.and_then(parse_address), "{peer} {lines:?}");
        }
    }
}
