//! The values that an edit adds or changes, and their slugs.

use std::collections::{BTreeSet, HashMap};

use facetgate_shared::route::ValueId;
use facetgate_shared::slug::slugify;
use indexmap::IndexSet;

use crate::catalog::model::{Label, Revision, Value, Vocabulary};
use crate::decode::Invalid;

/// The vocabulary during one edit. New values get their slugs at the end, so that a label record
/// has the same effect wherever it stands in a file.
pub(super) struct Draft {
    pub vocabulary: Vocabulary,
    pub changed: BTreeSet<ValueId>,
    is_settled: bool,
    revision: Revision,
}

impl Draft {
    pub fn new(vocabulary: Vocabulary, revision: Revision) -> Self {
        Self { vocabulary, changed: BTreeSet::new(), is_settled: true, revision }
    }

    /// The id of the value with this text, which is added if it is new.
    pub fn id_of(&mut self, facet: &str, text: &str) -> ValueId {
        self.vocabulary.find(facet, text).unwrap_or_else(|| {
            let id = self.vocabulary.limit();
            self.set(id, Value { facet: facet.to_owned(), text: text.to_owned(), ..Value::default() });
            id
        })
    }

    /// The value that `label` is for, which is added if it is new.
    pub fn value_of(&mut self, label: &Label) -> (ValueId, Value) {
        let id = self.id_of(&label.facet, &label.value);
        (id, self.vocabulary.get(id).cloned().unwrap_or_default())
    }

    /// `value` with the label's text. It keeps its slug and its aliases where `label` has none.
    pub fn labelled(&self, value: &Value, label: Label) -> Value {
        let (mut value, mut former_slugs) = (value.clone(), label.former_slugs);
        // An export leaves this one unsaid.
        if value.slug.is_empty() && former_slugs.is_empty() && label.slug.is_some() {
            let natural = slugify(&label.value);
            former_slugs.extend(label.aliases.iter().flatten().find(|alias| **alias == natural).cloned());
        }
        if let Some(slug) = label.slug.filter(|slug| *slug != value.slug) {
            let former = std::mem::replace(&mut value.slug, slug);
            if !former.is_empty() {
                former_slugs.push(former);
                value.renamed = self.revision;
            }
        }
        let all: IndexSet<String> = value.former_slugs.drain(..).chain(former_slugs).collect();
        value.former_slugs = all.into_iter().filter(|former| *former != value.slug).collect();
        if let Some(aliases) = label.aliases.filter(|aliases| *aliases != value.other_names()) {
            value.aliases = aliases;
        }
        Value { text: label.value, label: label.label, ..value }
    }

    pub fn set(&mut self, id: ValueId, value: Value) {
        if self.vocabulary.get(id) != Some(&value) {
            self.vocabulary.set(id, value);
            self.changed.insert(id);
            self.is_settled = false;
        }
    }

    /// Gives each new value a slug of its own, and checks that no two values share one.
    pub fn settle(&mut self) -> Result<(), Invalid> {
        if self.is_settled {
            return Ok(());
        }
        let mut taken = Taken::of(&self.vocabulary)?;
        let unnamed =
            |id: &ValueId| Some((*id, self.vocabulary.get(*id).filter(|value| value.slug.is_empty())?.clone()));
        let mut waiting: Vec<(ValueId, Value)> = self.changed.iter().filter_map(unnamed).collect();

        // Three rounds, so that `C` gets `c` before `C++` can, and `C 2` gets `c-2` before a suffix does.
        for round in [Round::Exact, Round::Natural, Round::Suffixed] {
            waiting.retain_mut(|(id, value)| {
                let Some(slug) = taken.claim(value, round) else { return true };
                self.vocabulary.set(*id, Value { slug, ..std::mem::take(value) });
                false
            });
        }
        self.is_settled = true;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Exact,
    Natural,
    Suffixed,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Slug,
    Alias,
}

/// By facet and name.
struct Taken {
    names: HashMap<(String, String), Use>,
    /// The last suffix tried on each slug, which keeps many collisions from taking quadratic time.
    suffixes: HashMap<(String, String), u32>,
}

impl Taken {
    fn of(vocabulary: &Vocabulary) -> Result<Self, Invalid> {
        let mut names = HashMap::new();
        for (_, value) in vocabulary.iter() {
            for alias in value.other_names() {
                names.entry((value.facet.clone(), alias)).or_insert(Use::Alias);
            }
            if !value.slug.is_empty()
                && names.insert((value.facet.clone(), value.slug.clone()), Use::Slug) == Some(Use::Slug)
            {
                let other = vocabulary.find_slug(&value.facet, &value.slug).map_or("", |(_, other)| &other.text);
                let problem = format!(
                    "`{other}` and `{}` in {} would both have the slug `{}`; give one another",
                    value.text, value.facet, value.slug
                );
                return Err(Invalid::new("slug", problem));
            }
        }
        Ok(Self { names, suffixes: HashMap::new() })
    }

    fn claim(&mut self, value: &Value, round: Round) -> Option<String> {
        let natural = natural_slug(&value.text);
        let mut key = (value.facet.clone(), natural.clone());
        let free = match round {
            // A value that is spelled exactly like another's alias has the better claim to the name.
            Round::Exact => natural == Value::key_of(&value.text) && self.names.get(&key) != Some(&Use::Slug),
            Round::Natural => !self.names.contains_key(&key),
            Round::Suffixed => {
                let suffix = self.suffixes.entry(key.clone()).or_insert(1);
                while self.names.contains_key(&key) {
                    *suffix += 1;
                    key.1 = format!("{natural}-{suffix}");
                }
                true
            }
        };
        free.then(|| {
            self.names.insert(key.clone(), Use::Slug);
            key.1
        })
    }
}

/// A text with no letter or digit is named by its first code points: `?` is `u3f`.
fn natural_slug(text: &str) -> String {
    Some(slugify(text))
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| text.chars().take(4).map(|c| format!("u{:x}", u32::from(c))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slugs(draft: &mut Draft, texts: &[&str]) -> Vec<String> {
        let ids: Vec<_> = texts.iter().map(|text| draft.id_of("tag", text)).collect();
        draft.settle().unwrap();
        ids.iter().map(|&id| draft.vocabulary.get(id).unwrap().slug.clone()).collect()
    }

    fn apply(draft: &mut Draft, label: Label) -> ValueId {
        let (id, value) = draft.value_of(&label);
        draft.set(id, draft.labelled(&value, label));
        id
    }

    fn label(value: &str, slug: &str) -> Label {
        Label { facet: "tag".into(), value: value.into(), slug: Some(slug.into()), ..Label::default() }
    }

    #[test]
    fn colliding_values_each_get_a_slug_and_the_plain_one_goes_to_the_plain_text() {
        let mut draft = Draft::new(Vocabulary::default(), Revision(1));
        assert_eq!(slugs(&mut draft, &["C++", "C#", "C", "C 2", "?", " c "]), ["c-3", "c-4", "c", "c-2", "u3f", "c"]);
    }

    #[test]
    fn a_value_keeps_its_slug_when_a_better_claim_arrives() {
        let mut draft = Draft::new(Vocabulary::default(), Revision(1));
        slugs(&mut draft, &["C++"]);
        assert_eq!(slugs(&mut draft, &["C", "C++"]), ["c-2", "c"]);
    }

    #[test]
    fn a_changed_slug_stays_an_alias_even_when_a_record_lists_its_own() {
        let mut draft = Draft::new(Vocabulary::default(), Revision(1));
        slugs(&mut draft, &["Red"]);
        let id = apply(&mut draft, Label { aliases: Some(vec!["scarlet".into()]), ..label("Red", "rot") });
        assert_eq!(draft.vocabulary.get(id).unwrap().other_names(), ["scarlet", "red"]);
    }

    #[test]
    fn two_values_may_swap_slugs_but_not_share_one() {
        let mut draft = Draft::new(Vocabulary::default(), Revision(1));
        slugs(&mut draft, &["a", "b"]);
        apply(&mut draft, label("a", "b"));
        assert!(draft.settle().unwrap_err().problem.contains("both have the slug `b`"));
        apply(&mut draft, label("b", "a"));
        assert_eq!(slugs(&mut draft, &["a", "b"]), ["b", "a"]);
    }
}
