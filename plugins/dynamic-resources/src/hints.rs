//! Which changes can help a pod that is waiting for claims or devices.

use serde::de::IgnoredAny;
use wasched_sdk::prelude::*;

use crate::DynamicResources;
use crate::claim::{CLAIMS, CLASSES};
use crate::references::{POD_CLAIMS, names_claim};
use crate::slice::SLICES;

impl QueueingHints for DynamicResources {
    fn interests(&self) -> Vec<Interest> {
        vec![
            Interest::nodes().added().updated("/metadata/labels"),
            // A pod that loses its reservation gives back the devices that were assumed for it.
            Interest::pods().deleted(),
            Interest::objects(CLAIMS).added().updated("").deleted(),
            Interest::objects(CLASSES).added().updated("/spec"),
            // Deleting a slice can uncover an older generation of its pool.
            Interest::objects(SLICES).added().updated("/spec").deleted(),
        ]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let helps_all = match change.kind.as_str() {
            "pods" => change.before::<IgnoredAny>(POD_CLAIMS)?.is_some(),
            CLAIMS if !frees_devices(change)? => {
                let (namespace, name) = change.key.split_once('/').unwrap_or_default();
                return pods.iter().map(|&pod| names_claim(pod, namespace, name)).collect();
            }
            _ => true,
        };
        Ok(vec![helps_all; pods.len()])
    }
}

fn frees_devices(change: &Change) -> Result<bool> {
    const DEVICES: &str = "/status/allocation/devices/results";
    let before = change.before::<serde_json::Value>(DEVICES)?;
    Ok(before.is_some() && before != change.after(DEVICES)?)
}
