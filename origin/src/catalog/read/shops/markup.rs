//! The traces of HTML and of spreadsheets in a shop's texts.

use html5gum::{Token, Tokenizer};

/// `H&amp;K` is `H&K`.
pub fn without_entities(text: &str) -> String {
    if !text.contains('&') || !text.contains(';') {
        return text.to_owned();
    }
    // A title such as `Cable <1 m>` has no tags to drop.
    let escaped = text.replace('<', "&lt;");
    let piece = |token| match token {
        Token::String(piece) => Some(String::from_utf8_lossy(&piece).into_owned()),
        _ => None,
    };
    Tokenizer::new(&escaped).flatten().filter_map(piece).collect()
}

pub fn has_tags(text: &str) -> bool {
    ["</", "<br", "<BR", "<p>", "<li>", "<img "].iter().any(|tag| text.contains(tag))
}

/// Without the `'` by which an exporter keeps a spreadsheet from taking a text for a formula.
pub fn unescaped(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@', '\t', '\r'])).unwrap_or(cell)
}

/// HTML for a text in which, as WordPress has it, an empty line starts a paragraph and a line break is kept.
pub fn with_paragraphs(text: &str) -> String {
    const BLOCKS: [&str; 12] = ["<p", "<div", "<ul", "<ol", "<li", "<h", "<t", "<d", "<block", "<fig", "<sec", "<!--"];
    let paragraph = |text: &str| match BLOCKS.iter().any(|tag| text.contains(tag)) {
        true => text.to_owned(),
        false => format!("<p>{}</p>", text.replace('\n', "<br>")),
    };
    Vec::from_iter(text.split("\n\n").map(str::trim).filter(|text| !text.is_empty()).map(paragraph)).join("\n")
}

/// Without codes such as `[vc_row]` or `{{widget type="…"}}`, which only the shop can expand. `[sic]` stays.
pub fn without_codes(text: &str, open: &str, close: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once(open)
        && let Some((code, following)) = after.split_once(close)
    {
        let name = code.split(' ').next().unwrap_or_default();
        let is_name =
            name.trim_start_matches('/').bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        kept.push_str(before);
        if !(is_name && (name.contains(['_', '/']) || code.contains('='))) {
            kept.extend([open, code, close]);
        }
        rest = following;
    }
    kept + rest
}

/// A summary and a description as one text, unless the second repeats the first.
pub fn joined(summary: String, description: String) -> String {
    if description.contains(&summary) { description } else { format!("{summary}\n{description}").trim().to_owned() }
}
