//! The parts that storage objects have in common, as the API writes them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use wasched_sdk::model::{Labels, Quantity};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Object<Spec: Default> {
    pub(crate) metadata: Metadata,
    pub(crate) spec: Spec,
    pub(crate) status: Phased,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Metadata {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) uid: String,
    pub(crate) resource_version: String,
    pub(crate) deletion_timestamp: Option<IgnoredAny>,
    pub(crate) labels: Labels,
    pub(crate) annotations: Annotations,
    pub(crate) owner_references: Vec<Owner>,
}

/// The annotations that bear on scheduling.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Annotations {
    /// It wins over `storageClassName`.
    #[serde(rename = "volume.beta.kubernetes.io/storage-class")]
    pub(crate) class: Option<String>,
    #[serde(rename = "volume.kubernetes.io/selected-node")]
    pub(crate) selected_node: Option<String>,
    #[serde(rename = "pv.kubernetes.io/bind-completed")]
    pub(crate) bind_completed: Option<IgnoredAny>,
    #[serde(rename = "pv.kubernetes.io/bound-by-controller")]
    pub(crate) bound_by_controller: Option<IgnoredAny>,
    #[serde(rename = "storage.alpha.kubernetes.io/migrated-plugins")]
    pub(crate) migrated_plugins: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Owner {
    pub(crate) uid: String,
    pub(crate) controller: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Amounts {
    pub(crate) storage: Option<Quantity>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Phased {
    pub(crate) phase: String,
}
