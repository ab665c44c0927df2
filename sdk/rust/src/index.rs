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
    pub fn sync(&mut self, apply: impl FnMut(PodChange)) {
        self.pages().flatten().for_each(apply);
    }

    /// Within a page, no pod is repeated.
    fn pages(&mut self) -> impl Iterator<Item = impl Iterator<Item = PodChange> + use<>> {
        let mut more = true;
        std::iter::from_fn(move || {
            let page = more.then(|| pods::changes(self.cursor))?;
            (self.cursor, more) = (page.cursor, page.more);
            let removed = page.removed.into_iter().map(|pod| PodChange::Removed(Pod(pod)));
            let changed = page.changed.into_iter().map(|at| PodChange::Changed(Pod(at.pod), at.node.map(Node)));
            Some(page.reset.then_some(PodChange::Reset).into_iter().chain(removed).chain(changed))
        })
    }
}

/// A summary of the pods that hold room on nodes, which [`Placed`] keeps fresh.
pub trait Index {
    /// What the summary needs to know of one pod, kept so that the pod can be taken out again after it is gone.
    type Entry;

    /// If not empty, JSON pointers to all that `insert` reads of a pod; at most 8. When many pods arrive at once, only
    /// the first of those that are the same there goes to `insert`. The others are of no interest if it was of none, and
    /// go to [`insert_like`](Self::insert_like) otherwise.
    const READS: &[&str] = &[];

    /// Counts a pod in, unless it is of no interest.
    fn insert(&mut self, pod: Pod, node: Node) -> Option<Self::Entry>;

    /// As `insert`, given the entry of another pod that is the same at [`READS`](Self::READS).
    fn insert_like(&mut self, pod: Pod, node: Node, _like: &Self::Entry) -> Option<Self::Entry> {
        self.insert(pod, node)
    }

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
        for page in feed.pages() {
            let mut arrivals = Vec::new();
            for change in page {
                let (PodChange::Changed(pod, _) | PodChange::Removed(pod)) = change else {
                    entries.drain().for_each(|(pod, (node, entry))| index.remove(pod, node, entry));
                    continue;
                };
                if let Some((node, entry)) = entries.remove(&pod) {
                    index.remove(pod, node, entry);
                }
                if let PodChange::Changed(_, Some(node)) = change {
                    arrivals.push((pod, node));
                }
            }

            let may_repeat = !I::READS.is_empty() && arrivals.len() > 1;
            let firsts = may_repeat.then(|| Pod::first_alike(I::READS, arrivals.iter().map(|&(pod, _)| pod)));
            for (place, &(pod, node)) in arrivals.iter().enumerate() {
                let entry = match firsts.as_ref().map(|firsts| firsts[place]).filter(|&first| first != place) {
                    Some(first) => {
                        entries.get(&arrivals[first].0).and_then(|(_, like)| index.insert_like(pod, node, like))
                    }
                    None => index.insert(pod, node),
                };
                entries.extend(entry.map(|entry| (pod, (node, entry))));
            }
        }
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
