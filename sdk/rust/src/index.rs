//! Keeping an index of pods, so that a cycle need not visit them all.

use crate::bindings::imports::pods;
use crate::{Map, Node, Pod};

/// One entry of the pods' change feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodChange {
    /// Forget everything: the feed starts again from nothing.
    Reset,
    /// A pod appeared, moved, or was edited other than in its status. It has no node while it is pending.
    Changed(Pod, Option<Node>),
    /// A pod is gone and can no longer be read. It may never have been shown.
    Removed(Pod),
}

/// A place in the pods' change feed. A new one replays the cluster from nothing, and a what-if never shows.
#[derive(Debug, Default)]
pub struct PodFeed {
    cursor: u64,
}

impl PodFeed {
    /// Reports what has changed since the last time.
    pub fn sync(&mut self, mut apply: impl FnMut(PodChange)) {
        loop {
            let page = pods::changes(self.cursor);
            self.cursor = page.cursor;
            if page.reset {
                apply(PodChange::Reset);
            }
            page.removed.into_iter().for_each(|pod| apply(PodChange::Removed(Pod(pod))));
            page.changed.into_iter().for_each(|at| apply(PodChange::Changed(Pod(at.pod), at.node.map(Node))));
            if !page.more {
                return;
            }
        }
    }
}

/// A summary of the pods that hold room on nodes, which [`Placed`] keeps fresh.
pub trait Index {
    /// What the summary needs to know of one pod, kept so that the pod can be taken out again after it is gone.
    type Entry;

    /// Counts a pod in, unless it is of no interest.
    fn insert(&mut self, pod: Pod, node: Node) -> Option<Self::Entry>;

    /// Undoes `insert`. The pod and the node may no longer exist.
    fn remove(&mut self, pod: Pod, node: Node, entry: Self::Entry);
}

/// Keeps an [`Index`] in step with the cluster. It follows the change feed only when asked for the index.
pub struct Placed<I: Index> {
    feed: PodFeed,
    entries: Map<Pod, (Node, I::Entry)>,
    index: I,
}

impl<I: Index + Default> Default for Placed<I> {
    fn default() -> Self {
        Self::new(I::default())
    }
}

impl<I: Index> Placed<I> {
    /// Starts from an empty index.
    pub fn new(index: I) -> Self {
        Self { feed: PodFeed::default(), entries: Map::default(), index }
    }

    /// Catches up with the cluster, and returns the index.
    pub fn sync(&mut self) -> &mut I {
        let Self { feed, entries, index } = self;
        feed.sync(|change| {
            let (pod, node) = match change {
                PodChange::Reset => {
                    return entries.drain().for_each(|(pod, (node, entry))| index.remove(pod, node, entry));
                }
                PodChange::Changed(pod, node) => (pod, node),
                PodChange::Removed(pod) => (pod, None),
            };
            if let Some((node, entry)) = entries.remove(&pod) {
                index.remove(pod, node, entry);
            }
            entries.extend(node.and_then(|node| Some((pod, (node, index.insert(pod, node)?)))));
        });
        index
    }

    /// The index as of the last sync. The cluster stands still through a scheduling cycle, so one sync serves it all.
    pub fn index(&self) -> &I {
        &self.index
    }

    /// What the index holds of a pod, as of the last sync.
    pub fn entry(&self, pod: Pod) -> Option<&I::Entry> {
        self.entries.get(&pod).map(|(_, entry)| entry)
    }
}
