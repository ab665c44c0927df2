//! A value for each node, which is forgotten when the node changes.

use super::promise::Basis;
use crate::cluster::{NodeId, NodeTable};

/// A type with one value to spare.
pub(crate) trait Cell: Copy + Eq {
    const UNKNOWN: Self;
}

impl Cell for u8 {
    const UNKNOWN: Self = Self::MAX;
}

impl Cell for i64 {
    const UNKNOWN: Self = Self::MIN;
}

pub(crate) struct Cells<T> {
    /// By node id.
    values: Vec<T>,
    /// How far it has read its basis's journal.
    cursor: u64,
    /// The nodes' revision at that time.
    revision: u64,
}

impl<T: Cell> Cells<T> {
    pub(super) fn new(basis: Basis, nodes: &NodeTable) -> Self {
        let cursor = basis.journal(nodes).end();
        Self { values: vec![T::UNKNOWN; nodes.span()], cursor, revision: nodes.revision_with_images() }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.values)
    }

    /// Forgets the values of the nodes that have changed since the last time.
    pub(super) fn catch_up(&mut self, basis: Basis, nodes: &NodeTable) {
        let journal = basis.journal(nodes);
        let is_outdated = basis == Basis::AllNodes && self.revision != nodes.revision_with_images();
        match journal.since(self.cursor).filter(|_| !is_outdated) {
            Some(changed) => {
                self.values.resize(nodes.span(), T::UNKNOWN);
                changed.for_each(|node| self.values[node.index()] = T::UNKNOWN);
                self.cursor = journal.end();
            }
            None => *self = Self::new(basis, nodes),
        }
    }

    pub(super) fn unknown(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let values = &self.values[..];
        let known = nodes.iter().take_while(|node| values[node.index()] != T::UNKNOWN).count();
        let nodes = &nodes[known..];
        // No processor can predict which they are, so each is written, and kept or overwritten.
        let mut unknown = nodes.to_vec();
        let mut count = 0;
        for &node in nodes {
            unknown[count] = node;
            count += usize::from(values[node.index()] == T::UNKNOWN);
        }
        unknown.truncate(count);
        unknown
    }

    pub(super) fn get<U: From<T>>(&self, nodes: &[NodeId]) -> Vec<U> {
        let values = &self.values[..];
        nodes.iter().map(|node| values[node.index()].into()).collect()
    }

    pub(super) fn set(&mut self, nodes: &[NodeId], values: impl Iterator<Item = T>) {
        let own = &mut self.values[..];
        for (node, value) in nodes.iter().zip(values) {
            own[node.index()] = value;
        }
    }
}

impl Cells<u8> {
    pub(super) fn widened(&self) -> Cells<i64> {
        let widen = |&value: &u8| if value == u8::UNKNOWN { i64::UNKNOWN } else { value.into() };
        Cells { values: self.values.iter().map(widen).collect(), cursor: self.cursor, revision: self.revision }
    }
}
