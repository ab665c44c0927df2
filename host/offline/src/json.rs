//! Reading objects in which any field may be absent.

use serde_json::Value;
use wasched_core::object::Pod;

/// The text of a field, or nothing.
pub(crate) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// The items of a field, or none.
pub(crate) fn items(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// The items at a pointer into a pod, or none.
pub(crate) fn items_of(pod: &Pod, pointer: &str) -> Vec<Value> {
    pod.document().field(pointer).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}
