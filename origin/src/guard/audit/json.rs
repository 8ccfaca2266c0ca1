//! A log line in JSON.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::fields::{Fields, LogField};
use crate::decode::Borrowed;

pub(super) fn parse(line: &str) -> Option<Fields<'_>> {
    let (mut texts, mut json) = (Fields::default(), serde_json::Deserializer::from_str(line));
    Fill { texts: &mut texts, field: LogField::Group }.deserialize(&mut json).and_then(|()| json.end()).ok()?;
    Some(texts)
}

/// Reads the value of `field`: a text, a list of them as for a header, or an object with more fields.
struct Fill<'t, 'a> {
    texts: &'t mut Fields<'a>,
    field: LogField,
}

impl<'a> DeserializeSeed<'a> for Fill<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Fill<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a text")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<(), E> {
        self.texts.set(self.field, text.into());
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.texts.set(self.field, text.to_owned().into());
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Fill { texts: self.texts, field: self.field })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(Borrowed(name)) = object.next_key()? {
            match self.field.member(&name) {
                Some(field) => object.next_value_seed(Fill { texts: self.texts, field })?,
                None => _ = object.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
