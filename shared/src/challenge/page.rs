//! The challenge's page. It has no link, so a crawler's way ends here.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::form::with_parameter;
use super::key::{Ticket, WORK_BITS};
use super::visitor::Visitor;
use super::wording::{self, Wording};
use crate::verdict::Verdict;

const STYLE: &str = "body{font:1.1rem/1.5 system-ui,sans-serif;max-width:28rem;margin:20vh auto 0;padding:1rem;\
    text-align:center}button{font:inherit;padding:.7rem 2.5rem;border:2px solid;border-radius:.5rem;\
    background:CanvasText;color:Canvas;cursor:pointer}small{display:block;margin-top:2rem}";

static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = include_str!("page.js").lines().map(str::trim);
    lines.filter(|line| !line.starts_with(['/', '*'])).collect()
});

/// The page's `Content-Security-Policy`. It has no `form-action`, which would also forbid the site's own redirects.
pub fn page_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        let script = STANDARD.encode(Sha256::digest(&*SCRIPT));
        format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'")
    });
    &POLICY
}

/// The page in the visitor's language, or else in `site_language`.
pub fn page(visitor: &impl Visitor, site_language: &str, target: &str, verdict: Verdict, ticket: Ticket) -> String {
    static BITS: LazyLock<String> = LazyLock::new(|| WORK_BITS.to_string());
    let Wording { language, direction, title, text, button, hint, too_long } =
        wording::choose(&visitor.header("accept-language").unwrap_or_default(), site_language);
    // No pass opens a URL that is too long, so that page does not go on by itself.
    let goes_on = verdict != Verdict::TooLong;
    let action = with_parameter(target, "");

    let mut html = String::with_capacity(SCRIPT.len() + action.len() + 1536);
    html.extend(["<!doctype html>\n<html lang=\"", language, "\" dir=\"", direction, "\"><meta charset=\"utf-8\">"]);
    html.push_str("<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">");
    html.push_str("<meta name=\"color-scheme\" content=\"light dark\">");
    html.extend(["<title>", title, "</title><style>", STYLE, "</style>\n<main><h1>", title, "</h1><p>"]);
    html.extend([if goes_on { text } else { too_long }, "</p><form method=\"post\" action=\""]);
    // The URL's quotes and angle brackets are percent-encoded already.
    for piece in action.split_inclusive('&') {
        html.extend([piece, if piece.ends_with('&') { "amp;" } else { "" }]);
    }
    html.push_str("\" data-ticket=\"");
    ticket.push_to(&mut html);
    html.extend(["\" data-bits=\"", &BITS, "\"><button>", button, "</button></form>"]);
    match goes_on {
        true => html.extend(["<small>", hint, "</small></main>\n<script>", &SCRIPT, "</script>\n"]),
        false => html.push_str("</main>\n"),
    }
    html
}
