//! The state machine that a driver runs.

mod admission;
mod binding;
mod explain;
mod hints;
mod in_flight;
mod requests;
mod service;
mod watch;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use explain::{Explanation, NodeReport};
use hints::ChangeLog;
use in_flight::Bindings;
use service::Service;

use crate::change::Change;
use crate::cycle::{Failure, Finding, Search, Sweep};
use crate::effect::{Decision, Effect, Measurement, Verdict};
use crate::handle::Attempt;
use crate::object::Pod;
use crate::queue::{Queue, QueueLengths};
use crate::spec::Point;
use crate::{Clock, Cluster, Handle, PodId, Setup};

/// What stays fixed for a scheduler's life.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Decides ties and plugins' random numbers.
    pub seed: u64,
    /// How many of the best nodes each [`Decision`] lists.
    pub top_nodes: usize,
    /// Whether post-filter runs. Without it nothing is preempted.
    pub post_filter: bool,
    /// Whether to gather [`Measurement`]s.
    pub measure: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, top_nodes: 0, post_filter: true, measure: false }
    }
}

/// Schedules pods. A driver feeds it objects, calls [`step`](Self::step) while that finds work, carries out its
/// [`effects`](Self::take_effects), and otherwise sleeps until an input or [`next_timer`](Self::next_timer).
///
/// No plugin is called about any pod before the first `step`, so a driver can fill the cache, or stand by, for free.
pub struct Scheduler {
    handle: Handle,
    options: Options,
    queue: Queue,
    bindings: Bindings,
    service: Service,
    /// Changes that queueing hints have yet to be asked about.
    changes: VecDeque<Arc<Change>>,
    change_log: ChangeLog,
    effects: Vec<Effect>,
    sweep: Sweep,
}

impl Scheduler {
    /// A scheduler of an empty cluster.
    pub fn new(setup: Setup, clock: Arc<dyn Clock>, options: Options) -> Self {
        let mut handle = Handle::new(Arc::default(), clock, options.seed);
        handle.measurements = options.measure.then(Vec::new);
        let mut scheduler = Self {
            handle,
            options,
            queue: Queue::default(),
            bindings: Bindings::default(),
            service: Service::default(),
            changes: VecDeque::new(),
            change_log: ChangeLog::default(),
            effects: Vec::new(),
            sweep: Sweep::default(),
        };
        scheduler.swap(setup);
        scheduler
    }

    /// What it knows. A clone of this is a snapshot: the scheduler's next change copies the cache's tables.
    pub fn cluster(&self) -> &Arc<Cluster> {
        &self.handle.cluster
    }

    /// What it runs.
    pub fn setup(&self) -> &Arc<Setup> {
        &self.handle.setup
    }

    /// How many pods wait, and how.
    pub fn queue_lengths(&self) -> QueueLengths {
        self.queue.lengths()
    }

    /// How many pods are between reserve and post-bind.
    pub fn in_flight(&self) -> usize {
        self.bindings.len()
    }

    /// How many of those wait in permit.
    pub fn waiting(&self) -> usize {
        self.handle.waiting.len()
    }

    /// What the driver is to do, in order.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// What has been measured since the last call.
    pub fn measurements(&mut self) -> impl Iterator<Item = Measurement> {
        self.handle.measurements.iter_mut().flat_map(|measurements| measurements.drain(..))
    }

    /// When, on the monotonic clock, there will be work even without input.
    pub fn next_timer(&self) -> Option<Duration> {
        self.next_deadline().into_iter().chain(self.queue.next_flush()).min()
    }

    /// As [`next_timer`](Self::next_timer), without the retry that every stuck pod gets after five minutes. When
    /// there is none, only a change to the cluster can change anything.
    pub fn next_deadline(&self) -> Option<Duration> {
        [self.queue.next_due(), self.bindings.next_timer(), self.service.next_timer()].into_iter().flatten().min()
    }

    /// Does all that is due, then tries one pod. Returns whether another step may find work at once.
    pub fn step(&mut self) -> bool {
        self.tend();
        if self.service.is_holding() {
            return false;
        }
        self.admit_arrivals();
        let tried = self.queue.pop().map(|id| self.schedule(id)).is_some();
        self.settle();
        tried || self.queue.lengths().active > 0
    }

    /// Does all that is due for the attempts in flight, and begins no new one.
    pub fn tend(&mut self) {
        let now = self.handle.clock.monotonic();
        for _ in 0..self.queue.advance(now) {
            self.handle.measure(|| Measurement::Queued("active", "BackoffComplete".into()));
        }
        self.bindings.advance(now);
        self.run_repairs(now);
        self.settle();
    }

    /// Follows up what plugins and inputs have set going, until nothing more follows.
    fn settle(&mut self) {
        loop {
            self.apply_requests();
            self.note_outages();
            if let Some(change) = self.changes.pop_front() {
                self.spread(&change);
            } else if let Some(id) = (!self.service.is_holding()).then(|| self.bindings.pop_ready()).flatten() {
                self.advance_binding(id);
            } else {
                self.forget_changes();
                return self.close_retired();
            }
        }
    }

    fn attempt_for(&self, id: PodId) -> Option<Attempt> {
        let pod = self.handle.cluster.pod(id)?;
        Some(Attempt::new(id, Arc::clone(pod), Arc::clone(self.handle.setup.profile(pod.scheduler_name())?)))
    }

    fn schedule(&mut self, id: PodId) {
        let started = self.handle.clock.stopwatch();
        let Some(attempt) = self.attempt_for(id) else { return drop(self.queue.remove(id)) };
        let (search, may_preempt) = (Search::Enough(&mut self.sweep), self.options.post_filter);
        let count = self.options.top_nodes;
        let (attempt, (choice, top_nodes)) = self.handle.within(attempt, |handle| {
            let Finding { choice, feasible, scores, .. } = handle.choose_node(search, may_preempt);
            let ranked = scores.zip(choice.as_ref().ok()).filter(|_| count > 0);
            let top_nodes = ranked.map(|(scores, &chosen)| scores.ranking(handle, &feasible, chosen, count));
            (choice, top_nodes.unwrap_or_default())
        });
        if self.options.measure {
            let took = self.handle.clock.stopwatch() - started;
            self.handle.measure(|| Measurement::Algorithm(took));
        }
        let victims = self.apply_requests();
        match choice {
            Ok(node) => self.reserve(attempt, node, top_nodes, started),
            Err(failure) => {
                if failure.is_error() {
                    self.set_nomination(id, None);
                } else if may_preempt && !attempt.profile.stages[Point::PostFilter].is_empty() {
                    self.handle.measure(|| Measurement::Preemption(victims.len()));
                }
                self.requeue(id, attempt.profile.name(), failure, victims, started);
            }
        }
    }

    /// Reports a failed attempt, and puts its pod back in the queue.
    fn requeue(&mut self, id: PodId, profile: &Arc<str>, failure: Failure, victims: Vec<Arc<Pod>>, started: Duration) {
        let Some(entry) = self.handle.cluster.entry(id) else { return };
        let verdict = if failure.is_error() { Verdict::Error } else { Verdict::Unschedulable };
        let decision = Decision::new(Arc::clone(&entry.pod), verdict, failure.message);
        self.effects.push(Effect::Decided(Decision { nominated_node: entry.nomination.clone(), victims, ..decision }));

        let (clock, Setup { initial_backoff, max_backoff, .. }) = (&self.handle.clock, &*self.handle.setup);
        let backoff = |failures: u32| initial_backoff.saturating_mul(1 << (failures - 1).min(31)).min(*max_backoff);
        self.queue.fail(id, failure.rejectors, clock.date(), clock.monotonic(), backoff);
        let took = clock.stopwatch() - started;
        self.handle.measure(|| Measurement::Attempt(Arc::clone(profile), verdict, took));
        if verdict == Verdict::Unschedulable {
            self.handle.measure(|| Measurement::Queued("unschedulable", "ScheduleAttemptFailure".into()));
        }
    }
}
