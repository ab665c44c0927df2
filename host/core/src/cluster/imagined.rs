//! Nodes with other pods on them than they have.

use foldhash::{HashMap, HashMapExt};
use smallvec::{SmallVec, smallvec};

use super::Cluster;
use super::ids::{NodeId, PodId};
use super::load::{Load, charges};
use crate::object::PODS;

type Bits = SmallVec<[u64; 2]>;

const WORD: usize = u64::BITS as usize;

/// Within its word.
fn bit(place: usize) -> u64 {
    1 << (place % WORD)
}

/// How one node's pods are imagined to differ from its [`Load`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Difference {
    /// A bit for each of the load's pods, as far as any is set.
    removed: Bits,
    /// Other pods, in order.
    added: SmallVec<[PodId; 4]>,
    /// What those do to `cpu` and `memory`.
    basic: [i128; 2],
    /// And to the number of pods.
    count: i128,
}

impl Difference {
    /// Removes pods from the front of `pods` for as long as they are the load's, and leaves the rest there.
    pub(crate) fn removing(load: &Load, pods: &mut &[PodId]) -> Self {
        let mut difference = Self::default();
        let mut removed: Bits = smallvec![0; load.pods().len().div_ceil(WORD)];
        let words: &mut [u64] = &mut removed;
        while let Some(place) = pods.first().and_then(|&pod| load.place(pod)) {
            if words[place / WORD] & bit(place) == 0 {
                words[place / WORD] |= bit(place);
                difference.charge(load.basic_charges_at(place), -1);
            }
            *pods = &pods[1..];
        }
        Self { removed, ..difference }
    }

    /// The pod is not on the node as it is now imagined.
    pub(crate) fn add(&mut self, load: &Load, pod: PodId, basic_charges: [i64; 2]) {
        let Some(place) = load.place(pod) else { return self.add_other(pod, basic_charges) };
        self.flip(place);
        self.charge(basic_charges, 1);
    }

    /// The same, for a pod that is not the load's.
    pub(crate) fn add_other(&mut self, pod: PodId, basic_charges: [i64; 2]) {
        self.added.insert(self.added.partition_point(|&other| other < pod), pod);
        self.charge(basic_charges, 1);
    }

    pub(crate) fn has_added(&self, pod: PodId) -> bool {
        self.added.binary_search(&pod).is_ok()
    }

    /// The pod is on the node as it is now imagined.
    pub(crate) fn remove(&mut self, load: &Load, pod: PodId, basic_charges: [i64; 2]) {
        match load.place(pod) {
            Some(place) => self.flip(place),
            None => self.added.retain(|other| *other != pod),
        }
        self.charge(basic_charges, -1);
    }

    fn flip(&mut self, place: usize) {
        if self.removed.len() <= place / WORD {
            self.removed.resize(place / WORD + 1, 0);
        }
        self.removed[place / WORD] ^= bit(place);
    }

    fn charge(&mut self, amounts: [i64; 2], sign: i128) {
        for (sum, amount) in self.basic.iter_mut().zip(amounts) {
            *sum += sign * i128::from(amount);
        }
        self.count += sign;
    }

    fn is_removed(&self, place: usize) -> bool {
        self.removed.get(place / WORD).is_some_and(|word| word & bit(place) != 0)
    }

    /// Whether a pod is imagined on the node.
    fn holds(&self, load: &Load, pod: PodId) -> bool {
        match load.place(pod) {
            Some(place) => !self.is_removed(place),
            None => self.has_added(pod),
        }
    }

    /// Those of the load's pods that are removed, or else those that are not.
    fn select(&self, load: &Load, are_removed: bool) -> impl Iterator<Item = PodId> {
        let pods = load.pods().iter().enumerate();
        pods.filter(move |&(place, _)| self.is_removed(place) == are_removed).map(|(_, &pod)| pod)
    }

    /// The node's pods, in order.
    pub(crate) fn pods(&self, load: &Load) -> Vec<PodId> {
        let mut pods: Vec<_> = self.select(load, false).chain(self.added.iter().copied()).collect();
        pods.sort_unstable();
        pods
    }

    /// What it does to any account. This visits the pods.
    fn change(&self, account: &str, cluster: &Cluster, node: NodeId) -> i128 {
        let removed = cluster.nodes.load(node).into_iter().flat_map(|load| self.select(load, true));
        sum(account, cluster, self.added.iter().copied()) - sum(account, cluster, removed)
    }
}

fn sum(account: &str, cluster: &Cluster, pods: impl Iterator<Item = PodId>) -> i128 {
    let all = pods.filter_map(|id| cluster.pod(id)).flat_map(|pod| charges(pod));
    all.filter(|&(name, _)| name == account).map(|(_, amount)| i128::from(amount)).sum()
}

/// The nodes of a what-if. Several are imagined at once only for filters that judge each node by itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Imagined {
    nodes: Vec<(NodeId, Difference)>,
    /// Where each is in `nodes`.
    places: HashMap<NodeId, usize>,
}

impl Imagined {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), places: HashMap::with_capacity(nodes) }
    }

    /// The node is not imagined yet.
    pub(crate) fn push(&mut self, node: NodeId, difference: Difference) {
        self.places.insert(node, self.nodes.len());
        self.nodes.push((node, difference));
    }

    /// How many nodes were pushed before this one.
    pub(crate) fn place(&self, node: NodeId) -> Option<usize> {
        self.places.get(&node).copied()
    }

    pub(crate) fn get(&self, node: NodeId) -> Option<&Difference> {
        Some(&self.nodes[self.place(node)?].1)
    }

    pub(crate) fn get_mut(&mut self, node: NodeId) -> Option<&mut Difference> {
        let place = self.place(node)?;
        Some(&mut self.nodes[place].1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &(NodeId, Difference)> {
        self.nodes.iter()
    }

    /// Turns the true sums of one account on some nodes into the imagined ones.
    pub(crate) fn adjust(&self, cluster: &Cluster, account: &str, nodes: &[NodeId], column: &mut [i64]) {
        let exact = |node, cell| match cell {
            i64::MAX => cluster.nodes.load(node).map_or(0, |load| load.sum(account)),
            exact => i128::from(exact),
        };
        match account {
            "cpu" => self.update(nodes, column, |node, cell, it| exact(node, cell) + it.basic[0]),
            "memory" => self.update(nodes, column, |node, cell, it| exact(node, cell) + it.basic[1]),
            PODS => self.update(nodes, column, |node, cell, it| exact(node, cell) + it.count),
            _ => self.update(nodes, column, |node, cell, it| exact(node, cell) + it.change(account, cluster, node)),
        }
    }

    /// Replaces the cell of each node that is imagined.
    fn update(&self, nodes: &[NodeId], column: &mut [i64], sum: impl Fn(NodeId, i64, &Difference) -> i128) {
        // Filters get the nodes in their order here, so most need no looking up.
        let mut next = 0;
        for (cell, &node) in column.iter_mut().zip(nodes) {
            let is_next = self.nodes.get(next).is_some_and(|(other, _)| *other == node);
            let Some(place) = (if is_next { Some(next) } else { self.place(node) }) else { continue };
            *cell = sum(node, *cell, &self.nodes[place].1).try_into().unwrap_or(i64::MAX);
            next = place + 1;
        }
    }

    /// Where a pod is imagined, given where it is.
    pub(crate) fn node_of(&self, cluster: &Cluster, pod: PodId, actual: Option<NodeId>) -> Option<NodeId> {
        if let Some(&(node, _)) = self.iter().find(|(_, difference)| difference.has_added(pod)) {
            return Some(node);
        }
        let node = actual?;
        let imagined = self.get(node).zip(cluster.nodes.load(node));
        imagined.is_none_or(|(difference, load)| difference.holds(load, pod)).then_some(node)
    }
}
