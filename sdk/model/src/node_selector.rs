use serde::{Deserialize, Serialize};

use crate::{Labels, Operator, Requirement};

/// The one field that `matchFields` can name.
pub const NODE_NAME_FIELD: &str = "metadata.name";

/// Selects the nodes that any of its terms does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeSelector {
    /// The alternatives.
    pub node_selector_terms: Vec<NodeSelectorTerm>,
}

impl NodeSelector {
    /// Whether it selects a node with this name and these labels.
    pub fn matches(&self, name: &str, labels: &Labels) -> bool {
        self.node_selector_terms.iter().any(|term| term.matches(name, labels))
    }
}

/// Selects the nodes that meet all of its conditions. An empty or invalid term selects none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeSelectorTerm {
    /// Conditions on labels.
    pub match_expressions: Vec<Requirement>,
    /// Conditions on the node's name.
    pub match_fields: Vec<Requirement>,
}

impl NodeSelectorTerm {
    /// Whether it is neither empty nor invalid.
    pub fn can_match(&self) -> bool {
        self.match_expressions.len() + self.match_fields.len() > 0 && self.validate().is_ok()
    }

    /// Whether it selects a node with this name and these labels.
    pub fn matches(&self, name: &str, labels: &Labels) -> bool {
        let field = |key: &str| if key == NODE_NAME_FIELD { name } else { "" };
        self.can_match()
            && self.match_expressions.iter().all(|requirement| requirement.matches(labels))
            && self.match_fields.iter().all(|requirement| requirement.accepts(Some(field(&requirement.key))))
    }

    /// Checks every condition.
    ///
    /// # Errors
    /// What is wrong, starting with the field, as in `matchExpressions[0].values: ...`.
    pub fn validate(&self) -> Result<(), String> {
        for (index, requirement) in self.match_expressions.iter().enumerate() {
            requirement.validate().map_err(|problem| format!("matchExpressions[{index}].{problem}"))?;
        }
        let is_simple =
            |field: &Requirement| matches!(field.operator, Operator::In | Operator::NotIn) && field.values.len() == 1;
        match self.match_fields.iter().position(|field| !is_simple(field)) {
            Some(index) => Err(format!("matchFields[{index}]: needs In or NotIn, with exactly one value")),
            None => Ok(()),
        }
    }
}

/// A term that a pod would like its node to meet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PreferredTerm {
    /// How much, from 1 to 100.
    pub weight: i32,
    /// The term.
    pub preference: NodeSelectorTerm,
}

/// A pod's `spec.affinity.nodeAffinity`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NodeAffinity {
    /// What its node must meet.
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Option<NodeSelector>,
    /// What it would like.
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<PreferredTerm>,
}
