use serde_json::{Value, json};

/// Any object, with only its name.
pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

/// A node with so much `cpu`, and plenty of all else.
pub fn node(name: &str, cpu: &str) -> Value {
    object("v1", "Node", name).with(json!({
        "metadata": {"labels": {"kubernetes.io/hostname": name}},
        "status": {"capacity": {"cpu": cpu, "memory": "64Gi", "pods": "110"}},
    }))
}

/// A pending pod that requests so much `cpu`.
pub fn pod(name: &str, cpu: &str) -> Value {
    let container = json!({"name": "main", "image": "app:1", "resources": {"requests": {"cpu": cpu}}});
    object("v1", "Pod", name).with(json!({"spec": {"containers": [container]}}))
}

/// Edits an object in passing.
pub trait With {
    /// Applies a JSON merge patch.
    #[must_use]
    fn with(self, patch: Value) -> Self;
}

impl With for Value {
    fn with(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self, &patch);
        self
    }
}
