//! Showing plugins nodes as they are not.

use std::sync::Arc;

use super::Cycle;
use crate::caller::Call;
use crate::cluster::{Difference, Imagined, NodeId, PodId, basic_charges};
use crate::diagnosis::Diagnosis;
use crate::failure::Failure;
use crate::handle::{CycleState, Handle, Phase};
use crate::plugin::Instance;
use crate::spec::Point;
use crate::status::Code;

/// Nodes with other pods on them, and a copy of the cycle state that has been adjusted to that.
pub(super) struct Hypothesis {
    nodes: Arc<Imagined>,
    state: CycleState,
}

impl Hypothesis {
    pub(super) fn difference(&self, node: NodeId) -> Option<&Difference> {
        self.nodes.get(node)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Move {
    Add(PodId),
    Remove(PodId),
}

impl Cycle<'_> {
    /// One node and the state as plugins now see them, which may itself be in a what-if.
    pub(super) fn as_it_is(&self, node: NodeId) -> Hypothesis {
        let mut imagined = Imagined::with_capacity(1);
        imagined.push(node, self.handle.difference(node).cloned().unwrap_or_default());
        self.hypothesis(Arc::new(imagined))
    }

    fn hypothesis(&self, nodes: Arc<Imagined>) -> Hypothesis {
        Hypothesis { nodes, state: self.handle.cycle_state().clone() }
    }

    /// Runs `work` with plugins seeing the hypothesis, and then puts back what they saw before.
    pub(super) fn under<T>(&mut self, hypothesis: &mut Hypothesis, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.handle.enter(Phase::WhatIf(self.attempt.subject.clone(), Arc::clone(&hypothesis.nodes)));
        self.handle.swap_cycle_state(&mut hypothesis.state);
        let result = work(self);
        self.handle.swap_cycle_state(&mut hypothesis.state);
        self.handle.enter(outer);
        result
    }

    /// Whether the filters can be expected to judge each node by itself, so that many can be imagined at once.
    pub(super) fn can_imagine_many(&self) -> bool {
        let running = |point| self.attempt.at(point).iter().filter(|stage| !self.skipped.contains(stage));
        self.handle.world().reuses_answers
            && !self.needs_single_what_ifs
            && running(Point::PreFilter).all(|stage| !stage.plugin.exports().extensions)
            && running(Point::Filter).all(|stage| stage.plugin.kept.lock().filter.promise().is_some())
    }

    /// Runs `filter` with all these nodes imagined at once. `None` if a filter did not then say that it judges each by
    /// itself, so that the answers cannot be trusted.
    pub(super) fn imagine_many(
        &mut self,
        nodes: Arc<Imagined>,
        filter: impl FnOnce(&mut Self, &mut Diagnosis) -> Result<Vec<NodeId>, Failure>,
    ) -> Option<Result<Diagnosis, Failure>> {
        let mut hypothesis = self.hypothesis(nodes);
        let mut diagnosis = Diagnosis::default();
        let result = self.under(&mut hypothesis, |cycle| filter(cycle, &mut diagnosis));
        (!self.needs_single_what_ifs).then(|| result.map(|_| diagnosis))
    }

    pub(super) fn move_pod(&mut self, hypothesis: &mut Hypothesis, node: NodeId, step: Move) -> Result<(), Failure> {
        let (Move::Add(other) | Move::Remove(other)) = step;
        let cluster = self.handle.cluster();
        let (Some(pod), Some(load)) = (cluster.pod(other), cluster.nodes.load(node)) else { return Ok(()) };
        let Some(difference) = Arc::make_mut(&mut hypothesis.nodes).get_mut(node) else { return Ok(()) };
        match step {
            Move::Add(_) => difference.add(load, other, basic_charges(pod)),
            Move::Remove(_) => difference.remove(load, other, basic_charges(pod)),
        }
        self.under(hypothesis, |cycle| cycle.run_pre_filter_extensions(node, step))
    }

    fn run_pre_filter_extensions(&mut self, node: NodeId, step: Move) -> Result<(), Failure> {
        let pod = self.pod();
        for stage in self.attempt.at(Point::PreFilter) {
            if self.skipped.contains(stage) || !stage.plugin.exports().extensions {
                continue;
            }
            let ask = |instance: &mut dyn Instance, handle: &mut Handle| match step {
                Move::Add(other) => instance.add_pod(handle, pod, other, node),
                Move::Remove(other) => instance.remove_pod(handle, pod, other, node),
            };
            match self.consult(&stage.plugin, Call::Adjust, ask, Ok)? {
                Some(status) if status.code() == Code::Success => {}
                Some(status) => return Err(Failure::of_status(stage.plugin.name(), Call::Adjust, &status)),
                None => self.skipped.insert(stage),
            }
        }
        Ok(())
    }
}
