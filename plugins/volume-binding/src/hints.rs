use storage::{CLAIMS, CLASSES, CSI_NODES, ClaimRef, VOLUMES};
use wasched_sdk::prelude::*;

use crate::VolumeBinding;
use crate::stock::{CAPACITIES, Capacity, DRIVERS};

const MIGRATED_PLUGINS: &str = "/metadata/annotations/storage.alpha.kubernetes.io~1migrated-plugins";

impl QueueingHints for VolumeBinding {
    fn interests(&self) -> Vec<Interest> {
        vec![
            Interest::nodes().added().updated("/metadata/labels"),
            Interest::objects(CLAIMS).added().updated(""),
            // An assumption that a failed attempt gives back shows as an update too.
            Interest::objects(VOLUMES).added().deleted().updated(""),
            Interest::objects(CLASSES).added().updated("/allowedTopologies"),
            Interest::objects(CSI_NODES).added().deleted().updated(MIGRATED_PLUGINS),
            Interest::objects(DRIVERS).deleted().updated("/spec/storageCapacity"),
            Interest::objects(CAPACITIES).added().updated("/capacity").updated("/maximumVolumeSize"),
        ]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let helps = match change.kind.as_str() {
            CLAIMS => return storage::pods_using_claim(&change.key, pods),
            VOLUMES => return helped_by_volume(change, pods),
            CAPACITIES => {
                let largest = |capacity: Option<Capacity>| capacity?.largest_volume();
                largest(change.after("")?) > largest(change.before("")?)
            }
            _ => true,
        };
        Ok(vec![helps; pods.len()])
    }
}

/// A volume that names no claim may help any pod. Otherwise it matters only to the claims that it names or named.
fn helped_by_volume(change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
    let before = change.before::<ClaimRef>("/spec/claimRef")?.map(|claim| claim.key());
    let after = change.after::<ClaimRef>("/spec/claimRef")?.map(|claim| claim.key());
    let mut helped = vec![after.is_none() && change.action != Action::Deleted; pods.len()];
    for claim in after.iter().chain(before.iter().filter(|&before| Some(before) != after.as_ref())) {
        helped.iter_mut().zip(storage::pods_using_claim(claim, pods)?).for_each(|(helped, uses)| *helped |= uses);
    }
    Ok(helped)
}
