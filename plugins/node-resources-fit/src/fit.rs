//! Which of a pod's needs each node lacks.

use node_resources::BASIC;
use wasched_sdk::prelude::*;

/// What a pod takes from its node: first its place among the node's pods, then each resource.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Needs(pub(crate) Vec<(String, i64)>);

/// A node's shortfall has a bit for each need that it lacks. The needs from this index on share one.
const LAST_BIT: usize = 62;

/// Set if the node could not hold the pod even when empty.
const TOO_SMALL: u64 = 1 << 63;

impl Needs {
    pub(crate) fn new<'a>(requests: impl Iterator<Item = (&'a str, i64)>) -> Self {
        let mut needs: Vec<_> =
            [("pods", 1)].into_iter().chain(requests).map(|(name, n)| (name.to_owned(), n)).collect();
        needs[1..].sort_by_key(|(name, _)| BASIC.iter().position(|basic| basic == name).unwrap_or(BASIC.len()));
        Self(needs)
    }

    pub(crate) fn judge(&self, nodes: &Nodes) -> Verdicts {
        let mut shortfalls = Vec::new();
        for (index, &(ref resource, amount)) in self.0.iter().enumerate() {
            let (allocatable, requested) = (nodes.allocatable(resource), nodes.requested(resource));
            // An amount that has saturated may be any larger one, so no node is taken to have it.
            let most = |allocatable: i64| allocatable.clamp(0, i64::MAX - 1);
            let lacks = |(&allocatable, &requested): (&i64, &i64)| amount > most(allocatable) - requested.max(0);
            let Some(first) = allocatable.iter().zip(&requested).position(lacks) else { continue };
            shortfalls.resize(nodes.len(), 0);
            // Upstream has preemption try even a node that allows no pods.
            let (bit, too_small) = (1 << index.min(LAST_BIT), if index == 0 { 0 } else { TOO_SMALL });
            for (shortfall, node) in shortfalls.iter_mut().zip(allocatable.iter().zip(&requested)).skip(first) {
                *shortfall |= (bit * u64::from(lacks(node))) | (too_small * u64::from(amount > most(*node.0)));
            }
        }
        if shortfalls.is_empty() {
            return Verdicts::pass(nodes);
        }
        let causes = shortfalls.into_iter().map(|shortfall| (shortfall != 0).then_some(shortfall));
        Verdicts::from_causes(causes, |&shortfall| self.explain(shortfall))
    }

    fn explain(&self, shortfall: u64) -> Status {
        let reason = |index: usize| match index {
            0 => "Too many pods".to_owned(),
            LAST_BIT => "Insufficient other resources".to_owned(),
            _ => format!("Insufficient {}", self.0[index].0),
        };
        let code = if shortfall & TOO_SMALL == 0 { Code::Unschedulable } else { Code::UnschedulableAndUnresolvable };
        Status::new(code, (0..=LAST_BIT).filter(|index| shortfall & (1 << index) != 0).map(reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_come_in_upstreams_order() {
        let needs = Needs::new(["a.io/gpu", "cpu", "ephemeral-storage", "memory"].into_iter().map(|name| (name, 1)));
        assert_eq!(needs.explain(0b101), Status::new(Code::Unschedulable, ["Too many pods", "Insufficient memory"]));
        assert_eq!(
            needs.explain(0b11000 | TOO_SMALL),
            Status::new(
                Code::UnschedulableAndUnresolvable,
                ["Insufficient ephemeral-storage", "Insufficient a.io/gpu"]
            )
        );
    }
}
