//! Removes what cannot matter to scheduling, or must not be shown.

use serde_json::Value;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Where pods, and the objects that make them, keep a pod's spec.
const POD_SPECS: [&str; 4] = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec", "/template/spec"];

/// Probes and hooks carry commands and headers, so they go with the environment.
const CONTAINER_DETAILS: [&str; 8] =
    ["env", "envFrom", "command", "args", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle"];

fn remove(value: &mut Value, pointer: &str, key: &str) -> bool {
    value.pointer_mut(pointer).and_then(Value::as_object_mut).is_some_and(|object| object.remove(key).is_some())
}

/// Often half of an object, and read by nothing.
pub(super) fn bookkeeping(object: &mut Value) {
    remove(object, "/metadata", "managedFields");
}

/// Whatever may hold a password.
pub(super) fn details(object: &mut Value) {
    remove(object, "/metadata/annotations", LAST_APPLIED);
    for pointer in POD_SPECS {
        let Some(spec) = object.pointer_mut(pointer) else { continue };
        for list in ["containers", "initContainers", "ephemeralContainers"] {
            let containers = spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            for container in containers.filter_map(Value::as_object_mut) {
                container.retain(|key, _| !CONTAINER_DETAILS.contains(&key.as_str()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_secret_survives_in_a_pod_or_a_template() {
        let spec = json!({
            "containers": [{"name": "a", "env": [{"value": "hunter2"}], "livenessProbe": {"exec": ["hunter2"]}}],
            "initContainers": [{"name": "b", "command": ["hunter2"], "args": ["hunter2"]}],
        });
        let metadata = json!({"annotations": {LAST_APPLIED: "hunter2", "team": "blue"}});
        for spec in [spec.clone(), json!({"template": {"spec": spec}})] {
            let mut object = json!({"metadata": metadata, "spec": spec});
            details(&mut object);
            let text = object.to_string();
            assert!(!text.contains("hunter2") && text.contains("blue") && text.contains(r#""name":"b""#), "{text}");
        }
    }
}
