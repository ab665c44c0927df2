use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use serde::Deserialize;
use serde::de::IgnoredAny;
use wasched_model::{LabelSelector, Labels, Operator, Requirement};

use crate::bindings::imports::pods;
use crate::{Change, Pod, Result};

/// A hash of one label or namespace, under which pods and selectors are filed. A collision only costs a comparison.
pub(super) type Token = u32;

/// Every pod has this token.
const ANY: Token = 0;

/// The key under which a namespace is hashed. No label has it.
const NAMESPACE: &str = "";

fn token(key: &str, value: &str) -> Token {
    FixedState::default().hash_one((key, value)) as Token
}

/// All that a [`PodSelector`] can see of a pod: its namespace, its labels and whether it is terminating.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// The namespace, then each key and value. Pods of a StatefulSet or a Job all differ, so this is kept compact.
    text: Box<str>,
    /// Where each of those ends.
    ends: Box<[usize]>,
    terminating: bool,
}

impl Identity {
    /// That of a pod as it is now.
    pub fn of(pod: Pod) -> Self {
        let labels = pods::labels(pod.0);
        Self::pack(&pod.namespace(), labels.iter().map(|(key, value)| (key, value)), pod.is_terminating())
    }

    /// That of a pod with this namespace and these labels.
    pub fn new(namespace: &str, labels: &Labels, terminating: bool) -> Self {
        Self::pack(namespace, labels.iter(), terminating)
    }

    /// That of the pod which a change is about, before and after. A pod that was added or deleted has only one.
    pub fn across(change: &Change) -> Result<[Option<Self>; 2]> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        struct Metadata {
            namespace: String,
            labels: Labels,
            deletion_timestamp: Option<IgnoredAny>,
        }
        let identify = |pod: Metadata| Self::new(&pod.namespace, &pod.labels, pod.deletion_timestamp.is_some());
        Ok([change.before("/metadata")?.map(identify), change.after("/metadata")?.map(identify)])
    }

    fn pack<'a>(
        namespace: &str,
        labels: impl ExactSizeIterator<Item = (&'a String, &'a String)> + Clone,
        terminating: bool,
    ) -> Self {
        let bytes: usize = labels.clone().map(|(key, value)| key.len() + value.len()).sum();
        let mut text = String::with_capacity(namespace.len() + bytes);
        let mut ends = Vec::with_capacity(1 + 2 * labels.len());
        let mut push = |part: &str| {
            text.push_str(part);
            ends.push(text.len());
        };
        push(namespace);
        for (key, value) in labels {
            push(key);
            push(value);
        }
        Self { text: text.into(), ends: ends.into(), terminating }
    }

    /// The pod's namespace.
    pub fn namespace(&self) -> &str {
        &self.text[..self.ends[0]]
    }

    /// The pod's value for one label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels().find_map(|(own, value)| (own == key).then_some(value))
    }

    fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.ends.windows(3).step_by(2).map(|at| (&self.text[at[0]..at[1]], &self.text[at[1]..at[2]]))
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = Token> {
        self.labels().map(|(key, value)| token(key, value)).chain([token(NAMESPACE, self.namespace()), ANY])
    }
}

/// Selects pods by namespace and labels. Start from [`all`](Self::all); each method narrows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct PodSelector {
    /// In order. `None` is every namespace.
    namespaces: Option<Vec<String>>,
    requirements: Vec<Requirement>,
    terminating: bool,
}

impl PodSelector {
    /// Selects every pod.
    pub fn all() -> Self {
        Self { namespaces: None, requirements: Vec::new(), terminating: true }
    }

    /// Selects no pod.
    pub fn none() -> Self {
        Self { namespaces: Some(Vec::new()), ..Self::all() }
    }

    /// Keeps the pods of these namespaces.
    pub fn in_namespaces<N: Into<String>>(mut self, namespaces: impl IntoIterator<Item = N>) -> Self {
        let mut kept: Vec<String> = namespaces.into_iter().map(Into::into).collect();
        kept.retain(|namespace| self.covers(namespace));
        kept.sort_unstable();
        kept.dedup();
        self.namespaces = Some(kept);
        self
    }

    /// Keeps the pods whose labels the selector selects.
    pub fn labelled(mut self, selector: &LabelSelector) -> Self {
        self.requirements.extend(selector.requirements());
        self
    }

    /// Keeps the pods that are not being deleted.
    pub fn not_terminating(self) -> Self {
        Self { terminating: false, ..self }
    }

    /// Whether it selects this pod.
    pub fn matches(&self, pod: &Identity) -> bool {
        (self.terminating || !pod.terminating)
            && self.covers(pod.namespace())
            && self.requirements.iter().all(|requirement| requirement.accepts(pod.label(&requirement.key)))
    }

    fn covers(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_none_or(|listed| listed.binary_search_by(|own| own.as_str().cmp(namespace)).is_ok())
    }

    /// At least one list of tokens. A pod that it selects has a token from each list.
    pub(super) fn anchors(&self) -> Vec<Vec<Token>> {
        let tokens = |key: &str, values: &[String]| values.iter().map(|value| token(key, value)).collect();
        let listing = self.requirements.iter().filter(|requirement| requirement.operator == Operator::In);
        let mut anchors: Vec<_> = listing.map(|requirement| tokens(&requirement.key, &requirement.values)).collect();
        anchors.extend(self.namespaces.as_ref().map(|namespaces| tokens(NAMESPACE, namespaces)));
        if anchors.is_empty() {
            anchors.push(vec![ANY]);
        }
        anchors
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        let values =
            self.requirements.iter().flat_map(|requirement| requirement.values.iter().chain([&requirement.key]));
        values.chain(self.namespaces.iter().flatten()).map(|text| text.len() + 32).sum()
    }
}
