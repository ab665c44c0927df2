//! Node selectors, evaluated on columns.

use std::rc::Rc;

use wasched_model::{Labels, NODE_NAME_FIELD, NodeAffinity, NodeSelector, NodeSelectorTerm, Operator, Requirement};

use crate::{Memo, Node, Nodes, Pod, Result, Symbol};

impl Nodes {
    /// For each node, whether any of the selector's terms selects it.
    pub fn matching(&self, selector: &NodeSelector) -> Vec<bool> {
        let mut selected = vec![false; self.len()];
        for term in &selector.node_selector_terms {
            selected.iter_mut().zip(self.matching_term(term)).for_each(|(selected, matches)| *selected |= matches);
        }
        selected
    }

    /// For each node, whether the term selects it.
    pub fn matching_term(&self, term: &NodeSelectorTerm) -> Vec<bool> {
        if !term.can_match() {
            return vec![false; self.len()];
        }
        let mut selected = vec![true; self.len()];
        for requirement in &term.match_expressions {
            self.narrow_by_label(&mut selected, requirement);
        }
        for field in &term.match_fields {
            if field.key == NODE_NAME_FIELD {
                let (named, wanted) = (Node::find(&field.values[0]), field.operator == Operator::In);
                narrow(&mut selected, self.iter().map(|node| (Some(node) == named) == wanted));
            } else {
                narrow(&mut selected, std::iter::repeat(field.accepts(Some(""))));
            }
        }
        selected
    }

    /// For each node, whether it has all these labels.
    pub fn labelled(&self, labels: &Labels) -> Vec<bool> {
        let mut selected = vec![true; self.len()];
        for (key, value) in labels {
            let wanted = Some(Symbol::of(value));
            narrow(&mut selected, self.label(key).into_iter().map(|value| value == wanted));
        }
        selected
    }

    fn narrow_by_label(&self, selected: &mut [bool], requirement: &Requirement) {
        let column = || self.label(&requirement.key).into_iter();
        match requirement.operator {
            Operator::In | Operator::NotIn => {
                let mut listed: Vec<_> = requirement.values.iter().map(|value| Some(Symbol::of(value))).collect();
                listed.sort_unstable();
                let wanted = requirement.operator == Operator::In;
                narrow(selected, column().map(|value| listed.binary_search(&value).is_ok() == wanted));
            }
            Operator::Exists => narrow(selected, column().map(|value| value.is_some())),
            Operator::DoesNotExist => narrow(selected, column().map(|value| value.is_none())),
            _ => narrow(selected, self.map_label(&requirement.key, |value| requirement.accepts(value))),
        }
    }
}

fn narrow(selected: &mut [bool], matches: impl IntoIterator<Item = bool>) {
    selected.iter_mut().zip(matches).for_each(|(selected, matches)| *selected &= matches);
}

/// What a pod asks of its node's labels and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NodeRequirements {
    /// Its `spec.nodeSelector`.
    pub selector: Option<Rc<Labels>>,
    /// Its `spec.affinity.nodeAffinity`.
    pub affinity: Option<Rc<NodeAffinity>>,
}

impl NodeRequirements {
    /// The required part of its node affinity.
    pub fn required(&self) -> Option<&NodeSelector> {
        self.affinity.as_ref()?.required.as_ref()
    }

    /// Whether every node meets them.
    pub fn is_empty(&self) -> bool {
        self.selector.as_ref().is_none_or(|labels| labels.is_empty()) && self.required().is_none()
    }

    /// For each node, whether it meets both the selector and the required affinity.
    pub fn met_by(&self, nodes: &Nodes) -> Vec<bool> {
        let mut selected = self.required().map_or_else(|| vec![true; nodes.len()], |required| nodes.matching(required));
        if let Some(labels) = &self.selector {
            narrow(&mut selected, nodes.labelled(labels));
        }
        selected
    }
}

/// Reads pods' [`NodeRequirements`], decoding each distinct one once.
#[derive(Default)]
pub struct Affinities {
    selectors: Memo<Labels>,
    affinities: Memo<NodeAffinity>,
}

impl Affinities {
    /// What this pod asks of its node.
    pub fn of(&mut self, pod: Pod) -> Result<NodeRequirements> {
        Ok(NodeRequirements {
            selector: self.selectors.field(pod, "/spec/nodeSelector")?,
            affinity: self.affinities.field(pod, "/spec/affinity/nodeAffinity")?,
        })
    }
}
