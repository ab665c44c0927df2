use std::collections::BTreeMap;
use std::sync::Arc;

use super::Failure;
use crate::queue::Rejector;
use crate::text::shorten;
use crate::{Code, NodeId, Status};

/// Room for some hundreds of distinct reasons, and well within what the API takes for a condition.
const LONGEST_MESSAGE: usize = 16 << 10;

/// Who ruled out a node, and why.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    pub plugin: Arc<str>,
    pub status: Status,
}

/// Why nodes were not feasible.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnosis {
    rejections: Vec<Rejection>,
    /// Each rejected node, with its place in `rejections`.
    nodes: Vec<(NodeId, u32)>,
    /// The same by node id, counting from 1. Most cycles find a node and never need it.
    by_node: Vec<u32>,
    /// For the nodes that no filter saw.
    others: Option<Rejection>,
    /// Whether `others` is a pre-filter's rejection of the pod itself.
    is_outright: bool,
    /// The pre-filters that named a subset of the nodes.
    narrowers: Vec<Arc<str>>,
}

impl Diagnosis {
    pub(super) fn add(&mut self, rejection: Rejection) -> u32 {
        self.rejections.push(rejection);
        self.rejections.len() as u32 - 1
    }

    pub(super) fn reject(&mut self, node: NodeId, rejection: u32) {
        self.nodes.push((node, rejection));
    }

    pub(super) fn reject_one(&mut self, node: NodeId, rejection: Rejection) {
        let rejection = self.add(rejection);
        self.reject(node, rejection);
    }

    pub(super) fn reject_pod(&mut self, rejection: Rejection) {
        (self.others, self.is_outright) = (Some(rejection), true);
    }

    pub(super) fn narrowed_by(&mut self, plugins: Vec<Arc<str>>, status: Status) {
        self.narrowers = plugins;
        self.others = Some(Rejection { plugin: "".into(), status });
    }

    /// For a diagnosis of one node.
    pub(super) fn into_first(self) -> Option<Rejection> {
        let &(_, place) = self.nodes.first()?;
        self.rejections.into_iter().nth(place as usize)
    }

    /// Makes [`of`](Self::of) and [`failure`](Self::failure) work. A node that was judged twice keeps its last word.
    pub(crate) fn index(&mut self, span: usize) {
        self.by_node = vec![0; span];
        self.nodes.iter().for_each(|&(node, place)| self.by_node[node.index()] = place + 1);
    }

    pub(crate) fn of(&self, node: NodeId) -> Option<&Rejection> {
        match self.by_node.get(node.index())?.checked_sub(1) {
            Some(place) => Some(&self.rejections[place as usize]),
            None => self.others.as_ref(),
        }
    }

    /// In upstream's words: each reason with its number of nodes, sorted as text.
    pub(crate) fn failure(&self, node_count: usize) -> Failure {
        let mut counts = vec![0; self.rejections.len() + 1];
        self.by_node.iter().for_each(|&place| counts[place as usize] += 1);
        let unseen = node_count - counts[1..].iter().sum::<usize>();
        let seen = self.rejections.iter().zip(counts[1..].iter().copied());
        let counted: Vec<_> = seen.chain(self.others.iter().zip([unseen])).filter(|&(_, nodes)| nodes > 0).collect();

        let mut reasons = BTreeMap::<&str, usize>::new();
        let mut rejectors: Vec<_> =
            self.narrowers.iter().map(|it| Rejector { plugin: Arc::clone(it), pending: false }).collect();
        for (Rejection { plugin, status }, nodes) in counted {
            status.reasons().iter().for_each(|reason| *reasons.entry(reason).or_default() += nodes);
            let rejector = Rejector { plugin: Arc::clone(plugin), pending: status.code() == Code::Pending };
            let is_narrowing = plugin.is_empty() && self.others.as_ref().is_some_and(|others| others.status == *status);
            if !is_narrowing && !rejectors.contains(&rejector) {
                rejectors.push(rejector);
            }
        }

        let mut lines: Vec<_> = reasons.iter().map(|(reason, nodes)| format!("{nodes} {reason}")).collect();
        lines.sort_unstable();
        let words = self.others.as_ref().filter(|_| self.is_outright).map(|others| others.status.message());
        let words = words.unwrap_or_else(|| lines.join(", "));
        let mut message = format!("0/{node_count} nodes are available:");
        if !words.is_empty() {
            message = format!("{message} {}.", shorten(&words, LONGEST_MESSAGE));
        }
        if rejectors.is_empty() {
            rejectors.push(Rejector { plugin: "".into(), pending: false });
        }
        Failure { message, rejectors }
    }

    /// Makes the subset's status the whole message, for pre-filters whose subsets have no node in common.
    pub(super) fn make_outright(&mut self) {
        self.is_outright = true;
    }
}
