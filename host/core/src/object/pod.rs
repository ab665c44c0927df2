use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::requests::{Amounts, Demand, Nonzero, ResourceList, Resources, Role};
use super::{DecodeError, Document, Labels, Metadata, PodDetails, read, trim};

/// A Pod.
#[derive(Debug)]
pub struct Pod {
    key: Arc<str>,
    name_at: usize,
    uid: Box<str>,
    labels: Labels,
    scheduler_name: Box<str>,
    node_name: Option<Arc<str>>,
    nominated_node: Option<Arc<str>>,
    priority: i32,
    finished: bool,
    terminating: bool,
    requests: Amounts,
    document: Document,
    /// Only if wanted, and if trimming removed anything.
    details: Option<Box<Document>>,
    pub(crate) nonzero: Amounts,
    pub(crate) nonzero_charge: Nonzero,
    pub(crate) images: Box<[Box<str>]>,
    pub(crate) host_ports: Box<[HostPort]>,
}

/// A port of its node that a pod occupies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPort {
    /// The node's address, or `0.0.0.0`.
    pub address: String,
    /// `TCP`, `UDP` or `SCTP`.
    pub protocol: String,
    /// The number.
    pub port: u16,
}

#[derive(Deserialize)]
struct Shape<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    spec: Spec<'a>,
    #[serde(default)]
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    scheduler_name: &'a str,
    node_name: &'a str,
    priority: i32,
    init_containers: Vec<Container<'a>>,
    containers: Vec<Container<'a>>,
    resources: Resources<'a>,
    overhead: ResourceList<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container<'a> {
    name: &'a str,
    image: &'a str,
    restart_policy: &'a str,
    resources: Resources<'a>,
    ports: Vec<Port<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port<'a> {
    host_port: u16,
    #[serde(rename = "hostIP")]
    host_ip: &'a str,
    protocol: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    phase: &'a str,
    nominated_node_name: &'a str,
    conditions: Vec<Condition<'a>>,
    container_statuses: Vec<ContainerStatus<'a>>,
    init_container_statuses: Vec<ContainerStatus<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition<'a> {
    r#type: &'a str,
    reason: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus<'a> {
    name: &'a str,
    resources: Option<Resources<'a>>,
    allocated_resources: ResourceList<'a>,
}

impl<'a> Spec<'a> {
    fn containers(&self) -> impl Iterator<Item = (Role, &Container<'a>)> {
        let role = |init: &Container<'_>| if init.restart_policy == "Always" { Role::Sidecar } else { Role::Init };
        let init = self.init_containers.iter().map(move |container| (role(container), container));
        init.chain(self.containers.iter().map(|container| (Role::Main, container)))
    }

    fn host_ports(&self) -> Box<[HostPort]> {
        let or = |text: &str, default: &str| if text.is_empty() { default } else { text }.to_owned();
        let lasting = self.containers().filter(|&(role, _)| role != Role::Init);
        let ports = lasting.flat_map(|(_, container)| &container.ports).filter(|port| port.host_port > 0);
        let resolve = |port: &Port<'_>| HostPort {
            address: or(port.host_ip, "0.0.0.0"),
            protocol: or(port.protocol, "TCP"),
            port: port.host_port,
        };
        ports.map(resolve).collect()
    }
}

impl<'a> Status<'a> {
    /// During a resize a container holds the most of what it asks, has and was promised. What it asks no longer counts
    /// once the kubelet has found that infeasible.
    fn held_by(&self, role: Role, container: &Container<'a>) -> ResourceList<'a> {
        let mut statuses = self.container_statuses.iter().chain(&self.init_container_statuses);
        let status = statuses.find(|status| role != Role::Init && status.name == container.name);
        let Some(ContainerStatus { resources: Some(actual), allocated_resources, .. }) = status else {
            return container.resources.requests.clone();
        };
        let infeasible = self.conditions.iter().any(|it| it.r#type == "PodResizePending" && it.reason == "Infeasible");
        let mut held = if infeasible { ResourceList::new() } else { container.resources.requests.clone() };
        for (&name, &amount) in actual.requests.iter().chain(allocated_resources) {
            held.entry(name).and_modify(|most| *most = amount.max(*most)).or_insert(amount);
        }
        held
    }
}

impl Pod {
    pub(super) fn decode(mut value: Value, details: PodDetails) -> Result<Self, DecodeError> {
        let whole = (details == PodDetails::Keep).then(|| Box::new(Document::new(&value)));
        trim::details(&mut value);
        let Shape { metadata, spec, status } = read(&value)?;
        let demand = Demand {
            containers: &spec.containers().map(|(role, it)| (role, status.held_by(role, it))).collect::<Vec<_>>(),
            pod_level: &spec.resources.requests,
            overhead: &spec.overhead,
        };
        let present = |text: &str| (!text.is_empty()).then(|| text.into());
        let (key, document) = (metadata.key(), Document::new(&value));
        Ok(Self {
            name_at: key.len() - metadata.name.len(),
            key,
            uid: metadata.uid.into(),
            labels: metadata.labels(),
            scheduler_name: spec.scheduler_name.into(),
            node_name: present(spec.node_name),
            nominated_node: present(status.nominated_node_name),
            priority: spec.priority,
            finished: matches!(status.phase, "Succeeded" | "Failed"),
            terminating: metadata.deletion_timestamp.is_some(),
            requests: demand.requests(),
            nonzero: demand.nonzero(),
            nonzero_charge: demand.nonzero_charge(),
            images: spec.containers().map(|(_, container)| container.image.into()).collect(),
            host_ports: spec.host_ports(),
            details: whole.filter(|whole| **whole != document),
            document,
        })
    }

    /// The same pod, as it looks once bound to a node.
    pub fn bound_to(&self, node: &str) -> Self {
        let mut value = self.details().value();
        if let Some(spec) = value.get_mut("spec").and_then(Value::as_object_mut) {
            spec.insert("nodeName".into(), node.into());
        }
        if let Some(status) = value.get_mut("status").and_then(Value::as_object_mut) {
            status.remove("nominatedNodeName");
        }
        let details = if self.details.is_some() { PodDetails::Keep } else { PodDetails::Drop };
        Self::decode(value, details).expect("a pod that was read once can be read again")
    }

    /// Its `namespace/name`.
    pub fn key(&self) -> &Arc<str> {
        &self.key
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.key[..self.name_at.saturating_sub(1)]
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.key[self.name_at..]
    }

    /// Its UID.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Its value for one label.
    pub fn label(&self, key: &str) -> Option<&str> {
        super::label(&self.labels, key)
    }

    /// The profile that is to schedule it.
    pub fn scheduler_name(&self) -> &str {
        &self.scheduler_name
    }

    /// The node that it is bound to.
    pub fn node_name(&self) -> Option<&Arc<str>> {
        self.node_name.as_ref()
    }

    /// Its `status.nominatedNodeName`.
    pub fn nominated_node(&self) -> Option<&Arc<str>> {
        self.nominated_node.as_ref()
    }

    /// Its priority.
    pub fn priority(&self) -> i32 {
        self.priority
    }

    /// Whether it has succeeded or failed, and so holds nothing.
    pub(crate) fn is_finished(&self) -> bool {
        self.finished
    }

    /// Whether it has been deleted and is waiting to stop.
    pub fn is_terminating(&self) -> bool {
        self.terminating
    }

    /// What it takes from its node.
    pub fn requests(&self) -> &Amounts {
        &self.requests
    }

    /// Its JSON, without environments and commands.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Its JSON, whole if it was decoded with [`PodDetails::Keep`].
    pub fn details(&self) -> &Document {
        self.details.as_deref().unwrap_or(&self.document)
    }

    /// Whether someone changed the pod, beyond binding it and reporting on it.
    pub(crate) fn was_edited_from(&self, old: &Self) -> bool {
        let (new_json, old_json) = (self.details(), old.details());
        new_json.differs(old_json, "/metadata", &["resourceVersion", "generation"])
            || new_json.differs(old_json, "/spec", &["nodeName"])
            || new_json.field("/status/resourceClaimStatuses") != old_json.field("/status/resourceClaimStatuses")
            || self.requests != old.requests
    }

    /// Whether any container requests or limits one of these resources.
    pub(crate) fn names_any(&self, resources: &[String]) -> bool {
        let value = self.document.value();
        let Ok(Shape { spec, .. }) = read(&value) else { return false };
        let lists = spec.containers().flat_map(|(_, it)| [&it.resources.requests, &it.resources.limits]);
        lists.flat_map(|list| list.keys()).any(|name| resources.iter().any(|resource| resource == name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn container(cpu: &str) -> Value {
        json!({"name": cpu, "resources": {"requests": {"cpu": cpu}}})
    }

    fn sidecar(cpu: &str) -> Value {
        json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": cpu}}})
    }

    #[test]
    fn counts_cpu_as_the_kubelet_does() {
        let resizing = |reason| {
            let actual =
                json!({"name": "4", "resources": {"requests": {"cpu": "1"}}, "allocatedResources": {"cpu": "2"}});
            json!({"containerStatuses": [actual], "conditions": [{"type": "PodResizePending", "reason": reason}]})
        };
        let main = [container("1")];
        for (case, spec, status, millicores) in [
            ("containers add up", json!({"containers": [container("1"), container("2")]}), json!({}), 3000),
            ("init runs alone", json!({"initContainers": [container("3")], "containers": main}), json!({}), 3000),
            (
                "init runs beside earlier sidecars only",
                json!({"initContainers": [sidecar("1"), container("5"), sidecar("2")], "containers": main}),
                json!({}),
                6000,
            ),
            (
                "pod level replaces containers, and overhead comes on top",
                json!({"containers": main, "resources": {"requests": {"cpu": "4"}}, "overhead": {"cpu": "250m"}}),
                json!({}),
                4250,
            ),
            ("a deferred resize counts", json!({"containers": [container("4")]}), resizing("Deferred"), 4000),
            ("an infeasible one does not", json!({"containers": [container("4")]}), resizing("Infeasible"), 2000),
            ("sums saturate", json!({"containers": [container("8E"), container("8E")]}), json!({}), i64::MAX),
        ] {
            let pod = json!({"metadata": {"name": "p"}, "spec": spec, "status": status});
            assert_eq!(Pod::decode(pod, PodDetails::Drop).unwrap().requests().get("cpu"), millicores, "{case}");
        }
    }

    #[test]
    fn a_bad_field_is_named() {
        let pod = json!({"metadata": {"name": "p"}, "spec": {"containers": [container("lots")]}});
        let error = Pod::decode(pod, PodDetails::Drop).unwrap_err().to_string();
        assert!(error.starts_with(r#"spec.containers[0].resources.requests.cpu: "lots" is not a quantity"#), "{error}");
    }
}
