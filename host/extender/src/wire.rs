//! Upstream's messages. Its Go types have no JSON tags, so keys go out capitalised and come back in any case.

use std::collections::BTreeMap;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use wasched_core::extender::{Candidate, Named};

/// Reads an answer as Go does: the first value only, and null as nothing.
pub(crate) fn decode<T: DeserializeOwned + Default>(answer: &[u8]) -> serde_json::Result<T> {
    Option::deserialize(&mut serde_json::Deserializer::from_slice(answer)).map(Option::unwrap_or_default)
}

/// A struct whose keys match in any letter case, and whose nulls are absent. `T` spells its keys in lower case.
#[derive(Default)]
pub(crate) struct AnyCase<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let fields = Option::<BTreeMap<String, Option<&'de RawValue>>>::deserialize(from)?.unwrap_or_default();
        let fields: BTreeMap<_, _> =
            fields.into_iter().filter_map(|(key, value)| Some((key.to_lowercase(), value?))).collect();
        T::deserialize(MapDeserializer::<_, serde_json::Error>::new(fields.into_iter()))
            .map(Self)
            .map_err(D::Error::custom)
    }
}

fn objects<'a>(named: &[Named<'a>]) -> serde_json::Result<Vec<&'a RawValue>> {
    named.iter().map(|object| serde_json::from_str(object.json)).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct NodeArgs<'a> {
    pod: &'a RawValue,
    nodes: Option<SentNodes<'a>>,
    node_names: Option<Vec<&'a str>>,
}

#[derive(Serialize)]
struct SentNodes<'a> {
    metadata: Empty,
    items: Vec<&'a RawValue>,
}

#[derive(Serialize)]
struct Empty {}

impl<'a> NodeArgs<'a> {
    pub(crate) fn new(pod: &'a str, nodes: &[Named<'a>], by_name: bool) -> serde_json::Result<Self> {
        Ok(Self {
            pod: serde_json::from_str(pod)?,
            nodes: if by_name { None } else { Some(SentNodes { metadata: Empty {}, items: objects(nodes)? }) },
            node_names: by_name.then(|| nodes.iter().map(|node| node.id).collect()),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct FilterResult {
    pub(crate) nodes: AnyCase<NodeList>,
    #[serde(rename = "nodenames")]
    pub(crate) node_names: Option<Vec<String>>,
    #[serde(rename = "failednodes")]
    pub(crate) failed_nodes: BTreeMap<String, Option<String>>,
    #[serde(rename = "failedandunresolvablenodes")]
    pub(crate) failed_and_unresolvable_nodes: BTreeMap<String, Option<String>>,
    pub(crate) error: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeList {
    items: Vec<AnyCase<Node>>,
}

#[derive(Deserialize)]
struct Node {
    metadata: AnyCase<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

impl NodeList {
    pub(crate) fn into_names(self) -> Vec<String> {
        self.items.into_iter().map(|AnyCase(node)| node.metadata.0.name).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct HostPriority {
    pub(crate) host: String,
    pub(crate) score: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct PreemptArgs<'a> {
    pod: &'a RawValue,
    node_name_to_victims: Option<BTreeMap<&'a str, SentVictims<&'a RawValue>>>,
    node_name_to_meta_victims: Option<BTreeMap<&'a str, SentVictims<MetaPod<&'a str>>>>,
}

#[derive(Serialize)]
struct SentVictims<Pod> {
    #[serde(rename = "Pods")]
    pods: Vec<Pod>,
    #[serde(rename = "NumPDBViolations")]
    budget_violations: u32,
}

#[derive(Serialize, Deserialize)]
struct MetaPod<Uid> {
    #[serde(rename(serialize = "UID"))]
    uid: Uid,
}

impl<'a> PreemptArgs<'a> {
    pub(crate) fn new(pod: &'a str, candidates: &'a [Candidate<Named<'a>>], by_uid: bool) -> serde_json::Result<Self> {
        let uids = |victims: &[Named<'a>]| Ok(victims.iter().map(|victim| MetaPod { uid: victim.id }).collect());
        Ok(Self {
            pod: serde_json::from_str(pod)?,
            node_name_to_victims: (!by_uid).then(|| by_node(candidates, objects)).transpose()?,
            node_name_to_meta_victims: by_uid.then(|| by_node(candidates, uids)).transpose()?,
        })
    }
}

fn by_node<'a, Pod>(
    candidates: &'a [Candidate<Named<'a>>],
    pods: impl Fn(&[Named<'a>]) -> serde_json::Result<Vec<Pod>>,
) -> serde_json::Result<BTreeMap<&'a str, SentVictims<Pod>>> {
    let entries = candidates.iter().map(|Candidate { node, victims, budget_violations }| {
        Ok((node.as_str(), SentVictims { pods: pods(victims)?, budget_violations: *budget_violations }))
    });
    entries.collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PreemptResult {
    #[serde(rename = "nodenametometavictims")]
    by_node: BTreeMap<String, AnyCase<MetaVictims>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MetaVictims {
    pods: Vec<AnyCase<MetaPod<String>>>,
    #[serde(rename = "numpdbviolations")]
    budget_violations: u32,
}

impl PreemptResult {
    /// In the order in which they were offered. A node that was not offered comes last, for the core to refuse.
    pub(crate) fn into_candidates(mut self, offered: &[Candidate<Named<'_>>]) -> Vec<Candidate<String>> {
        let kept: Vec<_> = offered.iter().filter_map(|candidate| self.by_node.remove_entry(&candidate.node)).collect();
        let candidates = kept.into_iter().chain(self.by_node).map(|(node, AnyCase(victims))| Candidate {
            node,
            victims: victims.pods.into_iter().map(|AnyCase(pod)| pod.uid).collect(),
            budget_violations: victims.budget_violations,
        });
        candidates.collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct BindArgs<'a> {
    pub(crate) pod_name: &'a str,
    pub(crate) pod_namespace: &'a str,
    #[serde(rename = "PodUID")]
    pub(crate) pod_uid: &'a str,
    pub(crate) node: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct BindResult {
    pub(crate) error: String,
}
