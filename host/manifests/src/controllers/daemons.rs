//! Where a DaemonSet's pods go, and what its controller adds to them.

use serde_json::{Value, json};
use wasched_model::{Labels, NODE_NAME_FIELD, NodeSelector, Taint, Toleration};

use crate::fields::Fields;
use crate::object::Draft;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// As much of a node as decides whether a daemon runs on it.
pub(super) struct Host {
    pub(super) name: String,
    labels: Labels,
    taints: Vec<Taint>,
}

impl Host {
    pub(super) fn of(node: &Draft) -> Self {
        Self {
            name: node.name().into(),
            labels: node.metadata()["labels"].decode(),
            taints: node.spec()["taints"].decode(),
        }
    }
}

/// Whether a daemon with this pod spec belongs on a node. Whether it fits there is the scheduler's business.
pub(super) fn eligibility(spec: &Value) -> impl Fn(&Host) -> bool + use<> {
    let name = spec.text("nodeName").to_owned();
    let labels: Labels = spec["nodeSelector"].decode();
    let affinity: Option<NodeSelector> = spec["affinity"]["nodeAffinity"][REQUIRED].decode();
    let tolerations: Vec<Toleration> = spec["tolerations"].decode();
    move |host| {
        (name.is_empty() || name == host.name)
            && labels.iter().all(|(key, value)| host.labels.get(key) == Some(value))
            && affinity.as_ref().is_none_or(|affinity| affinity.matches(&host.name, &host.labels))
            && !host.taints.iter().any(|taint| taint.repels(&tolerations))
    }
}

pub(super) fn tolerate_node_conditions(spec: &mut Value) {
    let evicting = ["not-ready", "unreachable"].map(|condition| (condition, "NoExecute"));
    let barring = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].into_iter();
    let barring = barring.chain((spec["hostNetwork"] == true).then_some("network-unavailable"));
    for (condition, effect) in evicting.into_iter().chain(barring.map(|condition| (condition, "NoSchedule"))) {
        let key = format!("node.kubernetes.io/{condition}");
        spec.include("tolerations", json!({"key": key, "operator": "Exists", "effect": effect}));
    }
}

/// Replaces the required node affinity, which this node is known to meet.
pub(super) fn pin(spec: &mut Value, node: &str) {
    let field = json!({"key": NODE_NAME_FIELD, "operator": "In", "values": [node]});
    spec["affinity"]["nodeAffinity"][REQUIRED] = json!({"nodeSelectorTerms": [{"matchFields": [field]}]});
}

/// The node that a pod is on, or has been pinned to.
pub(super) fn target_node(spec: &Value) -> &str {
    let pinned = &spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"][0]["matchFields"][0]["values"][0];
    spec["nodeName"].as_str().filter(|name| !name.is_empty()).or(pinned.as_str()).unwrap_or_default()
}
