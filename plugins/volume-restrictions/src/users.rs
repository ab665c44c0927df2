use std::collections::hash_map::Entry;

use storage::{Disk, Mounts};
use wasched_sdk::Index;
use wasched_sdk::prelude::*;

/// Which claims and disks the pods on nodes use.
#[derive(Default)]
pub(crate) struct Users {
    /// How often each claim is mounted, by key.
    claims: Map<String, usize>,
    /// By [`Disk::contested_name`].
    disks: Map<String, Map<Pod, (Node, Vec<Disk>)>>,
}

impl Users {
    pub(crate) fn has_claim(&self, key: &str) -> bool {
        self.claims.contains_key(key)
    }

    /// The pods that mount a disk which conflicts with this one.
    pub(crate) fn rivals(&self, disk: &Disk) -> impl Iterator<Item = (Node, Pod)> {
        let users = disk.contested_name().and_then(|name| self.disks.get(name)).into_iter().flatten();
        users
            .filter(|(_, (_, disks))| disks.iter().any(|other| disk.conflicts_with(other)))
            .map(|(&pod, &(node, _))| (node, pod))
    }
}

impl Index for Users {
    type Entry = Mounts;

    fn insert(&mut self, pod: Pod, node: Node) -> Option<Mounts> {
        let mounts = Mounts::of(pod).ok()??;
        for name in mounts.named_claims() {
            *self.claims.entry(mounts.key(name)).or_default() += 1;
        }
        for disk in mounts.disks() {
            if let Some(name) = disk.contested_name() {
                self.disks
                    .entry(name.into())
                    .or_default()
                    .entry(pod)
                    .or_insert((node, Vec::new()))
                    .1
                    .push(disk.clone());
            }
        }
        Some(mounts)
    }

    fn remove(&mut self, pod: Pod, _node: Node, mounts: Mounts) {
        for name in mounts.named_claims() {
            if let Entry::Occupied(mut count) = self.claims.entry(mounts.key(name)) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
        for name in mounts.disks().filter_map(Disk::contested_name) {
            if let Entry::Occupied(mut users) = self.disks.entry(name.into()) {
                users.get_mut().remove(&pod);
                if users.get().is_empty() {
                    users.remove();
                }
            }
        }
    }
}
