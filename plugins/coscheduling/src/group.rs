//! The PodGroup resource of `scheduling.x-k8s.io/v1alpha1`, and how a pod names one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use wasched_sdk::model::Quantity;
use wasched_sdk::prelude::*;

pub(crate) const KIND: &str = "podgroups.scheduling.x-k8s.io";

const LABEL: &str = "scheduling.x-k8s.io/pod-group";
pub(crate) const LABEL_POINTER: &str = "/metadata/labels/scheduling.x-k8s.io~1pod-group";

/// A group's `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupKey(String);

impl GroupKey {
    /// The group that a pod names, which need not exist.
    pub(crate) fn of(pod: Pod) -> Option<Self> {
        let name = pod.label(LABEL).filter(|name| !name.is_empty())?;
        Some(Self(format!("{}/{name}", pod.namespace())))
    }

    /// The group that a changed pod names, or last named.
    pub(crate) fn of_changed_pod(change: &Change) -> Result<Option<Self>> {
        let name: Option<String> = if change.action == Action::Deleted {
            change.before(LABEL_POINTER)?
        } else {
            change.after(LABEL_POINTER)?
        };
        Ok(change.key.split_once('/').zip(name).map(|((namespace, _), name)| Self(format!("{namespace}/{name}"))))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Numbers that sort as the text does, which is ASCII.
    pub(crate) fn as_numbers(&self) -> impl Iterator<Item = i64> {
        let pack = |bytes: &[u8]| i64::from_be_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
        self.0.as_bytes().chunks(8).map(pack)
    }
}

impl From<String> for GroupKey {
    fn from(key: String) -> Self {
        Self(key)
    }
}

impl fmt::Display for GroupKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PodGroup {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    creation_timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    min_member: Option<i32>,
    min_resources: Option<BTreeMap<String, Quantity>>,
    schedule_timeout_seconds: Option<i32>,
}

impl PodGroup {
    /// How many members must hold room before any is bound.
    pub(crate) fn quorum(&self) -> usize {
        self.spec.min_member.unwrap_or(0).try_into().unwrap_or(0)
    }

    /// How long a member waits for the others, if the group says.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        let seconds = self.spec.schedule_timeout_seconds.filter(|&seconds| seconds > 0)?;
        Some(Duration::from_secs(seconds.unsigned_abs().into()))
    }

    pub(crate) fn created_millis(&self) -> i64 {
        self.metadata.creation_timestamp.map_or(0, Timestamp::as_millisecond)
    }

    pub(crate) fn has_min_resources(&self) -> bool {
        self.spec.min_resources.is_some()
    }

    /// Rejects the group if all nodes' free room, with what its `placed` members hold, falls short of `minResources`.
    pub(crate) fn check_resources(&self, placed: &BTreeSet<Pod>) -> Result<()> {
        let Some(mut wanted) = self.spec.min_resources.clone() else { return Ok(()) };
        wanted.insert("pods".into(), Quantity::from_value(self.quorum() as i64));
        let (nodes, held) = (Nodes::all(), placed.iter().map(|member| member.requests()).collect::<Vec<_>>());
        let gap = |(resource, wanted): (String, Quantity)| {
            let held = held.iter().map(|requests| if resource == "pods" { 1 } else { requests.get(&resource) });
            let free = nodes.allocatable(&resource).into_iter().zip(nodes.requested(&resource));
            let free = free.map(|(allocatable, requested)| allocatable.saturating_sub(requested).max(0));
            let gap = wanted.amount_of(&resource).saturating_sub(free.chain(held).fold(0, i64::saturating_add));
            let quantity = if resource == "cpu" { Quantity::from_millis(gap) } else { Quantity::from_value(gap) };
            (gap > 0).then(|| format!("{quantity} {resource}"))
        };
        let gaps: Vec<_> = wanted.into_iter().filter_map(gap).take(16).collect();
        if gaps.is_empty() { Ok(()) } else { Err(Status::unresolvable(format!("resource gap: {}", gaps.join(", ")))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_numbers_as_they_do_as_text() {
        let keys = ["a/b", "a/b-1", "default/", "default/train", "default/train-10", "default/train-2", "z/a"];
        assert!(keys.is_sorted());
        assert!(keys.map(|key| GroupKey(key.into()).as_numbers().collect::<Vec<_>>()).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn senseless_numbers_read_as_absent() {
        let json =
            r#"{"metadata": {"creationTimestamp": null}, "spec": {"minMember": -1, "scheduleTimeoutSeconds": 0}}"#;
        let group: PodGroup = serde_json::from_str(json).unwrap();
        assert_eq!((group.quorum(), group.timeout(), group.created_millis()), (0, None, 0));
    }
}
