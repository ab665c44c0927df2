//! What became of each pod, and when to stop trying.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use wasched_core::object::Pod;
use wasched_core::{Decision, ScoredNode, Verdict};

/// How often a pod may fail with nothing bound or evicted in between. On a cluster it would be retried for ever.
const PATIENCE: u32 = 3;

/// The last word on one pod.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// The pod, as it was while pending.
    pub pod: Arc<Pod>,
    /// How it went.
    pub verdict: Verdict,
    /// Its node, if it has one.
    pub node: Option<Arc<str>>,
    /// Why not, otherwise.
    pub message: String,
    /// The pods that were evicted for it, in all its attempts.
    pub victims: Vec<Arc<Pod>>,
    /// The best nodes, the chosen one first, if the simulation's options ask for any.
    pub top_nodes: Vec<ScoredNode>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// The pods that have been tried or gated.
    pub decided: usize,
    /// The pods that have been bound.
    pub bound: usize,
}

/// The record of one run.
#[derive(Default)]
pub(crate) struct Ledger {
    /// In the order of their last decisions.
    placements: BTreeMap<u64, Placement>,
    pods: HashMap<Arc<str>, Entry>,
    decisions: u64,
    bound: usize,
    /// Counts binds and evictions, after which an old failure says nothing.
    pub epoch: u64,
}

#[derive(Default)]
struct Entry {
    decision: u64,
    epoch: u64,
    failures: u32,
}

impl Ledger {
    /// Returns whether the pod has had its chances, as things stand.
    pub(crate) fn record(&mut self, decision: Decision) -> bool {
        let Decision { pod, verdict, node, message, victims: latest, top_nodes, .. } = decision;
        if verdict == Verdict::Scheduled {
            (self.bound, self.epoch) = (self.bound + 1, self.epoch + 1);
        }
        let entry = self.pods.entry(Arc::clone(pod.key())).or_default();
        let mut victims = self.placements.remove(&entry.decision).map(|old| old.victims).unwrap_or_default();
        victims.extend(
            latest.into_iter().filter(|new| victims.iter().all(|old| old.key() != new.key())).collect::<Vec<_>>(),
        );

        self.decisions += 1;
        let failures = if entry.epoch == self.epoch { entry.failures + 1 } else { 1 };
        *entry = Entry { decision: self.decisions, epoch: self.epoch, failures };
        self.placements.insert(self.decisions, Placement { pod, verdict, node, message, victims, top_nodes });
        verdict != Verdict::Scheduled && failures > PATIENCE
    }

    /// A pod that this same run placed may be a victim too.
    pub(crate) fn evicted(&mut self, pod: &Pod, why: &str) {
        self.epoch += 1;
        if let Some(placement) = self.pods.get(pod.key()).and_then(|entry| self.placements.get_mut(&entry.decision)) {
            self.bound -= usize::from(placement.node.take().is_some());
            (placement.verdict, placement.message) = (Verdict::Unschedulable, format!("evicted: {why}"));
        }
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { decided: self.placements.len(), bound: self.bound }
    }

    pub(crate) fn into_placements(self) -> Vec<Placement> {
        self.placements.into_values().collect()
    }
}
