//! Giving values their slugs.

use std::collections::HashMap;

use facetgate_shared::route::ValueId;
use facetgate_shared::slug::slugify;

use super::draft::{Draft, split_slug};
use crate::catalog::model::{Value, Vocabulary};
use crate::decode::Invalid;

impl Draft {
    /// Gives each new value a slug of its own, and checks that no two values share one.
    pub fn settle(&mut self) -> Result<(), Invalid> {
        if self.is_settled {
            return Ok(());
        }
        // From the top of each tree down, since a node's slug starts with its parent's.
        let mut levels = vec![Vec::new()];
        for (id, value) in self.vocabulary.iter() {
            levels.resize(levels.len().max(value.depth() + 1), Vec::new());
            levels[value.depth()].push(id);
        }
        for level in levels {
            level.iter().for_each(|&id| self.follow_parent(id));
            self.name_level(&level)?;
        }
        self.is_settled = true;
        Ok(())
    }

    /// What a value's slug must start with. `None` for a node whose parent was deleted.
    fn prefix_of(&self, value: &Value) -> Option<String> {
        match value.depth() {
            0 => Some(String::new()),
            _ => Some(self.vocabulary.get(self.vocabulary.parent_of(value)?)?.slug.clone() + "/"),
        }
    }

    /// In a URL, a facet's name ends the path of a node.
    fn ends_a_path(&self, slug: &str) -> bool {
        let (above, own) = split_slug(slug);
        !above.is_empty() && self.vocabulary.kinds().contains_key(own)
    }

    /// Moves a node's slug below its parent's. The slug that it had redirects.
    fn follow_parent(&mut self, id: ValueId) {
        let Some(node) = self.vocabulary.get(id).filter(|value| value.is_node && !value.slug.is_empty()) else {
            return;
        };
        let Some(prefix) = self.prefix_of(node) else { return };
        let mut slug = prefix + split_slug(&node.slug).1;
        if self.ends_a_path(&slug) {
            let is_free =
                |slug: &String| self.vocabulary.find_slug(&node.facet, slug).is_none() && !self.ends_a_path(slug);
            slug = (2..).map(|suffix| format!("{slug}-{suffix}")).find(is_free).expect("the suffixes have no end");
        }
        if slug != node.slug {
            let mut node = Value { renamed: self.revision, ..node.clone() };
            let former = std::mem::replace(&mut node.slug, slug);
            node.former_slugs.extend((id < self.first_new && !node.former_slugs.contains(&former)).then_some(former));
            node.former_slugs.retain(|former| *former != node.slug);
            self.set(id, node);
        }
    }

    fn name_level(&mut self, level: &[ValueId]) -> Result<(), Invalid> {
        let mut taken = Taken::of(&self.vocabulary, level)?;
        let unnamed = |&id: &ValueId| {
            let value = self.vocabulary.get(id).filter(|value| value.slug.is_empty())?;
            Some((id, value.clone(), self.prefix_of(value).unwrap_or_default() + &natural_slug(value.name())))
        };
        let mut waiting = Vec::from_iter(level.iter().filter_map(unnamed));
        for (_, value, natural) in waiting.iter().filter(|(.., natural)| self.ends_a_path(natural)) {
            taken.names.insert((value.facet.clone(), natural.clone()), Use::Slug);
        }

        // Three rounds, so that `C` gets `c` before `C++` can, and `C 2` gets `c-2` before a suffix does.
        for round in [Round::Exact, Round::Natural, Round::Suffixed] {
            waiting.retain_mut(|(id, value, natural)| {
                let Some(slug) = taken.claim(value, natural, round) else { return true };
                value.former_slugs.retain(|former| *former != slug);
                self.set(*id, Value { slug, ..std::mem::take(value) });
                false
            });
        }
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
    fn of(vocabulary: &Vocabulary, level: &[ValueId]) -> Result<Self, Invalid> {
        let mut names = HashMap::new();
        for value in level.iter().filter_map(|&id| vocabulary.get(id)) {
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

    fn claim(&mut self, value: &Value, natural: &str, round: Round) -> Option<String> {
        let mut key = (value.facet.clone(), natural.to_owned());
        let free = match round {
            // A value that is spelled exactly like another's alias has the better claim to the name.
            Round::Exact => {
                split_slug(natural).1 == Value::key_of(value.name()) && self.names.get(&key) != Some(&Use::Slug)
            }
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
    use facetgate_shared::rules::FacetKind;

    use super::*;
    use crate::catalog::model::{Label, Revision};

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
    fn a_nodes_slug_follows_its_parents_and_never_ends_in_a_facets_name() {
        let kinds = [("tag".into(), FacetKind::Tree), ("size".into(), FacetKind::List)];
        let mut draft = Draft::new(Vocabulary::new(kinds.into()), Revision(1));
        let texts = ["Men>Shirts", "Women > Shirts", "men > Size", "Size"];
        assert_eq!(slugs(&mut draft, &texts), ["men/shirts", "women/shirts", "men/size-2", "size"]);

        let mut draft = Draft::new(draft.vocabulary, Revision(2));
        apply(&mut draft, label("Men", "herren"));
        apply(&mut draft, label("Women > Shirts", "blusen"));
        assert_eq!(slugs(&mut draft, &texts), ["herren/shirts", "women/blusen", "herren/size-2", "size"]);
        let shirts = draft.id_of("tag", "Men > Shirts");
        assert_eq!(draft.vocabulary.get(shirts).unwrap().other_names(), ["men/shirts"]);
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
