//! The binding cycle: from reserve to post-bind, or to unreserve.
//!
//! Each attempt is a small state machine. Its plugin calls run on the scheduling thread, between scheduling cycles,
//! and only its waits overlap with other pods'.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::Scheduler;
use super::in_flight::{Binding, Step};
use crate::cycle::{Failure, ScoredNode};
use crate::effect::{Decision, Effect, Measurement, Outcome, Ticket, Verdict};
use crate::handle::{Attempt, Wait};
use crate::job::Job;
use crate::pace::{Pace, SHORTEST_WAIT};
use crate::plugin::{Answer, Call, Instance, Plugin, Progress};
use crate::setup::Profile;
use crate::spec::Point;
use crate::{Code, Handle, NodeId, PodId, Status};

const LONGEST_PERMIT: Duration = Duration::from_secs(15 * 60);
/// For pre-bind and bind together.
const LONGEST_BINDING: Duration = Duration::from_secs(60 * 60);

/// A refusal after the node was chosen, in upstream's words.
pub(super) fn refusal(plugin: &Arc<str>, status: &Status) -> Failure {
    let mut reasons: Vec<_> = status.reasons().iter().map(|reason| format!(" 1 {reason}")).collect();
    reasons.sort_unstable();
    let stop = if reasons.is_empty() { "" } else { "." };
    Failure::rejection(plugin, status.code(), format!("0/1 nodes are available:{}{stop}", reasons.join(",")))
}

fn failure_of(plugin: &Plugin, point: Point, status: &Status) -> Failure {
    match status.code().is_rejection() {
        true if point < Point::PreBind => refusal(plugin.name(), status),
        true => Failure::rejection(plugin.name(), status.code(), status.message()),
        false => Failure::of_status(plugin, Call::At(point), status),
    }
}

impl Scheduler {
    /// Takes the pod's room, and runs reserve and permit.
    pub(super) fn reserve(
        &mut self,
        mut attempt: Attempt,
        node: NodeId,
        top_nodes: Vec<ScoredNode>,
        started: Duration,
    ) {
        let (id, node_name, profile) = (attempt.id, self.handle.node_name(node), Arc::clone(&attempt.profile));
        let later_points = Point::ALL.into_iter().filter(|&point| point >= Point::Reserve);
        attempt.state.keep_for(later_points.flat_map(|point| &profile.stages[point]).map(|stage| &stage.plugin));
        self.handle.cluster_mut().reserve(id, Some(Arc::clone(&node_name)));
        self.set_nomination(id, None);
        let binding = Binding {
            pod: Arc::clone(&attempt.pod),
            attempt: Some(attempt),
            profile: Arc::clone(&profile),
            node,
            node_name,
            step: Step::Permit,
            confirmed: false,
            allowed: BTreeSet::new(),
            verdict: None,
            tickets: Vec::new(),
            earlier_tickets: 0,
            assumptions: BTreeSet::new(),
            wake_at: None,
            pace: Pace::default(),
            give_up_at: Duration::MAX,
            first_change: self.change_log.end(),
            top_nodes,
            started: [started, self.stopwatch()],
        };
        self.bindings.insert(id, binding);
        let reserved = self.run_reserve(id, node, &profile);
        self.end_point(id, Point::Reserve, reserved.as_ref().err());
        match reserved.and_then(|()| self.run_permit(id, node, &profile)) {
            Ok(()) => self.bindings.begin(id),
            Err(failure) => self.abandon(id, Some(failure)),
        }
    }

    fn run_reserve(&mut self, id: PodId, node: NodeId, profile: &Profile) -> Result<(), Failure> {
        for stage in &profile.stages[Point::Reserve] {
            let status =
                self.ask(id, &stage.plugin, Point::Reserve, |instance, handle| instance.reserve(handle, id, node))?;
            if let Some(status) = status.filter(|status| status.code() != Code::Success) {
                return Err(failure_of(&stage.plugin, Point::Reserve, &status));
            }
        }
        Ok(())
    }

    fn run_permit(&mut self, id: PodId, node: NodeId, profile: &Profile) -> Result<(), Failure> {
        let mut waits = Vec::new();
        let result = profile.stages[Point::Permit].iter().try_for_each(|stage| {
            let answer =
                self.ask(id, &stage.plugin, Point::Permit, |instance, handle| instance.permit(handle, id, node))?;
            let Some(Progress { status, timeout }) = answer else { return Ok(()) };
            match status.code() {
                Code::Success | Code::Skip => {}
                Code::Wait => {
                    let (timeout, plugin) = (timeout.min(LONGEST_PERMIT), Arc::clone(stage.plugin.name()));
                    waits.push(Wait { plugin, timeout, deadline: self.handle.clock.monotonic() + timeout });
                }
                _ => return Err(failure_of(&stage.plugin, Point::Permit, &status)),
            }
            Ok(())
        });
        self.end_point(id, Point::Permit, result.as_ref().err());
        if let Some(binding) = self.bindings.get_mut(id) {
            waits.retain(|wait| !binding.allowed.contains(&*wait.plugin));
        }
        if !waits.is_empty() {
            Arc::make_mut(&mut self.handle.waiting).insert(id, waits);
        }
        result
    }

    /// Ends a pod's wait for one plugin, or notes that it need not begin.
    pub(super) fn allow(&mut self, id: PodId, plugin: String) {
        let Some(binding) = self.bindings.get_mut(id).filter(|binding| binding.step == Step::Permit) else { return };
        let waiting = Arc::make_mut(&mut self.handle.waiting);
        if let Some(waits) = waiting.get_mut(&id) {
            waits.retain(|wait| *wait.plugin != plugin);
            if waits.is_empty() {
                waiting.remove(&id);
            }
            self.bindings.wake(id);
        } else if binding.profile.plugin(&plugin).is_some() {
            binding.allowed.insert(plugin);
        }
    }

    /// Takes an attempt as far as it can go now.
    pub(super) fn advance_binding(&mut self, id: PodId) {
        loop {
            let Some(binding) = self.bindings.get_mut(id).filter(|binding| binding.wake_at.is_none()) else { return };
            let step = binding.step;
            let result = match binding.verdict.take() {
                Some(failure) => Err(failure),
                None => self.take_step(id, step),
            };
            let confirmed = self.bindings.get_mut(id).is_some_and(|binding| binding.confirmed);
            match result {
                Ok(false) => {}
                Ok(true) => return self.conclude(id),
                Err(_) if confirmed => return self.conclude(id),
                Err(failure) => {
                    match step {
                        Step::Permit => {}
                        Step::PreBind(_) => self.end_point(id, Point::PreBind, Some(&failure)),
                        Step::Bind(_) | Step::Extender(_) => self.end_point(id, Point::Bind, Some(&failure)),
                    }
                    return self.abandon(id, Some(failure));
                }
            }
        }
    }

    /// Moves the attempt to its next step or puts it to sleep. Returns whether the pod is now bound.
    fn take_step(&mut self, id: PodId, step: Step) -> Result<bool, Failure> {
        let (now, stopwatch) = (self.handle.clock.monotonic(), self.stopwatch());
        let Some(binding) = self.bindings.get_mut(id) else { return Ok(false) };
        match self.handle.find_node(&binding.node_name) {
            Some(node) => binding.node = node,
            // A bind that has been sent must be seen through. No other may begin: the id may be another node's by now.
            None if matches!(step, Step::Extender(_)) => {}
            None if matches!(step, Step::Bind(_)) && binding.tickets.len() > binding.earlier_tickets => {}
            None => return Err(Failure::error(format!("node {:?} was deleted", binding.node_name))),
        }
        if now >= binding.give_up_at {
            return Err(Failure::error("pre-bind and bind did not finish within an hour".into()));
        }
        let (node, profile) = (binding.node, Arc::clone(&binding.profile));
        let next = match step {
            Step::Permit => {
                match self.handle.waiting.get(&id).and_then(|waits| waits.iter().min_by_key(|wait| wait.deadline)) {
                    Some(Wait { plugin, timeout, deadline }) if *deadline <= now => {
                        let reason = format!("rejected due to timeout after waiting {timeout:?} at plugin {plugin}");
                        return Err(refusal(plugin, &Status::new(Code::Unschedulable, [reason])));
                    }
                    Some(wait) => {
                        self.bindings.sleep(id, wait.deadline, None);
                        step
                    }
                    None => {
                        (binding.give_up_at, binding.started[1]) = (now + LONGEST_BINDING, stopwatch);
                        Step::PreBind(0)
                    }
                }
            }
            Step::PreBind(index) => match profile.stages[Point::PreBind].get(index) {
                Some(stage) => {
                    let ask = |instance: &mut dyn Instance, handle: &mut Handle| instance.pre_bind(handle, id, node);
                    if self.ask_patiently(id, &stage.plugin, Point::PreBind, ask)? == Code::Wait {
                        step
                    } else {
                        Step::PreBind(index + 1)
                    }
                }
                None => {
                    self.end_point(id, Point::PreBind, None);
                    self.bind_with_extender(id).map_or(Step::Bind(0), Step::Extender)
                }
            },
            Step::Bind(index) => {
                let stage = profile.stages[Point::Bind].get(index);
                let stage = stage.ok_or_else(|| Failure::error("no bind plugin took the pod".into()))?;
                match self
                    .ask_patiently(id, &stage.plugin, Point::Bind, |instance, handle| instance.bind(handle, id, node))?
                {
                    Code::Success => return Ok(true),
                    Code::Wait => step,
                    _ => Step::Bind(index + 1),
                }
            }
            Step::Extender(ticket) => match self.handle.tickets.outcome(ticket, None).flatten() {
                Some(Outcome::Failed(message)) => return Err(Failure::error(message.clone())),
                Some(_) => return Ok(true),
                None => {
                    let until = binding.give_up_at;
                    self.bindings.sleep(id, until, None);
                    step
                }
            },
        };
        if let Some(binding) = self.bindings.get_mut(id).filter(|_| next != step) {
            (binding.step, binding.earlier_tickets) = (next, binding.tickets.len());
        }
        Ok(false)
    }

    /// Asks a plugin that may say "not yet", and sleeps if it does. Returns Success, Skip or Wait.
    fn ask_patiently(
        &mut self,
        id: PodId,
        plugin: &Arc<Plugin>,
        point: Point,
        ask: impl FnOnce(&mut dyn Instance, &mut Handle) -> Answer<Progress>,
    ) -> Result<Code, Failure> {
        let now = self.handle.clock.monotonic();
        if let Some(until) = self.bindings.get_mut(id).and_then(|binding| binding.pace.rest_until(now)) {
            self.bindings.sleep(id, until, None);
            return Ok(Code::Wait);
        }
        let Some(Progress { status, timeout }) = self.ask(id, plugin, point, ask)? else { return Ok(Code::Skip) };
        match status.code() {
            Code::Success | Code::Skip => {}
            Code::Wait => {
                let Some(Binding { pace, give_up_at, .. }) = self.bindings.get_mut(id) else { return Ok(Code::Wait) };
                pace.count_wait(now);
                let until = self.handle.clock.monotonic().saturating_add(timeout.max(SHORTEST_WAIT)).min(*give_up_at);
                self.bindings.sleep(id, until, Some(plugin).filter(|plugin| !plugin.identity().grants.read.is_empty()));
            }
            _ => return Err(failure_of(plugin, point, &status)),
        }
        Ok(status.code())
    }

    /// Calls a plugin inside an attempt in flight, and does what it asked for.
    fn ask<T>(
        &mut self,
        id: PodId,
        plugin: &Arc<Plugin>,
        point: Point,
        ask: impl FnOnce(&mut dyn Instance, &mut Handle) -> Answer<T>,
    ) -> Result<Option<T>, Failure> {
        let Some(binding) = self.bindings.get_mut(id) else { return Ok(None) };
        std::mem::swap(&mut binding.attempt, &mut self.handle.attempt);
        let answer = self.handle.consult(plugin, Call::At(point), ask, Ok);
        std::mem::swap(&mut binding.attempt, &mut self.handle.attempt);
        self.apply_requests();
        answer
    }

    fn bind_with_extender(&mut self, id: PodId) -> Option<Ticket> {
        let binding = self.bindings.get_mut(id)?;
        let extender = Arc::clone(self.handle.extenders_for(&binding.pod, |role| role.binds).next()?);
        let (ticket, pod, node) = (Ticket::fresh(), Arc::clone(&binding.pod), Arc::clone(&binding.node_name));
        self.handle.tickets.open(ticket, None, Some(id), true);
        binding.tickets.push(ticket);
        self.effects.push(Effect::Job(Job::bind(extender, ticket, pod, node)));
        Some(ticket)
    }

    /// The pod is bound.
    fn conclude(&mut self, id: PodId) {
        self.end_point(id, Point::Bind, None);
        let Some(Binding { profile, node, .. }) = self.bindings.get_mut(id) else { return };
        let (profile, node) = (Arc::clone(profile), *node);
        for stage in &profile.stages[Point::PostBind] {
            // Nothing can undo the bind, so a fault here is only reported.
            let _ =
                self.ask(id, &stage.plugin, Point::PostBind, |instance, handle| instance.post_bind(handle, id, node));
        }
        self.end_point(id, Point::PostBind, None);
        let Some(mut binding) = self.bindings.remove(id) else { return };
        self.release(id, &mut binding);

        let (now, took) = (self.handle.clock.monotonic(), self.handle.clock.stopwatch() - binding.started[0]);
        self.handle.measure(|| Measurement::Attempt(Arc::clone(profile.name()), Verdict::Scheduled, took));
        if let Some(queued) = self.queue.remove(id) {
            self.handle.measure(|| Measurement::Scheduled(queued.attempts, now - queued.first_active.unwrap_or(now)));
        }
        let decision = Decision::new(binding.pod, Verdict::Scheduled, String::new());
        self.effects.push(Effect::Decided(Decision {
            node: Some(binding.node_name),
            top_nodes: binding.top_nodes,
            ..decision
        }));
    }

    /// Unreserves, and gives the pod's room back. Without a failure the pod is gone or bound by another hand, and is
    /// not tried again.
    pub(super) fn abandon(&mut self, id: PodId, failure: Option<Failure>) {
        let Some(mut binding) = self.bindings.remove(id) else { return };
        if self.handle.waiting.contains_key(&id) {
            Arc::make_mut(&mut self.handle.waiting).remove(&id);
        }
        if let Some(mut attempt) = binding.attempt.take() {
            for stage in binding.profile.stages[Point::Reserve].iter().rev() {
                attempt = self.unreserve(&stage.plugin, attempt, binding.node);
            }
        }
        self.release(id, &mut binding);
        let Some(failure) = failure else { return };
        self.handle.cluster_mut().reserve(id, None);
        self.room_freed(id, &binding.pod, &binding.node_name);
        self.requeue(id, binding.profile.name(), failure, Vec::new(), binding.started[0]);
        self.replay_changes(id, binding.first_change);
        if self.handle.cluster.pod(id).is_some_and(|pod| pod.was_edited_from(&binding.pod)) {
            self.queue.retry(id, &"UnschedulablePodUpdate".into(), false);
        }
    }

    /// Ends every attempt that has not reached bind, or with `even_binds` every attempt.
    pub fn abandon_attempts(&mut self, reason: &str, even_binds: bool) {
        let is_doomed = |binding: &Binding| even_binds || matches!(binding.step, Step::Permit | Step::PreBind(_));
        let mut doomed: Vec<_> = self.bindings.iter().filter(|(_, it)| is_doomed(it)).map(|(id, _)| id).collect();
        doomed.sort_unstable();
        doomed.into_iter().for_each(|id| self.bindings.doom(id, Failure::error(reason.into())));
        self.service.stop_holding();
        self.settle();
    }

    /// Lets go of what the host kept for an attempt.
    fn release(&mut self, id: PodId, binding: &mut Binding) {
        binding.tickets.drain(..).for_each(|ticket| self.handle.tickets.release(ticket));
        for (kind, key) in std::mem::take(&mut binding.assumptions) {
            let shown = self.handle.cluster_mut().objects.forget(&kind, &key, id);
            self.object_changed(shown);
        }
    }

    pub(super) fn stopwatch(&self) -> Duration {
        if self.options.measure { self.handle.clock.stopwatch() } else { Duration::ZERO }
    }

    fn end_point(&mut self, id: PodId, point: Point, failure: Option<&Failure>) {
        let now = self.stopwatch();
        let Some(binding) = self.bindings.get_mut(id) else { return };
        let took = now.saturating_sub(std::mem::replace(&mut binding.started[1], now));
        let code = failure.map_or(Code::Success, Failure::code);
        self.handle.measure(|| Measurement::Point(Arc::clone(binding.profile.name()), point, code, took));
    }
}
