use std::collections::BTreeMap;

use super::ids::PodId;
use crate::object::{PODS, Pod};

/// The accounts for the nonzero amounts of `cpu` and `memory`. No resource's name has a space.
const NONZERO_CPU: &str = "nonzero cpu";
const NONZERO_MEMORY: &str = "nonzero memory";

/// Nearly every pod adds to these, and to no others.
const USUAL_ACCOUNTS: [&str; 5] = ["cpu", "memory", NONZERO_CPU, NONZERO_MEMORY, PODS];

fn usual_place(account: &str) -> Option<usize> {
    USUAL_ACCOUNTS.iter().position(|&usual| usual == account)
}

/// The account that holds a resource's nonzero amount.
pub(crate) fn nonzero_account(resource: &str) -> &str {
    match resource {
        "cpu" => NONZERO_CPU,
        "memory" => NONZERO_MEMORY,
        other => other,
    }
}

/// What a pod adds to each account of its node.
pub(super) fn charges(pod: &Pod) -> impl Iterator<Item = (&str, i64)> {
    let [cpu, memory] = pod.nonzero_charge;
    pod.requests().iter().chain([(NONZERO_CPU, cpu), (NONZERO_MEMORY, memory), (PODS, 1)])
}

/// A pod's charges to `cpu` and `memory`.
pub(crate) fn basic_charges(pod: &Pod) -> [i64; 2] {
    ["cpu", "memory"].map(|resource| pod.requests().get(resource))
}

/// The pods on one node, and the sums of what they request. Sums are wide, so that taking a pod away is exact even
/// after absurd requests have pushed what plugins see to its limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Load {
    /// In order of arrival, whatever updates come later.
    pods: Vec<PodId>,
    /// One for each of those.
    summaries: Vec<Summary>,
    usual_accounts: [i128; USUAL_ACCOUNTS.len()],
    /// Those that are not zero.
    other_accounts: BTreeMap<Box<str>, i128>,
}

/// What preemption reads of thousands of pods, kept here so that it need not visit them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub basic_charges: [i64; 2],
    pub start_time: Option<u64>,
}

impl Load {
    pub(crate) fn pods(&self) -> &[PodId] {
        &self.pods
    }

    pub(crate) fn contains(&self, pod: PodId) -> bool {
        self.place(pod).is_some()
    }

    /// Where a pod is in [`pods`](Self::pods).
    pub(super) fn place(&self, pod: PodId) -> Option<usize> {
        self.pods.binary_search(&pod).ok()
    }

    pub(super) fn basic_charges_at(&self, place: usize) -> [i64; 2] {
        self.summaries[place].basic_charges
    }

    pub(crate) fn summary(&self, pod: PodId) -> Option<&Summary> {
        Some(&self.summaries[self.place(pod)?])
    }

    pub(super) fn sum(&self, account: &str) -> i128 {
        match usual_place(account) {
            Some(place) => self.usual_accounts[place],
            None => self.other_accounts.get(account).copied().unwrap_or(0),
        }
    }

    pub(crate) fn get(&self, account: &str) -> i64 {
        i64::try_from(self.sum(account)).unwrap_or(i64::MAX)
    }

    pub(crate) fn add(&mut self, id: PodId, pod: &Pod) {
        let place = self.pods.partition_point(|&other| other < id);
        self.pods.insert(place, id);
        self.summaries.insert(place, Summary { basic_charges: basic_charges(pod), start_time: pod.start_time });
        for (account, amount) in charges(pod) {
            self.charge(account, amount.into());
        }
    }

    pub(crate) fn remove(&mut self, id: PodId, pod: &Pod) {
        let Some(place) = self.place(id) else { return };
        self.pods.remove(place);
        self.summaries.remove(place);
        for (account, amount) in charges(pod) {
            self.charge(account, -i128::from(amount));
        }
    }

    fn charge(&mut self, account: &str, amount: i128) {
        if let Some(place) = usual_place(account) {
            self.usual_accounts[place] += amount;
            return;
        }
        let sum = match self.other_accounts.get_mut(account) {
            Some(sum) => sum,
            None => self.other_accounts.entry(account.into()).or_default(),
        };
        *sum += amount;
        if *sum == 0 {
            self.other_accounts.remove(account);
        }
    }
}
