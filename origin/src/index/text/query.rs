//! What a visitor's text asks for. It is only ever words: no character of it is syntax.

use facetgate_shared::route::LanguageId;

use super::analyzer::{Analyzer, Field, TextPart, stem_term, whole_title_term};
use super::tokens::{Token, covering_pieces, normalize, tokens};

/// Words past this many are ignored, which keeps a query within a search server's limit on clauses.
const MAX_WORDS: usize = 24;
/// In characters. A search server's work to find a typo grows with the text.
const MAX_SLIPPED_TITLE: usize = 60;
/// The relevance of a word found exactly in the label of one of the item's values.
const LABEL_WEIGHT: u32 = 1300;
/// For a title that is the query and nothing more.
pub const WHOLE_TITLE_BONUS: u32 = 150;

// How much of a field's weight each kind of match earns, in percent.
const EXACT: u32 = 100;
const STEM: u32 = 80;
const PREFIX: u32 = 70;
const SYNONYM: u32 = 60;
const TYPO: u32 = 50;

/// What an item's `featured` score adds to its relevance. Bounded, so that relevance leads.
pub fn lift(score: i32) -> u32 {
    (score.clamp(-200, 200) + 200) as u32
}

pub enum Pattern {
    AnyOf(Vec<String>),
    Prefix(String),
    Near(Typo),
}

pub struct Typo {
    pub word: String,
    /// Insertions, deletions, substitutions or swaps.
    pub edits: u8,
}

/// A pattern to look for in every field. An item's relevance is that of the best field that has it.
pub struct Probe {
    pub pattern: Pattern,
    percent: u32,
}

impl Probe {
    pub fn weight(&self, part: TextPart) -> u32 {
        part.weight() * self.percent / 100
    }

    pub fn label_weight(&self) -> u32 {
        LABEL_WEIGHT * self.percent / 100
    }
}

pub enum Clause {
    Probe(Probe),
    /// The best of these.
    Any(Vec<Clause>),
    /// The sum of these, which must all match.
    All(Vec<Clause>),
}

pub struct Word {
    pub typed: Clause,
    /// Stands in where `typed` matches nothing in the whole catalog. So an exact match always beats
    /// a mistyped one, and `shirt` does not bring up shorts.
    pub mistyped: Option<Clause>,
}

/// Every word must match. With no words, nothing does.
pub struct TextQuery {
    pub words: Vec<Word>,
    pub whole_title: Pattern,
    /// Stands in where the words together match nothing in the whole catalog: a title that is one typo
    /// away. It catches what no single word shows, such as a lost space or a typo that makes another word.
    pub nearly_a_title: Option<Clause>,
    /// The URL's language, and the fallback.
    languages: Vec<LanguageId>,
}

impl TextQuery {
    pub fn fields(&self, part: TextPart) -> impl Iterator<Item = Field> {
        self.languages.iter().map(move |&language| Field { language, part })
    }
}

/// Words, and the covering pieces of runs.
fn pieces(normalized: &str) -> Vec<Token<'_>> {
    let split = |token| match token {
        Token::Run(run) => covering_pieces(run).into_iter().map(Token::Run).collect(),
        word => vec![word],
    };
    tokens(normalized).flat_map(split).collect()
}

pub(super) fn terms_of(phrase: &str) -> Vec<String> {
    pieces(&normalize(phrase)).iter().map(|token| token.text().to_owned()).collect()
}

fn probe(pattern: Pattern, percent: u32) -> Clause {
    Clause::Probe(Probe { pattern, percent })
}

fn near(word: &str, edits: u8) -> Clause {
    probe(Pattern::Near(Typo { word: word.to_owned(), edits }), TYPO)
}

impl Analyzer {
    pub fn query(&self, text: &str, language: LanguageId) -> TextQuery {
        let text = normalize(text);
        let languages = if language == 0 { vec![0] } else { vec![language, 0] };
        let pieces = pieces(&text);
        let mut words = Vec::new();
        let mut at = 0;
        while at < pieces.len().min(MAX_WORDS) {
            let word = |at: usize| self.word(pieces[at], at + 1 == pieces.len(), &languages);
            match self.synonyms_at(&pieces[at..]) {
                None => {
                    words.push(word(at));
                    at += 1;
                }
                Some((length, mut others)) => {
                    others.push(Clause::All((at..at + length).map(|at| word(at).typed).collect()));
                    words.push(Word { typed: Clause::Any(others), mistyped: None });
                    at += length;
                }
            }
        }
        let title = whole_title_term(&text);
        let may_slip = (4..=MAX_SLIPPED_TITLE).contains(&title.chars().count())
            && pieces.iter().all(|piece| matches!(piece, Token::Word(word) if !word.contains(char::is_numeric)));
        let nearly_a_title = may_slip.then(|| near(&title, 1));
        TextQuery { words, whole_title: Pattern::AnyOf(vec![title]), nearly_a_title, languages }
    }

    fn word(&self, token: Token, is_last: bool, languages: &[LanguageId]) -> Word {
        let exact = probe(Pattern::AnyOf(vec![token.text().to_owned()]), EXACT);
        let Token::Word(word) = token else { return Word { typed: exact, mistyped: None } };

        let mut forms = Vec::new();
        for &language in languages {
            let stem = self.stem(word, language);
            forms.push(stem_term(stem.as_deref().unwrap_or(word)));
            forms.extend(stem.as_deref().map(str::to_owned));
        }
        forms.sort_unstable();
        forms.dedup();
        let mut ways = vec![exact, probe(Pattern::AnyOf(forms), STEM)];
        ways.extend(is_last.then(|| probe(Pattern::Prefix(word.to_owned()), PREFIX)));

        // A wrong digit makes another product number, not a typo.
        let edits = match word.chars().count() {
            _ if word.contains(char::is_numeric) => None,
            // Two edits in a very long word would cost a search server seconds.
            3..=8 | 19..=30 => Some(1),
            9..=18 => Some(2),
            _ => None,
        };
        Word { typed: Clause::Any(ways), mistyped: edits.map(|edits| near(word, edits)) }
    }

    /// The length of the longest phrase with synonyms that `pieces` starts with, and a clause for each synonym.
    fn synonyms_at(&self, pieces: &[Token]) -> Option<(usize, Vec<Clause>)> {
        let starts_with = |phrase: &&Vec<String>| pieces.iter().map(Token::text).take(phrase.len()).eq(phrase.iter());
        let typed = self.synonyms.iter().flatten().filter(starts_with).max_by_key(|phrase| phrase.len())?;
        let others =
            self.synonyms.iter().filter(|group| group.contains(typed)).flatten().filter(|phrase| *phrase != typed);
        let clause = |phrase: &Vec<String>| {
            // However many words a synonym has, together they are worth less than what was typed.
            let percent = SYNONYM * typed.len() as u32 / phrase.len() as u32;
            Clause::All(
                phrase.iter().map(|term| probe(Pattern::AnyOf(vec![term.clone(), stem_term(term)]), percent)).collect(),
            )
        };
        Some((typed.len(), others.map(clause).collect()))
    }
}
