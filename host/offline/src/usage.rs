//! How full nodes are.

use std::collections::BTreeMap;

use serde::Serialize;
use wasched_core::NodeUsage;

/// One resource over some nodes: millicores for `cpu`, whole units otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fullness {
    /// What their pods request.
    pub requested: i64,
    /// What they offer.
    pub allocatable: i64,
}

impl Fullness {
    /// For each resource that one of these nodes offers.
    pub fn by_resource<'a>(nodes: impl IntoIterator<Item = NodeUsage<'a>>) -> BTreeMap<String, Self> {
        let mut resources = BTreeMap::<&str, Self>::new();
        for usage in nodes {
            for (resource, amount) in usage.node.allocatable().iter() {
                let total = resources.entry(resource).or_default();
                total.allocatable = total.allocatable.saturating_add(amount);
                total.requested = total.requested.saturating_add(usage.requested(resource));
            }
        }
        resources.into_iter().map(|(resource, total)| (resource.into(), total)).collect()
    }

    /// The part that is requested: above 1 for nodes that are overcommitted.
    pub fn share(self) -> f64 {
        self.requested as f64 / self.allocatable.max(1) as f64
    }
}
