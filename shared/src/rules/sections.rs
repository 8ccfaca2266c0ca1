//! Tagged sections: settings that were added after the dictionary file's format was fixed.
//!
//! A section is a tag, a length and that many bytes, in postcard. A reader skips the tags that it does not know, so
//! a section must be one that an older Worker can safely do without.

use serde::Serialize;

use super::Rules;

/// A guard's [`Reading`](crate::dialect::Reading).
const READING: u32 = 1;
/// A guard's [`ChallengeRules`](super::ChallengeRules).
const CHALLENGE: u32 = 2;

/// Every section that `rules` need. Empty if they need none.
pub fn write(rules: &Rules) -> Vec<u8> {
    let mut sections = Vec::new();
    if let Some(guard) = &rules.guard {
        push(&mut sections, READING, &guard.reading);
        push(&mut sections, CHALLENGE, &guard.challenge);
    }
    sections
}

fn push(sections: &mut Vec<u8>, tag: u32, settings: &impl Serialize) {
    let section = postcard::to_allocvec(settings).and_then(|bytes| postcard::to_allocvec(&(tag, bytes)));
    sections.extend(section.expect("postcard can write every setting"));
}

/// Puts the settings of each known section into `rules`. `None` if the sections are damaged.
pub fn read(mut sections: &[u8], rules: &mut Rules) -> Option<()> {
    while !sections.is_empty() {
        let ((tag, bytes), rest) = postcard::take_from_bytes::<(u32, &[u8])>(sections).ok()?;
        match tag {
            READING => rules.guard.as_mut()?.reading = postcard::from_bytes(bytes).ok()?,
            CHALLENGE => rules.guard.as_mut()?.challenge = postcard::from_bytes(bytes).ok()?,
            _ => {}
        }
        sections = rest;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::Reading;
    use crate::dictionary::{Compiled, Dictionary};
    use crate::route::Lexicon;

    fn released_rules() -> Rules {
        let file = include_bytes!("../../../tests/formats/guard-dictionary-1.bin");
        Compiled::decode(file.to_vec()).unwrap().names().rules().clone()
    }

    fn with_open_filters(open_filters: usize) -> Rules {
        let mut rules = released_rules();
        let reading = &mut rules.guard.as_mut().unwrap().reading;
        *reading = Reading { open_filters: Some(open_filters), ..reading.clone() };
        rules
    }

    #[test]
    fn a_reader_takes_the_sections_that_it_knows_and_skips_the_others() {
        let (written, mut sections, mut rules) = (with_open_filters(2), Vec::new(), released_rules());
        push(&mut sections, 900, &"from a later release");
        sections.extend(write(&written));
        assert_eq!(read(&sections, &mut rules), Some(()));
        assert_eq!(rules, written);
        assert_eq!(read(&sections[..sections.len() - 1], &mut rules), None);
    }

    #[test]
    fn a_reader_that_knows_no_sections_guards_no_path() {
        let front = postcard::to_allocvec(&with_open_filters(1)).unwrap();
        let rules: Rules = postcard::from_bytes(&front).unwrap();
        assert!(rules.guard.unwrap().reading.paths.is_empty());
    }
}
