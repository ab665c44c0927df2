//! A plugin's whole view of the world: every import of the contract is a method of [`Handle`].
//!
//! The cluster never changes during a call. What a plugin asks for is queued as a [`Request`], and the scheduler acts
//! on it afterwards. So a call cannot pull the ground from under its caller, and one that faults asks for nothing.

mod acts;
mod call;
mod cycle_state;
mod facts;
mod own;
mod tickets;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use acts::Request;
pub(crate) use cycle_state::CycleState;
pub use facts::PodChanges;
pub use own::Level;
pub(crate) use tickets::Tickets;

use crate::change::Change;
use crate::cluster::Load;
use crate::cycle::{Diagnosis, Trial};
use crate::effect::Measurement;
use crate::object::Pod;
use crate::plugin::{Call, Fault, FaultKind, Outage, Plugin};
use crate::setup::{PluginSet, Profile, Setup};
use crate::{Clock, Cluster, NodeId, PodId};

/// What a plugin's imports are answered from.
///
/// It is one pointer, so that a runtime can swap it into a sandbox for the length of a call, and needs no `unsafe` to
/// let a call reach other plugins through a what-if.
pub struct Handle(Box<World>);

/// The inside of a [`Handle`].
#[doc(hidden)]
pub struct World {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) seed: u64,
    pub(crate) setup: Arc<Setup>,
    /// The attempt that calls are being made for.
    pub(crate) attempt: Option<Attempt>,
    /// A node as a what-if or its nominations make it look.
    pub(crate) imagined: Option<(NodeId, Load)>,
    /// In post-filter, why no node was feasible.
    pub(crate) diagnosis: Option<Diagnosis>,
    /// In post-filter, the last what-if.
    pub(crate) trial: Option<Trial>,
    /// During a queueing hint, what it is about.
    pub(crate) change: Option<Arc<Change>>,
    /// For each pod in permit, the plugins that it waits for.
    pub(crate) waiting: Arc<BTreeMap<PodId, Vec<Wait>>>,
    pub(crate) tickets: Tickets,
    pub(crate) outages: Vec<Outage>,
    /// Present if the driver wants them.
    pub(crate) measurements: Option<Vec<Measurement>>,
    requests: Vec<(Arc<Plugin>, Request)>,
    frame: Option<Frame>,
}

/// One pod's attempt, from pre-filter to post-bind.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub id: PodId,
    /// Keeps the pod readable, for unreserve, after it is deleted.
    pub pod: Arc<Pod>,
    /// An attempt ends on the versions that it began with.
    pub profile: Arc<Profile>,
    pub state: CycleState,
    /// Those whose pre-filter said to skip their filter.
    pub skipped: PluginSet,
}

impl Attempt {
    pub(crate) fn new(id: PodId, pod: Arc<Pod>, profile: Arc<Profile>) -> Self {
        Self { id, pod, profile, state: CycleState::default(), skipped: PluginSet::default() }
    }
}

/// One permit plugin's hold on a pod.
#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub plugin: Arc<str>,
    pub timeout: Duration,
    pub deadline: Duration,
}

/// The call in progress.
struct Frame {
    plugin: Arc<Plugin>,
    call: Call,
    /// On the stopwatch.
    started: Duration,
    /// Time spent in other plugins, through what-ifs.
    nested: Duration,
    /// Time spent waiting for extenders.
    excused: Duration,
    /// The size of what it has asked for.
    requested_bytes: usize,
    last_error: Option<String>,
}

impl Handle {
    pub(crate) fn new(cluster: Arc<Cluster>, clock: Arc<dyn Clock>, seed: u64) -> Self {
        Self(Box::new(World {
            cluster,
            clock,
            seed,
            setup: Arc::default(),
            attempt: None,
            imagined: None,
            diagnosis: None,
            trial: None,
            change: None,
            waiting: Arc::default(),
            tickets: Tickets::default(),
            outages: Vec::new(),
            measurements: None,
            requests: Vec::new(),
            frame: None,
        }))
    }

    /// A handle on an empty cluster: for a sandbox to hold between calls, and for work on other threads.
    pub fn detached(&self) -> Self {
        Self::new(Arc::default(), Arc::clone(&self.clock), self.seed)
    }

    /// A handle on the same cluster and attempt, for another thread. [`join`](Self::join) takes back what it gathered.
    pub(crate) fn fork(&self) -> Self {
        let mut fork = Self::new(Arc::clone(&self.cluster), Arc::clone(&self.clock), self.seed);
        fork.attempt.clone_from(&self.attempt);
        fork.waiting = Arc::clone(&self.waiting);
        fork.tickets = self.tickets.clone();
        fork
    }

    pub(crate) fn join(&mut self, mut fork: Self, plugin: &Plugin) {
        self.requests.append(&mut fork.requests);
        self.outages.append(&mut fork.outages);
        if let (Some(ours), Some(theirs)) = (&mut self.attempt, &fork.attempt) {
            ours.state.adopt(&theirs.state, plugin);
        }
    }

    /// The cluster, to change. It is copied first if a snapshot of it is still in use.
    pub(crate) fn cluster_mut(&mut self) -> &mut Cluster {
        Arc::make_mut(&mut self.cluster)
    }

    pub(crate) fn take_requests(&mut self) -> Vec<(Arc<Plugin>, Request)> {
        std::mem::take(&mut self.requests)
    }

    /// How many writes and nominations have been asked for, and not yet taken.
    pub(crate) fn requested_changes(&self) -> usize {
        self.requests.iter().filter(|(_, it)| matches!(it, Request::Write(..) | Request::Nominate(..))).count()
    }

    pub(crate) fn measure(&mut self, measurement: impl FnOnce() -> Measurement) {
        if let Some(measurements) = &mut self.measurements {
            measurements.push(measurement());
        }
    }

    fn frame(&self) -> Result<&Frame, Fault> {
        self.frame.as_ref().ok_or_else(|| FaultKind::Denied.because("it used an import outside any call"))
    }

    fn caller(&self) -> Result<&Arc<Plugin>, Fault> {
        self.frame().map(|frame| &frame.plugin)
    }

    /// Refuses to answer with more than the caller may be sent.
    fn check_answer(&self, bytes: usize) -> Result<(), Fault> {
        let limit = self.caller()?.identity().limits.transfer;
        if bytes > limit {
            let message = format_args!("it asked for {bytes} bytes at once; limits.transfer is {limit}");
            return Err(FaultKind::Limit.because(message));
        }
        Ok(())
    }
}

impl Deref for Handle {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Handle {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

/// A denial, with the line that would lift it.
pub(crate) fn denied(grant: &str, item: impl std::fmt::Display) -> Fault {
    FaultKind::Denied
        .because(format_args!("it lacks a grant; to allow this, add `{grant}: [{item}]` to its spec.grants"))
}

fn misplaced(import: &str, place: &str) -> Fault {
    FaultKind::Denied.because(format_args!("it used {import}, which works only {place}"))
}
