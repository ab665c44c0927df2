//! Holds a pod out of the queue while it has `spec.schedulingGates`.

use wasched_sdk::prelude::*;

/// The plugin. It takes no arguments.
#[derive(Deserialize)]
pub struct SchedulingGates {}

#[derive(Deserialize)]
struct Gate {
    name: String,
}

impl PreEnqueue for SchedulingGates {
    fn pre_enqueue(&mut self, pod: Pod) -> Result<Progress> {
        let gates: Vec<Gate> = pod.field("/spec/schedulingGates")?.unwrap_or_default();
        if gates.is_empty() {
            return Ok(Progress::Done);
        }
        let names: Vec<_> = gates.into_iter().map(|gate| gate.name).collect();
        Err(Status::unresolvable(format!("waiting for scheduling gates: [{}]", names.join(" "))))
    }
}

impl QueueingHints for SchedulingGates {
    /// Only an edit to the pod itself lifts a gate.
    fn interests(&self) -> Vec<Interest> {
        Vec::new()
    }
}

export!(SchedulingGates: PreEnqueue, QueueingHints);
