//! Divides the nodes into domains, and leaves out those that a constraint does not count.

use std::rc::Rc;

use wasched_sdk::census::{Topologies, Topology};
use wasched_sdk::model::Toleration;
use wasched_sdk::prelude::*;
use wasched_sdk::{Affinities, NodeRequirements};

use crate::Spreading;
use crate::constraint::{Applied, HOSTNAME};

/// All that a constraint's topology depends on, besides the nodes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Layout {
    key: String,
    /// The labels that a node needs, to count. With none, a node without `key` counts as if its value were empty.
    needed: Option<Vec<String>>,
    requirements: NodeRequirements,
    /// Present if taints are honoured.
    tolerations: Option<Rc<Vec<Toleration>>>,
}

impl Layout {
    fn build(&self) -> Topology {
        let nodes = Nodes::all();
        let mut included = self.requirements.met_by(&nodes);
        for key in self.needed.iter().flatten() {
            included.iter_mut().zip(nodes.label(key)).for_each(|(included, value)| *included &= value.is_some());
        }
        if let Some(tolerations) = &self.tolerations {
            let repelled = nodes.map_taints(|taints| taints.iter().any(|taint| taint.repels(tolerations)));
            included.iter_mut().zip(repelled).for_each(|(included, repelled)| *included &= !repelled);
        }
        let mut by_index = vec![false; nodes.iter().map(|node| node.index() + 1).max().unwrap_or(0)];
        nodes.iter().zip(included).for_each(|(node, included)| by_index[node.index()] = included);

        let fallback = self.needed.is_none().then(|| Symbol::of(""));
        let values = nodes.iter().zip(nodes.label(&self.key));
        Topology::new(values.filter_map(|(node, value)| Some((node, value.or(fallback)?))), |node| {
            by_index[node.index()]
        })
    }
}

#[derive(Default)]
pub(crate) struct Layouts {
    affinities: Affinities,
    tolerations: Memo<Vec<Toleration>>,
    eligible: Topologies<Layout>,
    labelled: Topologies,
    hosts: Topologies<()>,
}

impl Layouts {
    /// The domains of one of a pod's constraints.
    pub(crate) fn eligible(&mut self, pod: Pod, spreading: &Spreading, applied: &Applied) -> Result<Rc<Topology>> {
        let others = spreading.constraints.iter().map(Applied::key).filter(|&key| key != applied.key());
        let mut layout = Layout {
            key: applied.key().into(),
            needed: spreading.needs_every_label.then(|| others.map(String::from).collect()),
            requirements: NodeRequirements::default(),
            tolerations: None,
        };
        if applied.constraint.honors_node_affinity() {
            layout.requirements = self.affinities.of(pod)?;
            layout.requirements.affinity.take_if(|affinity| affinity.required.is_none());
        }
        if applied.constraint.honors_taints() {
            layout.tolerations = Some(self.tolerations.field(pod, "/spec/tolerations")?.unwrap_or_default());
        }
        Ok(self.eligible.get(&layout, || layout.build()))
    }

    /// A domain for each value of a label.
    pub(crate) fn labelled(&mut self, key: &str) -> Rc<Topology> {
        self.labelled.of_label(key)
    }

    /// A domain for each node that has a hostname, even if another has the same.
    pub(crate) fn hosts(&mut self) -> Rc<Topology> {
        self.hosts.get(&(), || {
            let nodes = Nodes::all();
            let named = nodes.iter().zip(nodes.label(HOSTNAME)).filter(|(_, name)| name.is_some());
            Topology::new(named.map(|(node, _)| (node, node)), |_| true)
        })
    }
}
