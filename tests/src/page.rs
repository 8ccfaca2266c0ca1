//! An HTML page as a browser would read it: its elements, and where its links and buttons lead.

use std::collections::BTreeMap;

use html5gum::{DefaultEmitter, Token, Tokenizer};

use crate::Reply;

const VOID: [&str; 4] = ["img", "input", "link", "meta"];

#[derive(Debug)]
pub struct Element {
    pub name: String,
    pub attributes: BTreeMap<String, String>,
    /// Of the element and all that is in it.
    pub text: String,
    /// Positions in [`Page::elements`], outermost first.
    ancestors: Vec<usize>,
}

impl Element {
    /// Empty if it is absent.
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", String::as_str)
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.contains_key(attribute)
    }

    fn has_class(&self, class: &str) -> bool {
        self.get("class").split(' ').any(|own| own == class)
    }
}

pub struct Page {
    pub elements: Vec<Element>,
}

impl Page {
    /// Panics on a syntax error or a misplaced end tag.
    pub fn of(reply: &Reply) -> Self {
        let html = std::str::from_utf8(&reply.bytes).unwrap();
        let string = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let (mut elements, mut open) = (Vec::<Element>::new(), Vec::new());
        for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
            match token {
                Token::StartTag(tag) => {
                    let name = string(&tag.name);
                    let attributes = tag.attributes.iter().map(|(name, value)| (string(name), string(value))).collect();
                    let ancestors = open.clone();
                    open.extend((!VOID.contains(&name.as_str())).then_some(elements.len()));
                    elements.push(Element { name, attributes, text: String::new(), ancestors });
                }
                Token::EndTag(tag) => assert_eq!(elements[open.pop().unwrap()].name, string(&tag.name), "{html}"),
                Token::String(text) => {
                    let text = string(&text);
                    open.iter().for_each(|&element| elements[element].text.push_str(&text));
                }
                Token::Error(error) => panic!("{error:?} in {html}"),
                _ => {}
            }
        }
        Self { elements }
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(move |element| element.name == name)
    }

    /// The first element with this name whose `attribute` is `value`.
    pub fn find(&self, name: &str, attribute: &str, value: &str) -> Option<&Element> {
        self.all(name).find(|element| element.get(attribute) == value)
    }

    /// The text of every element with this name.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.all(name).map(|element| element.text.as_str()).collect()
    }

    /// The links and buttons that have this class, or lie in an element that has.
    pub fn controls(&self, class: &str) -> impl Iterator<Item = &Element> {
        let controls = self.elements.iter().filter(|element| matches!(element.name.as_str(), "a" | "button"));
        controls
            .filter(move |element| element.has_class(class) || self.around(element).any(|outer| outer.has_class(class)))
    }

    fn around(&self, element: &Element) -> impl Iterator<Item = &Element> {
        element.ancestors.iter().map(|&position| &self.elements[position])
    }

    /// What a browser asks for when a link or a button is clicked.
    pub fn click(&self, control: &Element) -> String {
        if control.name == "a" { control.get("href").to_owned() } else { self.submit(control, control.get("value")) }
    }

    /// What a browser asks for when `control` submits its form with this value.
    pub fn submit(&self, control: &Element, value: &str) -> String {
        let form = self.around(control).find(|outer| outer.name == "form").expect("a control outside any form");
        let others = self.all("input").filter(|input| {
            !std::ptr::eq(*input, control) && self.around(input).any(|outer| std::ptr::eq(outer, form))
        });
        let fields = others.map(|input| (input.get("name"), input.get("value"))).chain([(control.get("name"), value)]);
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(fields.filter(|(name, _)| !name.is_empty()));
        let action = if control.has("formaction") { control.get("formaction") } else { form.get("action") };
        format!("{action}?{}", query.finish())
    }

    pub fn structured_data(&self) -> serde_json::Value {
        serde_json::from_str(&self.find("script", "type", "application/ld+json").unwrap().text).unwrap()
    }
}
