//! Which pods belong to each group, and which of those hold room.

use std::collections::BTreeSet;

use wasched_sdk::prelude::*;
use wasched_sdk::{PodChange, PodFeed};

use crate::group::GroupKey;

/// The live pods of one group. One that is terminating is no member.
#[derive(Default)]
pub(crate) struct Members {
    pub(crate) pending: BTreeSet<Pod>,
    /// Those that hold room, reserved or bound.
    pub(crate) placed: BTreeSet<Pod>,
}

impl Members {
    pub(crate) fn count(&self) -> usize {
        self.pending.len() + self.placed.len()
    }

    pub(crate) fn placed_besides(&self, pod: Pod) -> usize {
        self.placed.len() - usize::from(self.placed.contains(&pod))
    }

    /// Those that a permit plugin holds.
    pub(crate) fn waiting(&self) -> impl Iterator<Item = Pod> {
        self.placed.iter().copied().filter(|&member| !handle::pending_plugins(member).is_empty())
    }
}

/// The members of every group, from the change feed.
#[derive(Default)]
pub(crate) struct Roster {
    feed: PodFeed,
    groups: Map<GroupKey, Members>,
    group_of: Map<Pod, GroupKey>,
}

impl Roster {
    /// Catches up with the cluster, and returns one group's members.
    pub(crate) fn members(&mut self, key: &GroupKey) -> &Members {
        static NOBODY: Members = Members { pending: BTreeSet::new(), placed: BTreeSet::new() };
        let mut feed = std::mem::take(&mut self.feed);
        feed.sync(|change| match change {
            PodChange::Reset => *self = Self::default(),
            PodChange::Removed(pod) => self.remove(pod),
            PodChange::Changed(pod, node) => {
                self.remove(pod);
                self.insert(pod, node);
            }
        });
        self.feed = feed;
        self.groups.get(key).unwrap_or(&NOBODY)
    }

    fn insert(&mut self, pod: Pod, node: Option<Node>) {
        let Some(key) = GroupKey::of(pod).filter(|_| !pod.is_terminating()) else { return };
        let members = self.groups.entry(key.clone()).or_default();
        if node.is_some() { &mut members.placed } else { &mut members.pending }.insert(pod);
        self.group_of.insert(pod, key);
    }

    fn remove(&mut self, pod: Pod) {
        let Some(key) = self.group_of.remove(&pod) else { return };
        let Some(members) = self.groups.get_mut(&key) else { return };
        members.pending.remove(&pod);
        members.placed.remove(&pod);
        if members.count() == 0 {
            self.groups.remove(&key);
        }
    }
}
