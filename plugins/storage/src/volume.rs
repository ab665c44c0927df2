use serde::{Deserialize, Serialize};
use wasched_sdk::Nodes;
use wasched_sdk::model::{Labels, NodeSelector, Quantity};

use crate::object::{Amounts, Object};
use crate::{Claim, Disk};

/// The annotation of a volume whose claim was not chosen by a person.
pub const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

/// A PersistentVolume.
#[derive(Debug, Deserialize)]
#[serde(from = "Object<Spec>")]
pub struct Volume {
    /// Its name.
    pub name: String,
    /// Its `resourceVersion`.
    pub version: String,
    /// Its labels.
    pub labels: Labels,
    /// The name of its class, or nothing.
    pub class: String,
    /// Its capacity.
    pub size: Quantity,
    /// The claim that it is bound to or kept for.
    pub claim: Option<ClaimRef>,
    /// Whether it has [`BOUND_BY_CONTROLLER`].
    pub is_claimed_by_controller: bool,
    /// The nodes that can mount it.
    pub reach: Reach,
    /// Its CSI driver, and its handle there.
    pub csi: Option<(String, String)>,
    /// Its disk, if a built-in plugin serves it.
    pub disk: Option<Disk>,
    access_modes: Vec<String>,
    attributes_class: String,
    is_block: bool,
    is_available: bool,
    is_terminating: bool,
}

/// A volume's `claimRef`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ClaimRef {
    namespace: String,
    name: String,
    /// The claim's UID, or nothing if the volume is kept for any claim of the name.
    pub uid: String,
}

impl ClaimRef {
    /// The claim's `namespace/name`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}

/// The nodes from which some storage can be used.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reach {
    /// All of them.
    Everywhere,
    /// Those with these labels.
    Only(NodeSelector),
}

impl Reach {
    /// No node.
    pub const NOWHERE: Self = Self::Only(NodeSelector { node_selector_terms: Vec::new() });

    /// For each node, whether it is within reach.
    pub fn covers(&self, nodes: &Nodes) -> Vec<bool> {
        match self {
            Self::Everywhere => vec![true; nodes.len()],
            Self::Only(selector) => nodes.matching(selector),
        }
    }

    /// Upstream holds a volume's affinity against a node's labels alone, so every `matchFields` is met.
    fn of_affinity(required: Option<NodeSelector>) -> Self {
        let Some(mut selector) = required else { return Self::Everywhere };
        selector.node_selector_terms.retain(|term| term.can_match());
        if selector.node_selector_terms.iter().any(|term| term.match_expressions.is_empty()) {
            return Self::Everywhere;
        }
        selector.node_selector_terms.iter_mut().for_each(|term| term.match_fields.clear());
        Self::Only(selector)
    }
}

impl Volume {
    /// Whether any claim may have it.
    pub fn is_free(&self) -> bool {
        self.claim.is_none() && self.is_available && !self.is_terminating
    }

    /// Whether it is free, and is what the claim asks for.
    pub fn is_free_for(&self, claim: &Claim) -> bool {
        self.is_free()
            && self.can_hold(claim)
            && claim.access_modes.iter().all(|mode| self.access_modes.contains(mode))
            && claim.selector.as_ref().is_none_or(|selector| selector.matches(&self.labels))
    }

    /// Whether it names the claim and can hold it. Such a volume is the only one for the claim, whatever its phase,
    /// labels and access modes.
    pub fn is_kept_for(&self, claim: &Claim) -> bool {
        let names_it = |owner: &ClaimRef| {
            (&owner.namespace, &owner.name) == (&claim.namespace, &claim.name)
                && (owner.uid.is_empty() || owner.uid == claim.uid)
        };
        self.claim.as_ref().is_some_and(names_it) && !self.is_terminating && self.can_hold(claim)
    }

    fn can_hold(&self, claim: &Claim) -> bool {
        self.size >= claim.size.unwrap_or_default()
            && self.is_block == claim.is_block
            && self.class == claim.class
            && self.attributes_class == claim.attributes_class
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec {
    access_modes: Vec<String>,
    capacity: Amounts,
    claim_ref: Option<ClaimRef>,
    csi: Option<Csi>,
    node_affinity: Affinity,
    storage_class_name: String,
    volume_attributes_class_name: String,
    volume_mode: String,
    #[serde(flatten)]
    disk: Option<Disk>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Csi {
    driver: String,
    volume_handle: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affinity {
    required: Option<NodeSelector>,
}

impl From<Object<Spec>> for Volume {
    fn from(Object { metadata, spec, status }: Object<Spec>) -> Self {
        Self {
            name: metadata.name,
            version: metadata.resource_version,
            labels: metadata.labels,
            class: metadata.annotations.class.unwrap_or(spec.storage_class_name),
            size: spec.capacity.storage.unwrap_or_default(),
            claim: spec.claim_ref,
            is_claimed_by_controller: metadata.annotations.bound_by_controller.is_some(),
            reach: Reach::of_affinity(spec.node_affinity.required),
            csi: spec.csi.map(|csi| (csi.driver, csi.volume_handle)),
            disk: spec.disk,
            access_modes: spec.access_modes,
            attributes_class: spec.volume_attributes_class_name,
            is_block: spec.volume_mode == "Block",
            is_available: status.phase == "Available",
            is_terminating: metadata.deletion_timestamp.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn which_volumes_serve_a_claim() {
        let claim: Claim = from_value(json!({
            "metadata": {"namespace": "ns", "name": "data", "uid": "u1"},
            "spec": {
                "accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": "1Gi"}},
                "selector": {"matchLabels": {"speed": "fast"}},
                "storageClassName": "local",
            },
        }))
        .unwrap();
        let owner = |uid| json!({"namespace": "ns", "name": "data", "uid": uid});
        let beta_class = json!({"volume.beta.kubernetes.io/storage-class": "other"});
        // The edit, then whether the volume is free for the claim and whether it is once it names the claim.
        let cases = [
            ("spec", "volumeMode", json!("Filesystem"), true, true),
            ("spec", "volumeMode", json!("Block"), false, false),
            ("spec", "capacity", json!({"storage": "1G"}), false, false),
            ("spec", "storageClassName", json!("other"), false, false),
            ("spec", "volumeAttributesClassName", json!("gold"), false, false),
            ("spec", "accessModes", json!(["ReadOnlyMany"]), false, true),
            ("metadata", "labels", json!({}), false, true),
            ("metadata", "annotations", beta_class, false, false),
            ("metadata", "deletionTimestamp", json!("2025-01-01T00:00:00Z"), false, false),
            ("status", "phase", json!("Pending"), false, true),
        ];
        for (part, field, value, free, kept) in cases {
            let mut object = json!({
                "metadata": {"labels": {"speed": "fast"}},
                "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "storageClassName": "local"},
                "status": {"phase": "Available"},
            });
            object[part][field] = value;
            let mut judge = |owner| {
                object["spec"]["claimRef"] = owner;
                let volume: Volume = from_value(object.clone()).unwrap();
                (volume.is_free_for(&claim), volume.is_kept_for(&claim))
            };
            assert_eq!(judge(json!(null)), (free, false), "{field}");
            assert_eq!(judge(owner("")), (false, kept), "{field}");
            assert_eq!(judge(owner("u1")), (false, kept), "{field}");
            assert_eq!(judge(owner("an earlier claim's")), (false, false), "{field}");
        }
    }

    #[test]
    fn affinity_ignores_fields() {
        let by_name = json!([{"key": "metadata.name", "operator": "In", "values": ["n1"]}]);
        let by_label = json!([{"key": "rack", "operator": "Exists"}]);
        let selector = |term| from_value::<NodeSelector>(json!({"nodeSelectorTerms": [term]})).unwrap();
        let reach = |term| Reach::of_affinity(Some(selector(term)));
        assert_eq!(reach(json!({"matchFields": by_name})), Reach::Everywhere);
        assert_eq!(reach(json!({})), Reach::NOWHERE);
        assert_eq!(
            reach(json!({"matchFields": by_name, "matchExpressions": by_label})),
            Reach::Only(selector(json!({"matchExpressions": by_label})))
        );
    }
}
