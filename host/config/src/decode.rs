//! From a document's JSON to typed fields, read as Go reads them.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Checked, Invalid, unknown};

/// The field that holds a plugin's own data, which is carried as it stands.
const OPAQUE: &str = "args";

pub(crate) fn decode<T: DeserializeOwned>(mut document: Value) -> Checked<T> {
    drop_nulls(&mut document);
    serde_path_to_error::deserialize(document).map_err(|error| {
        let message = error.inner().to_string();
        Invalid::new(error.path(), with_suggestion(&message).unwrap_or(message))
    })
}

/// To Go a null is an absent field, and YAML makes one of a key whose lines were all commented out.
pub(crate) fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.iter_mut().filter(|(key, _)| *key != OPAQUE).for_each(|(_, value)| drop_nulls(value));
        }
        _ => {}
    }
}

/// Serde offers the names that it expected only as text.
fn with_suggestion(message: &str) -> Option<String> {
    let (what, rest) = message.strip_prefix("unknown ")?.split_once(" `")?;
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    Some(unknown(if what == "field" { "field" } else { "value" }, name, &known))
}

/// Upstream cannot tell a zero from an absent field, and gives both the default.
pub(crate) fn default_if_zero<T: Default + PartialEq>(value: &mut T, default: T) {
    if *value == T::default() {
        *value = default;
    }
}

pub(crate) fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
