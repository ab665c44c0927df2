use std::cmp::Reverse;

use super::catalog::{Catalog, SelectorMap, Slot};
use super::selector::{Identity, PodSelector};
use super::tally::Tally;
use crate::{Index, Map, Node, Placed, Pod};

/// How many bytes of tallies are kept. Those that were asked for longest ago go first.
const CAPACITY_BYTES: usize = 48 << 20;

/// After how many new tallies their size is checked.
const SWEEP_INTERVAL: u32 = 64;

/// The pods that hold room on nodes, counted for whichever selectors are in use.
///
/// The first question about a selector visits the pods that share its rarest label or its namespaces. From then on the
/// answer is kept up to date. A census that is never asked costs nothing.
#[derive(Default)]
pub struct Census(Placed<Population>);

impl Census {
    /// Catches up with the cluster, and returns where the pods are that this selector selects.
    pub fn tally(&mut self, selector: &PodSelector) -> &Tally {
        self.0.sync().tally(selector)
    }
}

/// The part of a [`Census`] that needs no host.
pub(super) struct Population {
    /// For pods that no selector can tell apart, how many each node holds.
    groups: Catalog<Identity, Map<Node, i32>>,
    tallies: SelectorMap<Kept>,
    capacity_bytes: usize,
    questions: u64,
    unswept: u32,
}

struct Kept {
    tally: Tally,
    last_question: u64,
}

impl Default for Population {
    fn default() -> Self {
        Self::with_capacity(CAPACITY_BYTES)
    }
}

impl Population {
    pub(super) fn with_capacity(capacity_bytes: usize) -> Self {
        Self { groups: Catalog::default(), tallies: SelectorMap::default(), capacity_bytes, questions: 0, unswept: 0 }
    }

    pub(super) fn arrive(&mut self, pod: Identity, node: Node) -> Slot {
        let group = self.groups.slot(&pod).unwrap_or_else(|| {
            let tokens = pod.tokens().collect();
            self.groups.insert(pod, Map::default(), tokens)
        });
        self.count(group, node, 1);
        group
    }

    pub(super) fn leave(&mut self, group: Slot, node: Node) {
        self.count(group, node, -1);
    }

    fn count(&mut self, group: Slot, node: Node, pods: i32) {
        let (identity, nodes) = self.groups.at(group);
        self.tallies.for_each_matching(identity, |kept| kept.tally.add(node, pods));
        let held = nodes.entry(node).or_default();
        *held += pods;
        if *held == 0 {
            nodes.remove(&node);
        }
        if nodes.is_empty() {
            self.groups.remove(group);
        }
    }

    pub(super) fn tally(&mut self, selector: &PodSelector) -> &Tally {
        if self.unswept >= SWEEP_INTERVAL {
            self.sweep();
        }
        let kept = self.tallies.get_or_insert_with(selector, || {
            self.unswept += 1;
            let mut tally = Tally::default();
            self.groups.visit(self.groups.narrowest(selector), |identity, nodes| {
                if selector.matches(identity) {
                    nodes.iter().for_each(|(&node, &pods)| tally.add(node, pods));
                }
            });
            Kept { tally, last_question: 0 }
        });
        self.questions += 1;
        kept.last_question = self.questions;
        &kept.tally
    }

    fn sweep(&mut self) {
        self.unswept = 0;
        let size = |(selector, kept): (&PodSelector, &Kept)| selector.size() + kept.tally.size();
        if self.tallies.iter().map(size).sum::<usize>() <= self.capacity_bytes {
            return;
        }
        let mut newest_first: Vec<_> = self.tallies.iter().collect();
        newest_first.sort_unstable_by_key(|(_, kept)| Reverse(kept.last_question));
        let mut bytes = 0;
        let beyond = newest_first.into_iter().skip_while(|&entry| {
            bytes += size(entry);
            bytes <= self.capacity_bytes / 2
        });
        for selector in beyond.map(|(selector, _)| selector.clone()).collect::<Vec<_>>() {
            self.tallies.remove(&selector);
        }
    }

    #[cfg(test)]
    pub(super) fn selectors(&self) -> usize {
        self.tallies.iter().count()
    }
}

impl Index for Population {
    type Entry = Slot;

    const READS: &[&str] = &["/metadata/namespace", "/metadata/labels", "/metadata/deletionTimestamp"];

    fn insert(&mut self, pod: Pod, node: Node) -> Option<Slot> {
        Some(self.arrive(Identity::of(pod), node))
    }

    fn insert_like(&mut self, _pod: Pod, node: Node, &group: &Slot) -> Option<Slot> {
        self.count(group, node, 1);
        Some(group)
    }

    fn remove(&mut self, _pod: Pod, node: Node, group: Slot) {
        self.leave(group, node);
    }
}
