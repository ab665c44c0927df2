//! ResourceClaims and DeviceClasses, as far as scheduling reads them.

use serde::Deserialize;
use serde_json::Value;
use wasched_sdk::model::NodeSelector;

pub(crate) const CLAIMS: &str = "resourceclaims.resource.k8s.io";
pub(crate) const CLASSES: &str = "deviceclasses.resource.k8s.io";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Claim {
    pub(crate) metadata: Metadata,
    pub(crate) spec: ClaimSpec,
    pub(crate) status: ClaimStatus,
}

impl Claim {
    pub(crate) fn key(&self) -> String {
        format!("{}/{}", self.metadata.namespace, self.metadata.name)
    }

    pub(crate) fn is_reserved_for(&self, pod_uid: &str) -> bool {
        self.status.reserved_for.iter().any(|consumer| consumer["uid"] == pod_uid)
    }

    /// The nodes to which its allocation confines it, if it has one that does.
    pub(crate) fn node_selector(&self) -> Option<&NodeSelector> {
        self.status.allocation.as_ref()?.node_selector.as_ref()
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Metadata {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) uid: String,
    pub(crate) resource_version: Option<String>,
    pub(crate) deletion_timestamp: Option<String>,
    pub(crate) finalizers: Vec<String>,
    pub(crate) owner_references: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ClaimSpec {
    pub(crate) devices: DeviceClaim,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct DeviceClaim {
    pub(crate) requests: Vec<Request>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) config: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Request {
    pub(crate) name: String,
    pub(crate) exactly: Option<Subrequest>,
    pub(crate) first_available: Vec<Subrequest>,
}

/// An entry of `firstAvailable`, or the `exactly` of a request, which has no name.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Subrequest {
    pub(crate) name: String,
    pub(crate) device_class_name: String,
    pub(crate) selectors: Vec<DeviceSelector>,
    pub(crate) allocation_mode: String,
    pub(crate) count: u64,
    pub(crate) admin_access: bool,
}

#[derive(Deserialize)]
pub(crate) struct DeviceSelector {
    pub(crate) cel: Option<Cel>,
}

#[derive(Deserialize)]
pub(crate) struct Cel {
    pub(crate) expression: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Constraint {
    pub(crate) requests: Vec<String>,
    pub(crate) match_attribute: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ClaimStatus {
    pub(crate) allocation: Option<Allocation>,
    /// Kept whole, since a patch must send back the entries of others.
    pub(crate) reserved_for: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Allocation {
    pub(crate) devices: AllocatedDevices,
    pub(crate) node_selector: Option<NodeSelector>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AllocatedDevices {
    pub(crate) results: Vec<AllocatedDevice>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct AllocatedDevice {
    pub(crate) driver: String,
    pub(crate) pool: String,
    pub(crate) device: String,
    pub(crate) admin_access: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Class {
    pub(crate) spec: ClassSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ClassSpec {
    pub(crate) selectors: Vec<DeviceSelector>,
    pub(crate) config: Vec<Value>,
}

/// The merge patch that changes a claim only if it is still the one that was read.
pub(crate) fn patch_of(claim: &Claim, mut patch: Value) -> Value {
    if let Some(version) = &claim.metadata.resource_version {
        patch["metadata"]["resourceVersion"] = version.as_str().into();
    }
    patch
}
