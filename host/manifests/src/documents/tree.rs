//! Builds values from either format, refusing deep nesting and keys that contradict each other.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use crate::limits::MAX_DEPTH;

pub(super) const ITEMS: &str = "items";

pub(super) fn too_deep() -> String {
    format!("nesting is deeper than the limit of {MAX_DEPTH} levels")
}

/// Any value.
pub(super) struct Tree(pub(super) Value);

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AtDepth(0).deserialize(deserializer).map(Self)
    }
}

/// Charts often repeat a label, which is harmless. Two different values would lose one of them.
fn insert<E: de::Error>(fields: &mut Map<String, Value>, key: String, value: Value) -> Result<(), E> {
    match fields.entry(key) {
        Entry::Vacant(entry) => drop(entry.insert(value)),
        Entry::Occupied(entry) if *entry.get() == value => {}
        Entry::Occupied(entry) => return Err(duplicate(entry.key())),
    }
    Ok(())
}

fn duplicate<E: de::Error>(key: &str) -> E {
    E::custom(format!("duplicate key {key:?}; remove one, or put --- between two objects"))
}

#[derive(Clone, Copy)]
struct AtDepth(usize);

impl AtDepth {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.0 < MAX_DEPTH { Ok(Self(self.0 + 1)) } else { Err(E::custom(too_deep())) }
    }
}

impl<'de> DeserializeSeed<'de> for AtDepth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for AtDepth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));
    visit_scalars!(visit_str(&str), visit_string(String));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let deeper = self.deeper()?;
        std::iter::from_fn(|| seq.next_element_seed(deeper).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let (deeper, mut fields) = (self.deeper()?, Map::new());
        while let Some(key) = map.next_key()? {
            insert(&mut fields, key, map.next_value_seed(deeper)?)?;
        }
        Ok(fields.into())
    }
}

/// A document whose items are each read as an `I`, and whose other fields are JSON text.
pub(super) struct Split<I> {
    pub(super) head: String,
    pub(super) items: Option<Vec<I>>,
}

impl<'de, I: Deserialize<'de>> Deserialize<'de> for Split<I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Splitter(PhantomData))
    }
}

struct Splitter<I>(PhantomData<I>);

impl<'de, I: Deserialize<'de>> Visitor<'de> for Splitter<I> {
    type Value = Split<I>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with apiVersion and kind")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Split<I>, E> {
        let start: String = text.chars().take(40).collect();
        Err(E::custom(format!("expected an object with apiVersion and kind, but found the text {start:?}")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Split<I>, A::Error> {
        let items = Vec::deserialize(de::value::SeqAccessDeserializer::new(seq))?;
        Ok(Split { head: "[]".into(), items: Some(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Split<I>, A::Error> {
        let (mut fields, mut items) = (Map::new(), None);
        while let Some(key) = map.next_key::<String>()? {
            if key != ITEMS {
                insert(&mut fields, key, map.next_value_seed(AtDepth(1))?)?;
            } else if items.replace(map.next_value::<Option<Vec<I>>>()?.unwrap_or_default()).is_some() {
                return Err(duplicate(ITEMS));
            }
        }
        Ok(Split { head: Value::from(fields).to_string(), items })
    }
}
