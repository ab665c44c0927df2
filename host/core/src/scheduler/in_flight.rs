//! The attempts between reserve and post-bind, and when each next has a turn.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use crate::cycle::{Failure, ScoredNode};
use crate::effect::Ticket;
use crate::handle::Attempt;
use crate::object::Pod;
use crate::pace::Pace;
use crate::plugin::Plugin;
use crate::setup::Profile;
use crate::{NodeId, PodId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// In reserve or permit, or waiting there.
    Permit,
    /// At this plugin.
    PreBind(usize),
    Bind(usize),
    /// An extender binds it.
    Extender(Ticket),
}

pub(super) struct Binding {
    /// Lent to the handle during a call.
    pub attempt: Option<Attempt>,
    pub profile: Arc<Profile>,
    pub pod: Arc<Pod>,
    pub node: NodeId,
    pub node_name: Arc<str>,
    pub step: Step,
    /// Whether the watch has shown the pod on its node. From then on it is bound, whatever the bind's answer.
    pub confirmed: bool,
    /// Permit plugins that allowed it before it was waiting.
    pub allowed: BTreeSet<String>,
    /// What is to end the attempt at its next turn.
    pub verdict: Option<Failure>,
    pub tickets: Vec<Ticket>,
    /// How many of them were taken before its present step.
    pub earlier_tickets: usize,
    /// By kind and key.
    pub assumptions: BTreeSet<(String, String)>,
    pub wake_at: Option<Duration>,
    pub pace: Pace,
    pub give_up_at: Duration,
    /// Where the change log stood when the attempt began.
    pub first_change: u64,
    pub top_nodes: Vec<ScoredNode>,
    /// On the stopwatch: the attempt, and the point that it is at.
    pub started: [Duration; 2],
}

/// The attempts in flight.
#[derive(Default)]
pub(super) struct Bindings {
    by_pod: HashMap<PodId, Binding>,
    ready: VecDeque<PodId>,
    timers: BTreeSet<(Duration, PodId)>,
    /// Those that wait for a plugin which reads other kinds, with that plugin.
    watching: BTreeMap<PodId, Arc<Plugin>>,
}

impl Bindings {
    pub(super) fn len(&self) -> usize {
        self.by_pod.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (PodId, &Binding)> {
        self.by_pod.iter().map(|(&id, binding)| (id, binding))
    }

    pub(super) fn insert(&mut self, id: PodId, binding: Binding) {
        self.by_pod.insert(id, binding);
    }

    /// Gives a new attempt its first turn, after those of the pods that its permit has let go.
    pub(super) fn begin(&mut self, id: PodId) {
        self.ready.push_back(id);
    }

    pub(super) fn get_mut(&mut self, id: PodId) -> Option<&mut Binding> {
        self.by_pod.get_mut(&id)
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.timers.first().map(|&(at, _)| at)
    }

    pub(super) fn advance(&mut self, now: Duration) {
        while let Some(&(_, id)) = self.timers.first().filter(|&&(at, _)| at <= now) {
            self.wake(id);
        }
    }

    pub(super) fn pop_ready(&mut self) -> Option<PodId> {
        self.ready.pop_front()
    }

    /// Gives a waiting attempt a turn. One that already has a turn coming needs no other.
    pub(super) fn wake(&mut self, id: PodId) {
        if let Some(at) = self.by_pod.get_mut(&id).and_then(|binding| binding.wake_at.take()) {
            self.timers.remove(&(at, id));
            self.watching.remove(&id);
            self.ready.push_back(id);
        }
    }

    pub(super) fn wake_readers(&mut self, kind: &str) {
        let readers = self.watching.iter().filter(|(_, plugin)| plugin.identity().grants.reads(kind));
        readers.map(|(&id, _)| id).collect::<Vec<_>>().into_iter().for_each(|id| self.wake(id));
    }

    /// Ends an attempt at its next turn.
    pub(super) fn doom(&mut self, id: PodId, failure: Failure) {
        if let Some(binding) = self.by_pod.get_mut(&id) {
            binding.verdict.get_or_insert(failure);
        }
        self.wake(id);
    }

    pub(super) fn sleep(&mut self, id: PodId, until: Duration, plugin: Option<&Arc<Plugin>>) {
        self.by_pod.entry(id).and_modify(|binding| binding.wake_at = Some(until));
        self.timers.insert((until, id));
        self.watching.extend(plugin.map(|plugin| (id, Arc::clone(plugin))));
    }

    pub(super) fn remove(&mut self, id: PodId) -> Option<Binding> {
        self.wake(id);
        self.by_pod.remove(&id)
    }
}
