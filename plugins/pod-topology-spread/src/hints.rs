//! Which changes can even out a skew.

use wasched_sdk::census::Identity;
use wasched_sdk::model::Labels;
use wasched_sdk::prelude::*;

use crate::constraint::{Applied, Strength};
use crate::{PodTopologySpread, workloads};

const LABELS: &str = "/metadata/labels";

impl PodTopologySpread {
    /// A pod that has lost its constraints, with the Service that gave them, is always retried.
    fn retry_if(&mut self, pods: &[Pod], helps: impl Fn(&[Applied]) -> bool) -> Result<Vec<bool>> {
        let judge = |&pod| Ok(self.spreading(pod, Strength::DoNotSchedule)?.is_none_or(|it| helps(&it.constraints)));
        pods.iter().map(judge).collect()
    }
}

impl QueueingHints for PodTopologySpread {
    fn interests(&self) -> Vec<Interest> {
        let mut interests = vec![
            Interest::pods().added().deleted().updated(LABELS).updated("/metadata/deletionTimestamp"),
            Interest::nodes().added().deleted().updated(LABELS).updated("/spec/taints"),
        ];
        if self.defaults.constraints.iter().any(|it| it.when_unsatisfiable == Strength::DoNotSchedule) {
            let selectors = |kind| Interest::objects(kind).added().deleted().updated(workloads::SELECTOR);
            interests.extend(workloads::KINDS.map(selectors));
        }
        interests
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        match change.kind.as_str() {
            "pods" => {
                let sides = Identity::across(change)?;
                self.retry_if(pods, |constraints| constraints.iter().any(|applied| recounts(applied, &sides)))
            }
            "nodes" => {
                let sides: [Option<Labels>; 2] = [change.before(LABELS)?, change.after(LABELS)?];
                // Any label or taint may decide whether a node is included, but only if it has a domain to be in.
                self.retry_if(pods, |constraints| {
                    sides.iter().flatten().any(|labels| constraints.iter().all(|it| labels.contains_key(it.key())))
                })
            }
            _ => {
                let namespace = change.key.split('/').next();
                Ok(pods.iter().map(|pod| Some(pod.namespace().as_str()) == namespace).collect())
            }
        }
    }
}

/// Whether a pod has begun or ceased to count, as a running pod or as a nominated one.
fn recounts(applied: &Applied, sides: &[Option<Identity>; 2]) -> bool {
    let counts = |side: &Option<Identity>| {
        side.as_ref().filter(|pod| applied.peers.matches(pod)).map(|pod| applied.counted().matches(pod))
    };
    counts(&sides[0]) != counts(&sides[1])
}
