//! Claims and volumes, as the volume controller reads them.

use serde::Deserialize;
use serde_json::{Value, json};
use wasched_model::{LabelSelector, Labels, Quantity};

use crate::json::{items, text};

pub(super) const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
pub(super) const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";

pub(super) struct Claim(Value);

#[derive(Clone)]
pub(super) struct Volume(Value);

/// The `namespace/name` in some metadata or a reference.
fn key(named: &Value) -> String {
    format!("{}/{}", text(&named["namespace"]), text(&named["name"]))
}

pub(super) fn labels(object: &Value) -> Labels {
    Labels::deserialize(&object["metadata"]["labels"]).unwrap_or_default()
}

fn class(object: &Value) -> &str {
    let annotated = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].as_str();
    annotated.unwrap_or(text(&object["spec"]["storageClassName"]))
}

fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

impl Claim {
    pub(super) fn new(json: Value) -> Self {
        Self(json)
    }

    pub(super) fn into_json(self) -> Value {
        self.0
    }

    pub(super) fn key(&self) -> String {
        key(&self.0["metadata"])
    }

    pub(super) fn uid(&self) -> &str {
        text(&self.0["metadata"]["uid"])
    }

    pub(super) fn spec(&self) -> &Value {
        &self.0["spec"]
    }

    pub(super) fn class(&self) -> &str {
        class(&self.0)
    }

    pub(super) fn size(&self) -> Quantity {
        Quantity::deserialize(&self.spec()["resources"]["requests"]["storage"]).unwrap_or_default()
    }

    pub(super) fn volume_name(&self) -> Option<&str> {
        self.spec()["volumeName"].as_str().filter(|name| !name.is_empty())
    }

    pub(super) fn selected_node(&self) -> Option<&str> {
        self.0["metadata"]["annotations"][SELECTED_NODE].as_str()
    }

    pub(super) fn needs_binding(&self) -> bool {
        self.0["metadata"]["annotations"][BIND_COMPLETED].is_null() && !is_terminating(&self.0)
    }

    pub(super) fn selects(&self, volume: &Volume) -> bool {
        LabelSelector::deserialize(&self.spec()["selector"]).unwrap_or_default().matches(&labels(&volume.0))
    }

    /// What a volume's `claimRef` says of it.
    pub(super) fn reference(&self) -> Value {
        let (namespace, name) = (&self.0["metadata"]["namespace"], &self.0["metadata"]["name"]);
        json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": namespace, "name": name, "uid": self.uid(),
        })
    }
}

impl Volume {
    pub(super) fn new(json: Value) -> Self {
        Self(json)
    }

    pub(super) fn into_json(self) -> Value {
        self.0
    }

    pub(super) fn name(&self) -> &str {
        text(&self.0["metadata"]["name"])
    }

    pub(super) fn class(&self) -> &str {
        class(&self.0)
    }

    pub(super) fn size(&self) -> Quantity {
        Quantity::deserialize(&self.0["spec"]["capacity"]["storage"]).unwrap_or_default()
    }

    pub(super) fn is_available(&self) -> bool {
        self.0["status"]["phase"] == "Available"
    }

    pub(super) fn claim_key(&self) -> Option<String> {
        Some(&self.0["spec"]["claimRef"]).filter(|owner| owner.is_object()).map(key)
    }

    /// Whether its `claimRef` is to this claim, and not to an earlier one of the name.
    pub(super) fn names(&self, claim: &Claim) -> bool {
        self.claim_key() == Some(claim.key()) && ["", claim.uid()].contains(&text(&self.0["spec"]["claimRef"]["uid"]))
    }

    /// All that is asked of a volume which names the claim.
    pub(super) fn can_hold(&self, claim: &Claim) -> bool {
        let agree = |field| text(&self.0["spec"][field]) == text(&claim.spec()[field]);
        self.size() >= claim.size()
            && agree("volumeMode")
            && agree("volumeAttributesClassName")
            && !is_terminating(&self.0)
    }

    /// Whether it can hold the claim, and has its access modes too.
    pub(super) fn serves(&self, claim: &Claim) -> bool {
        let offered = items(&self.0["spec"]["accessModes"]);
        self.can_hold(claim) && items(&claim.spec()["accessModes"]).iter().all(|mode| offered.contains(mode))
    }
}
