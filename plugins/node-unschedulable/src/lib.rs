//! Keeps pods off cordoned nodes, unless they tolerate that.

use wasched_sdk::model::{Taint, Toleration};
use wasched_sdk::prelude::*;

/// The plugin. It takes no arguments.
#[derive(Deserialize)]
pub struct NodeUnschedulable {
    #[serde(skip)]
    tolerations: Memo<Vec<Toleration>>,
}

impl NodeUnschedulable {
    fn tolerates_cordons(&mut self, pod: Pod) -> Result<bool> {
        let Some(tolerations) = self.tolerations.field(pod, "/spec/tolerations")? else { return Ok(false) };
        let cordon =
            Taint { key: "node.kubernetes.io/unschedulable".into(), value: String::new(), effect: "NoSchedule".into() };
        Ok(cordon.is_tolerated(&tolerations))
    }
}

impl Filter for NodeUnschedulable {
    fn filter(&mut self, _: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Verdicts> {
        let cordoned = nodes.unschedulable();
        if !cordoned.contains(&true) || self.tolerates_cordons(pod)? {
            return Ok(Verdicts::pass(nodes));
        }
        let is_open = cordoned.into_iter().map(|cordoned| !cordoned);
        Ok(Verdicts::reject_unless(is_open, || Status::unresolvable("node(s) were unschedulable")))
    }
}

impl QueueingHints for NodeUnschedulable {
    fn interests(&self) -> Vec<Interest> {
        vec![Interest::nodes().added().updated("/spec/unschedulable")]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let is_open = change.after("/spec/unschedulable")? != Some(true);
        pods.iter().map(|&pod| Ok(is_open || self.tolerates_cordons(pod)?)).collect()
    }
}

export!(NodeUnschedulable: Filter, QueueingHints);
