use serde::Deserialize;
use wasched_sdk::model::{NodeSelector, NodeSelectorTerm, Operator, Requirement};

use crate::Reach;

/// A StorageClass.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Class {
    /// What makes its volumes.
    pub provisioner: String,
    /// When its claims are bound.
    pub volume_binding_mode: BindingMode,
    allowed_topologies: Vec<Topology>,
}

/// When a claim is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum BindingMode {
    /// Once the scheduler has chosen a node for a pod that uses it.
    WaitForFirstConsumer,
    /// By the volume controller alone.
    #[default]
    #[serde(other)]
    Immediate,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Topology {
    match_label_expressions: Vec<Expression>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Expression {
    key: String,
    values: Vec<String>,
}

impl Class {
    /// The nodes for which it can make a volume.
    pub fn provisions_for(&self) -> Reach {
        if matches!(self.provisioner.as_str(), "" | "kubernetes.io/no-provisioner") {
            return Reach::NOWHERE;
        }
        if self.allowed_topologies.is_empty() {
            return Reach::Everywhere;
        }
        let requirement = |Expression { key, values }: &Expression| Requirement {
            key: key.clone(),
            operator: Operator::In,
            values: values.clone(),
        };
        let term = |topology: &Topology| NodeSelectorTerm {
            match_expressions: topology.match_label_expressions.iter().map(requirement).collect(),
            match_fields: Vec::new(),
        };
        Reach::Only(NodeSelector { node_selector_terms: self.allowed_topologies.iter().map(term).collect() })
    }
}
