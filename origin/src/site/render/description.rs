//! An item's description: made safe if it is HTML, and cut short for cards and search results.

use std::sync::LazyLock;

const SUMMARY_CHARS: usize = 160;

static CLEANER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut cleaner = ammonia::Builder::default();
    cleaner.link_rel(Some("nofollow noopener")).add_clean_content_tags(["title", "iframe"]);
    // A relative link meant a page of the shop that the text came from. Here it would be a 404.
    cleaner.attribute_filter(|_, attribute, value| {
        (attribute != "href" || url::Url::parse(value).is_ok()).then_some(value.into())
    });
    cleaner
});

/// Without scripts, styles, forms and frames.
pub(super) fn safe_html(html: &str) -> String {
    // The item's title is the page's only top heading.
    let safe = CLEANER.clean(html).to_string().replace("<h1", "<h2").replace("</h1>", "</h2>");
    // WordPress stores paragraphs as bare lines.
    let has_blocks = ["<p", "<br", "<div", "<li", "<table"].iter().any(|tag| safe.contains(tag));
    if has_blocks { safe } else { safe.trim().replace('\n', "<br>") }
}

/// The start of a plain text, on one line.
pub(super) fn summary(text: &str) -> String {
    let cut = text.char_indices().nth(SUMMARY_CHARS).map(|(at, _)| at);
    let start = &text[..cut.unwrap_or(text.len())];
    let mut summary = String::with_capacity(start.len() + '…'.len_utf8());
    for word in start.split_whitespace() {
        summary.extend([if summary.is_empty() { "" } else { " " }, word]);
    }
    summary + if cut.is_some() { "…" } else { "" }
}
