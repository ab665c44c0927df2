//! The defaults that a pod gets and a pod template does not.

use serde_json::{Map, Value};

use crate::fields::Fields;
use crate::resources::{self, CONTAINER_LISTS, fill, is_huge_pages};

pub(super) fn apply(pod: &mut Value) {
    pod["status"].set_default("phase", "Pending");
    let Some(spec) = pod.get_mut("spec") else { return };
    let host_network = spec["hostNetwork"] == true;
    for list in CONTAINER_LISTS {
        for container in spec.list_mut(list) {
            if let Some(resources) = container.get_mut("resources") {
                request_limits(resources);
            }
            for port in container.list_mut("ports") {
                if host_network && port["hostPort"].as_i64().unwrap_or(0) == 0 {
                    port["hostPort"] = port["containerPort"].as_i64().unwrap_or(0).into();
                }
            }
        }
    }
    apply_pod_level(spec);
}

/// A limit with no request is requested in full.
fn request_limits(resources: &mut Value) {
    let unrequested = resources.entries("limits").filter(|(name, _)| !resources["requests"].has(name));
    let unrequested: Map<_, _> = unrequested.map(|(name, limit)| (name.clone(), limit.clone())).collect();
    fill(resources, "requests", &unrequested);
}

fn apply_pod_level(spec: &mut Value) {
    let states = |spec: &Value, field| spec["resources"].entries(field).next().is_some();
    let total = |spec: &Value, field, wanted: &dyn Fn(&str) -> bool| -> Map<_, _> {
        let amounts = resources::of_containers(spec, field).into_iter().filter(|(name, _)| wanted(name));
        amounts.map(|(name, amount)| (name.into(), amount.to_string().into())).collect()
    };
    if states(spec, "limits") || states(spec, "requests") {
        let pages = total(spec, "limits", &|name| is_huge_pages(name) && !spec["resources"]["requests"].has(name));
        fill(&mut spec["resources"], "limits", &pages);
    }
    if states(spec, "limits") {
        // What the containers request comes before the pod's own limit.
        let requested = total(spec, "requests", &|name| matches!(name, "cpu" | "memory"));
        fill(&mut spec["resources"], "requests", &requested);
        request_limits(&mut spec["resources"]);
    }
}
