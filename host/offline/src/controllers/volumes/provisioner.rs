//! Makes volumes as a CSI provisioner would, going by what the cluster's objects say of it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use wasched_core::object::NODES;
use wasched_model::{LabelSelector, Quantity};

use super::objects::{Claim, Volume, labels};
use super::{Written, patched};
use crate::api::Api;
use crate::json::{items, text};

pub(super) const CAPACITIES: &str = "csistoragecapacities.storage.k8s.io";
pub(super) const CLASSES: &str = "storageclasses.storage.k8s.io";
const CSI_NODES: &str = "csinodes.storage.k8s.io";
const DRIVERS: &str = "csidrivers.storage.k8s.io";

const ZONE: &str = "topology.kubernetes.io/zone";

pub(super) enum Provisioned {
    /// No provisioner is responsible, or it is waiting for a node.
    NotAsked,
    /// It cannot make a volume for the selected node.
    Refused,
    /// The volume, and what is left of the capacity that it came from.
    Made { volume: Volume, capacity: Option<Written> },
}

#[derive(Default)]
pub(super) struct Provisioner {
    /// The topology of each CSIStorageCapacity that has one, by class and then by key.
    pools: HashMap<String, BTreeMap<String, LabelSelector>>,
}

/// Whether a class leaves the choice of a volume to the scheduler.
pub(super) fn waits_for_a_pod(class: &Value) -> bool {
    class["volumeBindingMode"] == "WaitForFirstConsumer"
}

impl Provisioner {
    pub(super) fn file_pool(&mut self, api: &Api, key: &str) {
        self.pools.values_mut().for_each(|pools| drop(pools.remove(key)));
        if let Some(pool) = api.get(CAPACITIES, key)
            && let Ok(Some(topology)) = Option::deserialize(&pool["nodeTopology"])
        {
            self.pools.entry(text(&pool["storageClassName"]).into()).or_default().insert(key.into(), topology);
        }
    }

    pub(super) fn provision(&self, api: &Api, claim: &Claim) -> Provisioned {
        let Some(class) = api.get(CLASSES, claim.class()) else { return Provisioned::NotAsked };
        let Some(driver) = driver_behind(text(&class["provisioner"])) else { return Provisioned::NotAsked };
        let Some(node) = claim.selected_node() else {
            if waits_for_a_pod(&class) {
                return Provisioned::NotAsked;
            }
            // Which of the allowed places a real provisioner would pick cannot be known, so the volume has them all.
            return Provisioned::Made { volume: volume(claim, driver, allowed_terms(&class)), capacity: None };
        };
        let Some(labels) = api.get(NODES, node).as_ref().map(labels) else { return Provisioned::Refused };
        let mut capacity = None;
        // The scheduler asks after the provisioner's own name too, so the two agree on whether there is room.
        if api.get(DRIVERS, text(&class["provisioner"])).is_some_and(|it| it["spec"]["storageCapacity"] == true) {
            let near = self.pools.get(claim.class()).into_iter().flatten().filter(|(_, pool)| pool.matches(&labels));
            let mut left = near.filter_map(|(key, _)| less(api.get(CAPACITIES, key)?, claim.size()));
            let Some(left) = left.next() else { return Provisioned::Refused };
            capacity = Some((CAPACITIES, left));
        }
        let csi_node = api.get(CSI_NODES, node).unwrap_or_default();
        let pin = |key| Some(json!({"key": key, "operator": "In", "values": [labels.get(key)?]}));
        let place: Vec<_> = topology_keys(driver, &class, &csi_node).into_iter().filter_map(pin).collect();
        let terms = (!place.is_empty()).then(|| json!({"matchExpressions": place})).into_iter().collect();
        Provisioned::Made { volume: volume(claim, driver, terms), capacity }
    }
}

/// The labels by which a driver places volumes: those that it reports on the node, or else those by which the class
/// restricts it, or else the zone.
fn topology_keys<'a>(driver: &str, class: &'a Value, csi_node: &'a Value) -> Vec<&'a str> {
    if let Some(installed) = items(&csi_node["spec"]["drivers"]).iter().find(|installed| installed["name"] == driver) {
        return items(&installed["topologyKeys"]).iter().map(text).collect();
    }
    let restrictions = items(&class["allowedTopologies"]).iter().flat_map(|it| items(&it["matchLabelExpressions"]));
    let mut keys: Vec<_> = restrictions.map(|restriction| text(&restriction["key"])).collect();
    keys.sort_unstable();
    keys.dedup();
    if keys.is_empty() { vec![ZONE] } else { keys }
}

/// A CSIStorageCapacity once a volume has been cut from it, if it can make one of that size.
fn less(pool: Value, size: Quantity) -> Option<Value> {
    let [capacity, maximum] = ["capacity", "maximumVolumeSize"].map(|field| Quantity::deserialize(&pool[field]).ok());
    if maximum.or(capacity)?.value() < size.value() {
        return None;
    }
    let left = capacity.map(|capacity| (capacity - size).max(Quantity::ZERO));
    let maximum = maximum.map(|maximum| maximum.min(left.unwrap_or(maximum)));
    Some(patched(pool, json!({"capacity": left, "maximumVolumeSize": maximum})))
}

/// The CSI driver that makes a provisioner's volumes, and whose attach limit they count against.
fn driver_behind(provisioner: &str) -> Option<&str> {
    Some(match provisioner {
        "" | "kubernetes.io/no-provisioner" => return None,
        "kubernetes.io/aws-ebs" => "ebs.csi.aws.com",
        "kubernetes.io/azure-disk" => "disk.csi.azure.com",
        "kubernetes.io/cinder" => "cinder.csi.openstack.org",
        "kubernetes.io/gce-pd" => "pd.csi.storage.gke.io",
        "kubernetes.io/portworx-volume" => "pxd.portworx.com",
        driver => driver,
    })
}

/// A class's `allowedTopologies`, as node selector terms.
fn allowed_terms(class: &Value) -> Vec<Value> {
    let requirement = |allowed: &Value| patched(allowed.clone(), json!({"operator": "In"}));
    let term = |topology: &Value| json!({"matchExpressions": items(&topology["matchLabelExpressions"]).iter().map(requirement).collect::<Value>()});
    items(&class["allowedTopologies"]).iter().map(term).collect()
}

/// A volume for the claim, which any node can mount if there are no terms.
fn volume(claim: &Claim, driver: &str, terms: Vec<Value>) -> Volume {
    let (name, asked) = (format!("pvc-{}", claim.uid()), claim.spec());
    let spec = json!({
        "accessModes": asked["accessModes"],
        "capacity": {"storage": claim.size()},
        "csi": {"driver": driver, "volumeHandle": name},
        "nodeAffinity": (!terms.is_empty()).then(|| json!({"required": {"nodeSelectorTerms": terms}})),
        "storageClassName": claim.class(),
        "volumeAttributesClassName": asked["volumeAttributesClassName"],
        "volumeMode": asked["volumeMode"],
    });
    // Merging leaves out the fields that are null.
    let bare = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name, "uid": name}});
    Volume::new(patched(bare, json!({"spec": spec})))
}
