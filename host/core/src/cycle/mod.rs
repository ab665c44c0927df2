//! The scheduling cycle: from a pod to the choice of its node, or to why there is none.
//!
//! Everything here runs on a [`Handle`] that holds the attempt, and changes nothing in the cluster.

mod diagnosis;
mod extenders;
mod filter;
mod score;
mod shadow;
mod what_if;

use std::sync::Arc;

pub(crate) use diagnosis::{Diagnosis, Rejection};
pub use extenders::Candidate;
pub(crate) use filter::{Search, Sweep};
pub use score::ScoredNode;
pub(crate) use score::Scores;
pub use shadow::ShadowOpinion;
pub(crate) use what_if::Trial;

use crate::effect::Measurement;
use crate::handle::Attempt;
use crate::plugin::{Answer, Call, Instance, Plugin};
use crate::queue::Rejector;
use crate::setup::Profile;
use crate::spec::Point;
use crate::{Code, Handle, NodeId, PodId, Status};

/// Why an attempt ended without a bind.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub message: String,
    /// Empty for an error.
    pub rejectors: Vec<Rejector>,
}

impl Failure {
    pub(crate) fn error(message: String) -> Self {
        Self { message, rejectors: Vec::new() }
    }

    pub(crate) fn of_plugin(plugin: &Plugin, call: Call, problem: impl std::fmt::Display) -> Self {
        Self::error(format!("running {call} plugin {:?}: {problem}", plugin.name()))
    }

    /// A status that is no answer at this point.
    pub(crate) fn of_status(plugin: &Plugin, call: Call, status: &Status) -> Self {
        match status.code() {
            Code::Error => Self::of_plugin(plugin, call, status.message()),
            code => Self::of_plugin(plugin, call, format_args!("unexpected status {code}: {}", status.message())),
        }
    }

    pub(crate) fn rejection(plugin: &Arc<str>, code: Code, message: String) -> Self {
        Self { message, rejectors: vec![Rejector { plugin: Arc::clone(plugin), pending: code == Code::Pending }] }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.rejectors.is_empty()
    }

    pub(crate) fn code(&self) -> Code {
        if self.is_error() { Code::Error } else { Code::Unschedulable }
    }
}

/// What a scheduling cycle found.
pub(crate) struct Finding {
    pub choice: Result<NodeId, Failure>,
    pub feasible: Vec<NodeId>,
    pub diagnosis: Diagnosis,
    pub scores: Option<Scores>,
    pub shadows: Vec<ShadowOpinion>,
}

impl Handle {
    /// Runs the attempt's scheduling cycle.
    pub(crate) fn choose_node(&mut self, search: Search<'_>, may_preempt: bool) -> Finding {
        let (mut diagnosis, mut feasible) = (Diagnosis::default(), Vec::new());
        let (mut scores, mut shadows) = (None::<Scores>, Vec::new());
        let choose = || {
            if self.node_count() == 0 {
                return Err(Failure::rejection(
                    &"".into(),
                    Code::Unschedulable,
                    "no nodes available to schedule pods".into(),
                ));
            }
            feasible = self.find_feasible(search, &mut diagnosis)?;
            let nominated = self.nomination(self.pod_id()).ok().flatten();
            let chosen = match *feasible {
                [] => return Err(self.explain_no_fit(&mut diagnosis, may_preempt)),
                [only] => only,
                _ => {
                    let best = feasible[scores.insert(self.score(&feasible)?).best(self, &feasible)];
                    // Only a thorough search looks past a nominated node that fits.
                    nominated.filter(|node| feasible.contains(node)).unwrap_or(best)
                }
            };
            shadows = self.ask_shadows(&feasible, scores.as_ref(), chosen);
            Ok(chosen)
        };
        let choice = choose();
        Finding { choice, feasible, diagnosis, scores, shadows }
    }

    fn explain_no_fit(&mut self, diagnosis: &mut Diagnosis, may_preempt: bool) -> Failure {
        diagnosis.index(self.cluster.nodes.span());
        let mut failure = diagnosis.failure(self.node_count());
        if may_preempt && !self.profile().stages[Point::PostFilter].is_empty() {
            self.diagnosis = Some(std::mem::take(diagnosis));
            let words = self.timed(Point::PostFilter, Self::post_filter).unwrap_or_else(|error| error.message);
            (*diagnosis, self.trial) = (self.diagnosis.take().unwrap_or_default(), None);
            if !words.is_empty() {
                failure.message = format!("{} {words}", failure.message);
            }
        }
        failure
    }

    /// Returns the words to add to the pod's message. As upstream, an error adds its own and the pod stays
    /// unschedulable.
    fn post_filter(&mut self) -> Result<String, Failure> {
        let (profile, pod, mut reasons) = (self.profile(), self.pod_id(), Vec::new());
        for stage in &profile.stages[Point::PostFilter] {
            let ask = |instance: &mut dyn Instance, handle: &mut Self| instance.post_filter(handle, pod);
            let Some(status) = self.consult(&stage.plugin, Call::At(Point::PostFilter), ask, Ok)? else { continue };
            match status.code() {
                Code::Unschedulable | Code::Pending => reasons.extend_from_slice(status.reasons()),
                Code::Success | Code::UnschedulableAndUnresolvable => return Ok(status.message()),
                Code::Error | Code::Wait | Code::Skip => return Err(Failure::error(status.message())),
            }
        }
        Ok(reasons.join(", "))
    }

    /// Calls a plugin under its `onFault`. `None` means that it faulted, and that the attempt goes on without it.
    pub(crate) fn consult<T, U>(
        &mut self,
        plugin: &Arc<Plugin>,
        call: Call,
        ask: impl FnOnce(&mut dyn Instance, &mut Self) -> Answer<T>,
        check: impl FnOnce(T) -> Answer<U>,
    ) -> Result<Option<U>, Failure> {
        match self.call(plugin, call, ask, check) {
            Ok(answer) => Ok(Some(answer)),
            Err(_) if plugin.is_dispensable() => Ok(None),
            Err(fault) => Err(Failure::of_plugin(plugin, call, fault)),
        }
    }

    /// Runs one point of the attempt, and measures it if anyone wants that.
    pub(crate) fn timed<T>(
        &mut self,
        point: Point,
        run: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.measurements.is_none() {
            return run(self);
        }
        let started = self.clock.stopwatch();
        let result = run(self);
        let (took, profile) = (self.clock.stopwatch() - started, Arc::clone(self.attempt().profile.name()));
        self.measure(|| {
            Measurement::Point(profile, point, result.as_ref().map_or_else(Failure::code, |_| Code::Success), took)
        });
        result
    }

    pub(crate) fn attempt(&self) -> &Attempt {
        self.attempt.as_ref().expect("a cycle runs inside an attempt")
    }

    pub(crate) fn attempt_mut(&mut self) -> &mut Attempt {
        self.attempt.as_mut().expect("a cycle runs inside an attempt")
    }

    pub(crate) fn pod_id(&self) -> PodId {
        self.attempt().id
    }

    pub(crate) fn profile(&self) -> Arc<Profile> {
        Arc::clone(&self.attempt().profile)
    }

    /// Runs `work` inside an attempt.
    pub(crate) fn within<T>(&mut self, attempt: Attempt, work: impl FnOnce(&mut Self) -> T) -> (Attempt, T) {
        self.attempt = Some(attempt);
        let result = work(self);
        (self.attempt.take().expect("the attempt stays until its work is done"), result)
    }

    pub(crate) fn node_name(&self, node: NodeId) -> Arc<str> {
        self.node(node).map(|node| Arc::clone(node.name())).unwrap_or_default()
    }
}
