//! Running a pod's scheduling cycle, and acting on what it found.

use std::time::Duration;

use super::Scheduler;
use crate::attempt::Attempt;
use crate::cluster::PodId;
use crate::cycle::{Cycle, Search};
use crate::decision::{Details, ShadowOpinion};
use crate::failure::Failure;
use crate::handle::{CycleState, Handle, Phase};
use crate::measurement::Measurement;
use crate::spec::Point;

/// A cycle that takes longer is charged to the pod's namespace. An ordinary one takes a thousandth of this.
const COSTLY_CYCLE: Duration = Duration::from_millis(250);

impl Scheduler {
    pub(super) fn schedule(&mut self, id: PodId) {
        let started = self.world.clock.stopwatch();
        let Some((attempt, blocked)) = self.begin_attempt(id) else {
            self.queue.remove(id);
            return;
        };
        if let Some(failure) = blocked {
            return self.requeue(&attempt, failure, Details::default(), started);
        }

        let mut handle = Handle::new(self.world.clone(), Phase::Scheduling(attempt.subject.clone()));
        let mut cycle = Cycle::new(&mut handle, &attempt, &self.setup, &mut self.measurements);
        let finding = cycle.run(Search::Enough(&mut self.last_search), self.options.post_filter);
        let decided = self.world.clock.stopwatch();
        let mut details = Details::default();
        if self.options.top_nodes > 0 {
            details.top_nodes = cycle.top_nodes(&finding, self.options.top_nodes).unwrap_or_default();
            details.rejections = finding.diagnosis.nodes_by_rejector(self.world.cluster.nodes.len());
        }
        details.shadows = finding.shadows.iter().map(ShadowOpinion::summary).collect();
        let mut state = CycleState::default();
        handle.swap_cycle_state(&mut state);
        self.end_calls(handle);

        let took = decided - started;
        self.measurements.record(|| Measurement::Algorithm(took));
        if took > COSTLY_CYCLE {
            self.charge(attempt.pod().namespace(), took);
        }

        let victims: Vec<_> = self.requests.iter().filter_map(|(_, request)| request.victim()).collect();
        self.apply_requests();
        match finding.choice {
            Ok(node) => self.reserve(attempt, state, node, details, started),
            Err(failure) => self.find_no_node(&attempt, failure, Details { victims, ..details }, started),
        }
    }

    fn find_no_node(&mut self, attempt: &Attempt, failure: Failure, details: Details, started: Duration) {
        if self.loses_nomination(attempt, &failure) {
            self.set_nomination(attempt.subject.id, None);
        } else if self.options.post_filter && !attempt.at(Point::PostFilter).is_empty() {
            self.measurements.record(|| Measurement::Preemption(details.victims.len()));
        }
        self.requeue(attempt, failure, details, started);
    }

    pub(super) fn loses_nomination(&self, attempt: &Attempt, failure: &Failure) -> bool {
        let has_no_post_filter = attempt.at(Point::PostFilter).is_empty();
        failure.is_error() || (has_no_post_filter && self.setup.kubernetes.clears_nomination_without_post_filter())
    }
}
