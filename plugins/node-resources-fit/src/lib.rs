//! Keeps a pod off nodes that lack room for its requests, and ranks the others by how full they would be.

mod fit;
mod ignored;
mod strategy;

use wasched_sdk::prelude::*;

use crate::fit::Needs;
use crate::ignored::{Group, Name};
use crate::strategy::Strategy;

const NEEDS: Key<Needs> = Key::new("needs");

/// The plugin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeResourcesFit {
    ignored_resources: Option<Vec<Name>>,
    ignored_resource_groups: Option<Vec<Group>>,
    #[serde(default)]
    scoring_strategy: Strategy,
}

impl NodeResourcesFit {
    fn needs(&self, pod: Pod) -> Needs {
        let names = self.ignored_resources.as_deref().unwrap_or_default();
        let groups = self.ignored_resource_groups.as_deref().unwrap_or_default();
        Needs::new(pod.requests().iter().filter(|(resource, _)| !ignored::covers(names, groups, resource)))
    }
}

impl PreFilter for NodeResourcesFit {
    fn pre_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Scope> {
        cycle.set(NEEDS, self.needs(pod))?;
        Ok(Scope::AllNodes)
    }
}

impl Filter for NodeResourcesFit {
    fn filter(&mut self, cycle: &mut Cycle, _: Pod, nodes: &Nodes) -> Result<Verdicts> {
        Ok(cycle.require(NEEDS)?.judge(nodes))
    }
}

impl PreScore for NodeResourcesFit {
    fn pre_score(&mut self, _: &mut Cycle, _: Pod, _: &Nodes) -> Result<Scoring> {
        Ok(Scoring::Run)
    }
}

impl Score for NodeResourcesFit {
    fn score(&mut self, _: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Vec<i64>> {
        Ok(self.scoring_strategy.score(&pod.nonzero_requests(), nodes))
    }
}

impl QueueingHints for NodeResourcesFit {
    fn interests(&self) -> Vec<Interest> {
        vec![Interest::nodes().added().updated("/status/allocatable"), Interest::pods().deleted().resized()]
    }

    /// Any pod that the changed node could hold when empty is retried, since preemption may clear what is still missing.
    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let node = match change.kind.as_str() {
            "nodes" => change.node(),
            _ => match change.before::<String>("/spec/nodeName")? {
                Some(name) if !name.is_empty() => Node::find(&name),
                _ => return Ok(vec![true; pods.len()]),
            },
        };
        let Some(node) = node.map(Nodes::from) else { return Ok(vec![false; pods.len()]) };
        let mut offers = Map::default();
        let mut is_offered = |(resource, amount): (String, i64)| {
            amount <= *offers.entry(resource).or_insert_with_key(|resource| node.allocatable(resource)[0])
        };
        Ok(pods.iter().map(|&pod| self.needs(pod).0.into_iter().all(&mut is_offered)).collect())
    }
}

export!(NodeResourcesFit: PreFilter, Filter, PreScore, Score, QueueingHints);
