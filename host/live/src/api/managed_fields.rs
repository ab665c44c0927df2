//! Parses an object without its `metadata.managedFields`, which are often half of it and are read by nothing.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) fn parse_without_managed_fields(object: &RawValue) -> serde_json::Result<Value> {
    Without(&["metadata", "managedFields"]).deserialize(object)
}

/// Reads an object, and passes over the member at this path.
struct Without(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Without {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Without {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = members.next_key::<String>()? {
            let value = match self.0 {
                [last] if key == *last => {
                    members.next_value::<IgnoredAny>()?;
                    continue;
                }
                [first, rest @ ..] if key == *first => members.next_value_seed(Self(rest))?,
                _ => members.next_value()?,
            };
            object.insert(key, value);
        }
        Ok(object.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    #[test]
    fn only_that_member_is_left_out() {
        let parse = |object| parse_without_managed_fields(&to_raw_value(&object).unwrap()).ok();
        let spec = json!({"managedFields": 1, "metadata": {"managedFields": 2}});
        assert_eq!(
            parse(json!({"metadata": {"managedFields": [{"f:spec": {}}], "name": "a"}, "spec": spec})),
            Some(json!({"metadata": {"name": "a"}, "spec": spec}))
        );
        assert_eq!(parse(json!([])), None);
    }
}
