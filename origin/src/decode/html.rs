//! The words of a piece of HTML.

use html5gum::{DefaultEmitter, Token, Tokenizer};

/// Their content is not for reading.
const UNREAD: [&str; 6] = ["script", "style", "title", "iframe", "noembed", "noframes"];
/// They may stand within a word.
const INLINE: [&str; 16] =
    ["a", "abbr", "b", "bdi", "code", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u"];

/// The text without its tags, with a line for each block.
pub fn html_to_text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut text, mut is_unread) = (String::with_capacity(html.len()), false);
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        let (name, opens) = match &token {
            Token::StartTag(tag) => (&tag.name, true),
            Token::EndTag(tag) => (&tag.name, false),
            Token::String(piece) if !is_unread => {
                text.push_str(&String::from_utf8_lossy(piece));
                continue;
            }
            _ => continue,
        };
        let is_among = |names: &[&str]| names.iter().any(|other| other.as_bytes() == &name[..]);
        is_unread = opens && is_among(&UNREAD);
        if !is_among(&INLINE) {
            text.push('\n');
        }
    }
    Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty())).join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_part_words_and_inline_tags_do_not() {
        let html =
            "<style>p { color: red }</style><p>Wool &amp; <b>s</b>ilk</p><ul><li>Soft<li>1 < 2</ul><!-- note -->";
        assert_eq!(super::html_to_text(html), "Wool & silk\nSoft\n1 < 2");
    }
}
