//! Which evictions would break a PodDisruptionBudget.

use serde::de::IgnoredAny;
use wasched_sdk::model::LabelSelector;
use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Budget {
    spec: Spec,
    status: Allowance,
}

#[derive(Default, Deserialize)]
struct Spec {
    selector: Option<LabelSelector>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Allowance {
    disruptions_allowed: i64,
    /// Pods whose evictions have been taken off the allowance already.
    disrupted_pods: Map<String, IgnoredAny>,
}

/// The cluster's budgets.
pub(crate) struct Budgets(Mirror<Budget>);

impl Default for Budgets {
    fn default() -> Self {
        Self(Mirror::new("poddisruptionbudgets.policy"))
    }
}

impl Budgets {
    pub(crate) fn sync(&mut self) {
        self.0.sync();
    }

    /// Supposing that these pods were evicted in order, splits them into those that would break a budget and the rest.
    pub(crate) fn split(&self, pods: Vec<Pod>) -> (Vec<Pod>, Vec<Pod>) {
        if self.0.iter().next().is_none() {
            return (Vec::new(), pods);
        }
        let mut spent = Map::default();
        pods.into_iter().partition(|&pod| self.spend(pod, &mut spent))
    }

    /// Charges one eviction to each budget that covers the pod, and says whether any is then overdrawn.
    fn spend<'a>(&'a self, pod: Pod, spent: &mut Map<&'a str, i64>) -> bool {
        let (mut labels, mut is_overdrawn) = (None, false);
        for (key, Budget { spec, status }) in self.0.in_namespace(&pod.namespace()).map(|(key, each)| (key, &**each)) {
            let labels = labels.get_or_insert_with(|| pod.labels());
            // Unlike the eviction API, upstream's scheduler has no budget cover a pod without labels, and reads an
            // empty selector as none.
            let covers =
                |selector: &LabelSelector| !labels.is_empty() && !selector.is_empty() && selector.matches(labels);
            if spec.selector.as_ref().is_some_and(covers) && !status.disrupted_pods.contains_key(&pod.name()) {
                let spent = spent.entry(key).or_default();
                *spent += 1;
                is_overdrawn |= *spent > status.disruptions_allowed;
            }
        }
        is_overdrawn
    }
}
