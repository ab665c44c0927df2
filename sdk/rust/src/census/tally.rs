use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::sparse::SparseCounts;
use super::topology::{Domain, Topology};
use crate::Node;

/// For how many topologies one tally keeps sums.
const MAX_TOPOLOGIES: usize = 16;

/// So many counts are worth copying into an array for one batch of nodes.
const FEW_DOMAINS: usize = 32;

/// How many of some pods each node holds, and with that each domain of the topologies that have been asked for.
#[derive(Debug, Default)]
pub struct Tally {
    nodes: SparseCounts,
    total: u32,
    sums: RefCell<Vec<KeptSums>>,
}

type KeptSums = (Weak<Topology>, Rc<RefCell<Sums>>);

impl Tally {
    /// Counts pods in on a node, or out if `pods` is negative.
    pub fn add(&mut self, node: Node, pods: i32) {
        let (before, after) = self.nodes.add(node.index(), pods);
        let pods = after.wrapping_sub(before) as i32;
        self.total = self.total.saturating_add_signed(pods);
        self.sums.get_mut().retain(|(topology, sums)| {
            topology.upgrade().inspect(|topology| sums.borrow_mut().add(topology, node, pods)).is_some()
        });
    }

    /// How many pods a node holds.
    #[inline]
    pub fn on(&self, node: Node) -> u32 {
        self.nodes.get(node.index())
    }

    /// How many all nodes hold.
    pub fn total(&self) -> u32 {
        self.total
    }

    /// Each node that holds any, with how many.
    pub fn nodes(&self) -> impl Iterator<Item = (Node, u32)> {
        self.nodes.iter().map(|(node, pods)| (Node(node as u32), pods))
    }

    /// The sums by domain. They are added up when first asked for, and kept up to date for the next time.
    pub fn by(&self, topology: &Rc<Topology>) -> DomainCounts {
        let kept = &mut *self.sums.borrow_mut();
        let known = kept.iter().find(|(known, _)| known.as_ptr() == Rc::as_ptr(topology));
        let sums = known.map(|(_, sums)| Rc::clone(sums)).unwrap_or_else(|| self.add_up(topology, kept));
        DomainCounts { topology: Rc::clone(topology), sums }
    }

    fn add_up(&self, topology: &Rc<Topology>, kept: &mut Vec<KeptSums>) -> Rc<RefCell<Sums>> {
        let mut sums = Sums::default();
        self.nodes().for_each(|(node, pods)| sums.add(topology, node, pods as i32));
        kept.retain(|(topology, _)| topology.strong_count() > 0);
        if kept.len() == MAX_TOPOLOGIES {
            kept.remove(0);
        }
        let sums = Rc::new(RefCell::new(sums));
        kept.push((Rc::downgrade(topology), Rc::clone(&sums)));
        sums
    }

    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        let kept = self.sums.borrow();
        let sums = kept.iter().map(|(_, sums)| 256 + sums.borrow().domains.size(self.total));
        256 + self.nodes.size(self.total) + sums.sum::<usize>()
    }
}

#[derive(Debug, Default)]
struct Sums {
    domains: SparseCounts,
    total: u32,
    /// For each count above zero, how many domains have it.
    histogram: BTreeMap<u32, usize>,
    /// How many domains have such a count.
    occupied: usize,
}

impl Sums {
    fn add(&mut self, topology: &Topology, node: Node, pods: i32) {
        let Some(domain) = topology.counted_in(node) else { return };
        let (before, after) = self.domains.add(domain.index(), pods);
        self.total = self.total.saturating_add_signed(pods);
        if after > 0 {
            *self.histogram.entry(after).or_default() += 1;
            self.occupied += 1;
        }
        if let Some(domains) = self.histogram.get_mut(&before) {
            *domains -= 1;
            self.occupied -= 1;
            if *domains == 0 {
                self.histogram.remove(&before);
            }
        }
    }
}

/// How many pods of a [`Tally`] each domain of a [`Topology`] holds. Ask for it anew in each scheduling cycle.
#[derive(Clone, Debug)]
pub struct DomainCounts {
    topology: Rc<Topology>,
    sums: Rc<RefCell<Sums>>,
}

impl DomainCounts {
    /// The topology.
    #[inline]
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// How many pods a domain holds.
    #[inline]
    pub fn get(&self, domain: Domain) -> u32 {
        self.sums.borrow().domains.get(domain.index())
    }

    /// How many pods a node's domain holds, if it is in one.
    #[inline]
    pub fn around(&self, node: Node) -> Option<u32> {
        self.topology.domain(node).map(|domain| self.get(domain))
    }

    /// As [`around`](Self::around) for each node, with 0 for one that is in no domain. It is several times as quick.
    pub fn around_each(&self, nodes: impl ExactSizeIterator<Item = Node>) -> Vec<u32> {
        self.map_around(nodes, |pods| pods.unwrap_or(0))
    }

    /// For each node, what `judge` makes of its [`around`](Self::around). Where domains are few, each is judged once.
    pub fn map_around<T: Copy>(
        &self,
        nodes: impl ExactSizeIterator<Item = Node>,
        judge: impl Fn(Option<u32>) -> T,
    ) -> Vec<T> {
        let counts = &self.sums.borrow().domains;
        let topology = &*self.topology;
        if topology.len_with_excluded() > FEW_DOMAINS {
            return nodes.map(|node| judge(topology.domain(node).map(|domain| counts.get(domain.index())))).collect();
        }
        // The last is for the nodes in no domain.
        let mut judged = [judge(None); FEW_DOMAINS + 1];
        for (domain, judgement) in judged.iter_mut().enumerate().take(topology.len_with_excluded()) {
            *judgement = judge(Some(counts.get(domain)));
        }
        nodes.map(|node| judged[topology.domain_index(node).min(FEW_DOMAINS)]).collect()
    }

    /// How many pods all domains hold.
    pub fn total(&self) -> u32 {
        self.sums.borrow().total
    }

    /// The fewest pods that any domain holds, leaving out `except`, which names no domain twice.
    pub fn least(&self, except: &[Domain]) -> Option<u32> {
        let sums = self.sums.borrow();
        let considered = except.iter().filter(|domain| domain.index() < self.topology.len());
        let left_out = |count| considered.clone().filter(|&&domain| self.get(domain) == count).count();
        let empty = (0, self.topology.len() - sums.occupied);
        let mut histogram = [empty].into_iter().chain(sums.histogram.iter().map(|(&count, &domains)| (count, domains)));
        histogram.find(|&(count, domains)| domains > left_out(count)).map(|(count, _)| count)
    }
}
