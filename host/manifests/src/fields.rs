//! Reads and writes the fields of objects whose types have already been checked.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// As in Kubernetes' own types, an absent field reads as an empty one.
pub(crate) trait Fields {
    fn text(&self, field: &str) -> &str;
    fn list(&self, field: &str) -> &[Value];
    fn entries(&self, field: &str) -> impl Iterator<Item = (&String, &Value)>;
    fn has(&self, field: &str) -> bool;
    fn decode<T: DeserializeOwned + Default>(&self) -> T;
    fn list_mut(&mut self, field: &str) -> &mut [Value];
    /// Sets a field that is absent or the empty string.
    fn set_default(&mut self, field: &str, value: impl Into<Value>);
    /// Appends to a list, unless the item is already there.
    fn include(&mut self, field: &str, item: Value);
    fn remove(&mut self, field: &str);
}

impl Fields for Value {
    fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_default()
    }

    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self, field: &str) -> impl Iterator<Item = (&String, &Value)> {
        self[field].as_object().into_iter().flatten()
    }

    fn has(&self, field: &str) -> bool {
        !self[field].is_null()
    }

    fn decode<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(self).unwrap_or_default()
    }

    fn list_mut(&mut self, field: &str) -> &mut [Value] {
        self.get_mut(field).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn set_default(&mut self, field: &str, value: impl Into<Value>) {
        if !self.has(field) || self[field] == "" {
            self[field] = value.into();
        }
    }

    fn include(&mut self, field: &str, item: Value) {
        match &mut self[field] {
            Value::Array(items) if items.contains(&item) => {}
            Value::Array(items) => items.push(item),
            absent => *absent = vec![item].into(),
        }
    }

    fn remove(&mut self, field: &str) {
        if let Some(fields) = self.as_object_mut() {
            fields.remove(field);
        }
    }
}

pub(crate) fn drop_nulls(value: &mut Value) {
    let keep = |value: &mut Value| {
        drop_nulls(value);
        !value.is_null()
    };
    match value {
        Value::Object(fields) => fields.retain(|_, value| keep(value)),
        Value::Array(items) => items.retain_mut(keep),
        _ => {}
    }
}
