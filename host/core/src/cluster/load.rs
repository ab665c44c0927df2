use crate::object::{PODS, Pod};

/// The accounts for the nonzero amounts of `cpu` and `memory`. No resource's name has a space.
const NONZERO: [&str; 2] = ["nonzero cpu", "nonzero memory"];

/// The account that holds a resource's nonzero amount.
pub(crate) fn nonzero_account(resource: &str) -> &str {
    match resource {
        "cpu" => NONZERO[0],
        "memory" => NONZERO[1],
        other => other,
    }
}

/// The pods on one node, and the sums of what they request. Sums are wide, so that taking a pod away is exact even
/// after absurd requests have pushed what plugins see to its limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Load {
    pods: Vec<super::PodId>,
    accounts: Vec<(Box<str>, i128)>,
}

impl Load {
    pub(crate) fn pods(&self) -> &[super::PodId] {
        &self.pods
    }

    pub(crate) fn get(&self, account: &str) -> i64 {
        self.accounts().find(|&(name, _)| name == account).map_or(0, |(_, sum)| sum)
    }

    /// Those that have fallen to zero too.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = (&str, i64)> {
        self.accounts.iter().map(|(name, sum)| (&**name, i64::try_from(*sum).unwrap_or(i64::MAX)))
    }

    pub(crate) fn add(&mut self, id: super::PodId, pod: &Pod) {
        // In order of arrival, whatever updates come later.
        self.pods.insert(self.pods.partition_point(|&other| other < id), id);
        self.charge(pod, 1);
    }

    pub(crate) fn remove(&mut self, id: super::PodId, pod: &Pod) {
        if let Ok(place) = self.pods.binary_search(&id) {
            self.pods.remove(place);
            self.charge(pod, -1);
        }
    }

    fn charge(&mut self, pod: &Pod, sign: i128) {
        let charges = pod.requests().iter().chain(NONZERO.into_iter().zip(pod.nonzero_charge)).chain([(PODS, 1)]);
        for (account, amount) in charges {
            match self.accounts.iter_mut().find(|(name, _)| **name == *account) {
                Some((_, sum)) => *sum += sign * i128::from(amount),
                None => self.accounts.push((account.into(), sign * i128::from(amount))),
            }
        }
    }
}
