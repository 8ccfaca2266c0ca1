//! Patterns for names and paths. `*` stands for any text, and ASCII case makes no difference.

/// PHP turns a dot, a space or a lone `[` in a name into `_`, so a pattern's `_` stands for those too.
#[inline]
pub fn matches_name(pattern: &str, name: &str) -> bool {
    matches(pattern, name, |wanted, found| {
        wanted.eq_ignore_ascii_case(&found) || (wanted == b'_' && matches!(found, b'.' | b' ' | b'+' | b'['))
    })
}

#[inline]
pub fn matches_path(pattern: &str, path: &str) -> bool {
    matches(pattern, path, |wanted, found| wanted.eq_ignore_ascii_case(&found))
}

/// Only the last `*` is ever retried, so the time is at most the product of the two lengths.
#[inline]
fn matches(pattern: &str, text: &str, fits: impl Fn(u8, u8) -> bool) -> bool {
    let (mut pattern, mut text) = (pattern.as_bytes(), text.as_bytes());
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        match (pattern, text, retry) {
            ([b'*'], ..) | ([], [], _) => return true,
            ([b'*', rest @ ..], ..) => (pattern, retry) = (rest, Some((rest, text))),
            ([wanted, rest @ ..], [found, unread @ ..], _) if fits(*wanted, *found) => (pattern, text) = (rest, unread),
            (_, _, Some((after_star, [_, unread @ ..]))) => {
                let start = after_star.first().and_then(|&first| unread.iter().position(|&byte| fits(first, byte)));
                let Some(start) = start else { return false };
                (pattern, text, retry) = (after_star, &unread[start..], Some((after_star, &unread[start..])));
            }
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn naive(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|skipped| naive(rest, &text[skipped..])),
            [first, rest @ ..] => text.first() == Some(first) && naive(rest, &text[1..]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_pattern_matches_what_trying_every_split_matches(pattern in "[ab*]{0,6}", text in "[ab]{0,8}") {
            prop_assert_eq!(matches_path(&pattern, &text.to_uppercase()), naive(pattern.as_bytes(), text.as_bytes()));
        }
    }
}
