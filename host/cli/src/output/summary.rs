//! What a run came to.

use std::collections::BTreeMap;

use serde::Serialize;
use wasched_core::{Cluster, Verdict};
use wasched_offline::{Fullness, Placement};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub scheduled: usize,
    pub unschedulable: usize,
    pub gated: usize,
    pub errors: usize,
    pub evicted: usize,
    pub nodes: usize,
    pub nodes_used: usize,
    pub resources: BTreeMap<String, Fullness>,
    pub resources_of_used_nodes: BTreeMap<String, Fullness>,
}

impl Summary {
    pub(crate) fn new(cluster: &Cluster, placements: &[Placement]) -> Self {
        let with = |verdict| placements.iter().filter(|placement| placement.verdict == verdict).count();
        let used = || cluster.nodes().filter(|usage| usage.requested("pods") > 0);
        Self {
            scheduled: with(Verdict::Scheduled),
            unschedulable: with(Verdict::Unschedulable),
            gated: with(Verdict::Gated),
            errors: with(Verdict::Error),
            evicted: placements.iter().map(|placement| placement.victims.len()).sum(),
            nodes: cluster.nodes().count(),
            nodes_used: used().count(),
            resources: Fullness::by_resource(cluster.nodes()),
            resources_of_used_nodes: Fullness::by_resource(used()),
        }
    }

    /// The counts that people are shown, each with its label.
    pub(crate) fn counts(&self) -> [(&'static str, usize); 6] {
        [
            ("scheduled", self.scheduled),
            ("unschedulable", self.unschedulable),
            ("gated", self.gated),
            ("failed", self.errors),
            ("evicted", self.evicted),
            ("nodes in use", self.nodes_used),
        ]
    }

    /// A gated pod is held on purpose, and so is not stuck.
    pub(crate) fn has_stuck_pods(&self) -> bool {
        self.unschedulable + self.errors > 0
    }
}
