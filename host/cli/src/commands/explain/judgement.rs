//! One pod's entry in `explain -o json`.

use std::sync::Arc;

use serde::Serialize;
use wasched_core::{Explanation, NodeReport};

use crate::output::pod::{PodVerdict, keys};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PodResult {
    #[serde(flatten)]
    pub verdict: PodVerdict,
    pub nominated_node: Option<Arc<str>>,
    pub victims: Vec<Arc<str>>,
    pub nodes: Vec<NodeResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shadows: Vec<ShadowResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NodeResult {
    pub name: Arc<str>,
    pub feasible: bool,
    #[serde(flatten)]
    pub judgement: Judgement,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Judgement {
    Feasible {
        #[serde(serialize_with = "as_map")]
        scores: Vec<(Arc<str>, i64)>,
        total: i64,
        #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
        shadow_scores: Vec<(Arc<str>, i64)>,
        #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
        shadow_rejections: Vec<(Arc<str>, Vec<String>)>,
    },
    Rejected {
        plugin: Arc<str>,
        reasons: Vec<String>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShadowResult {
    pub plugin: Arc<str>,
    pub node: Option<Arc<str>>,
    pub would_change: bool,
}

fn as_map<V: Serialize, S: serde::Serializer>(pairs: &[(Arc<str>, V)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl PodResult {
    pub(super) fn new(Explanation { decision, nodes, shadows, .. }: Explanation) -> Self {
        let shadows = shadows.into_iter().map(|it| ShadowResult {
            plugin: it.plugin,
            node: it.choice,
            would_change: it.would_change,
        });
        Self {
            verdict: PodVerdict {
                pod: Arc::clone(decision.pod.key()),
                result: decision.verdict,
                node: decision.node,
                message: decision.message,
            },
            nominated_node: decision.nominated_node,
            victims: keys(&decision.victims),
            nodes: nodes.into_iter().map(NodeResult::new).collect(),
            shadows: shadows.collect(),
        }
    }
}

impl NodeResult {
    fn new(NodeReport { name, rejection, scores, total, shadow_scores, shadow_rejections, .. }: NodeReport) -> Self {
        let shadow_rejections =
            shadow_rejections.into_iter().map(|(plugin, status)| (plugin, status.reasons().to_vec())).collect();
        let (feasible, judgement) = match rejection {
            Some((plugin, status)) => (false, Judgement::Rejected { plugin, reasons: status.reasons().to_vec() }),
            None => (true, Judgement::Feasible { scores, total, shadow_scores, shadow_rejections }),
        };
        Self { name, feasible, judgement }
    }
}
