//! The pods that exist, indexed so that each controller finds its own without looking at the rest.

use foldhash::HashMap;
use wasched_model::{LabelSelector, Labels};

use super::daemons::target_node;
use crate::fields::Fields;
use crate::object::{Draft, controller_of, has_finished};

/// The kind and name of a controller.
pub(super) type Owner = (String, String);

pub(super) struct Member {
    pub(super) name: String,
    pub(super) labels: Labels,
    pub(super) controller: Option<Owner>,
    /// Where it is, or where alone it can go.
    pub(super) node: String,
    /// Neither finished nor being deleted.
    pub(super) active: bool,
    pub(super) succeeded: bool,
    pub(super) ready: bool,
}

impl Member {
    pub(super) fn of(pod: &Draft) -> Self {
        let status = &pod.value["status"];
        let active = !has_finished(&pod.value) && !pod.metadata().has("deletionTimestamp");
        // Nobody writes conditions by hand, so a pod on a node is ready unless it says otherwise.
        let ready = match status.list("conditions").iter().find(|condition| condition["type"] == "Ready") {
            Some(condition) => condition["status"] == "True",
            None => !pod.spec().text("nodeName").is_empty(),
        };
        Self {
            name: pod.name().into(),
            labels: pod.metadata()["labels"].decode(),
            controller: controller_of(&pod.value).map(|(kind, name)| (kind.into(), name.into())),
            node: target_node(pod.spec()).into(),
            active,
            succeeded: status["phase"] == "Succeeded",
            ready: active && ready,
        }
    }
}

#[derive(Default)]
struct Namespace {
    members: Vec<Member>,
    by_controller: HashMap<Owner, Vec<usize>>,
    by_label: HashMap<(String, String), Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Census(HashMap<String, Namespace>);

impl Census {
    pub(super) fn add(&mut self, namespace: &str, member: Member) {
        let namespace = self.0.entry(namespace.into()).or_default();
        let index = namespace.members.len();
        if let Some(controller) = &member.controller {
            namespace.by_controller.entry(controller.clone()).or_default().push(index);
        }
        for (key, value) in &member.labels {
            namespace.by_label.entry((key.clone(), value.clone())).or_default().push(index);
        }
        namespace.members.push(member);
    }

    pub(super) fn controlled_by(&self, owner: &Draft) -> Vec<&Member> {
        let Some(namespace) = self.0.get(owner.namespace()) else { return Vec::new() };
        let indexes = namespace.by_controller.get(&(owner.kind().into(), owner.name().into()));
        indexes.into_iter().flatten().map(|&index| &namespace.members[index]).collect()
    }

    pub(super) fn selected_by(&self, namespace: &str, selector: &LabelSelector) -> Vec<&Member> {
        let Some(namespace) = self.0.get(namespace) else { return Vec::new() };
        let with_label = |(key, value): (&String, &String)| {
            namespace.by_label.get(&(key.clone(), value.clone())).map_or(&[][..], Vec::as_slice)
        };
        let mut members: Vec<_> = match selector.match_labels.iter().map(with_label).min_by_key(|it| it.len()) {
            Some(fewest) => fewest.iter().map(|&index| &namespace.members[index]).collect(),
            None => namespace.members.iter().collect(),
        };
        members.retain(|member| selector.matches(&member.labels));
        members
    }
}
