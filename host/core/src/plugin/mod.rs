//! One version of one plugin in one profile: its instances, and its life from start to close.

mod health;
mod instance;
mod lineage;
mod store;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use health::Health;
#[doc(hidden)]
pub use instance::{Action, Answer, Instance, Interest, Program, Progress, Verdicts};
pub use instance::{Exports, Fault, FaultKind};
pub(crate) use lineage::Lineage;
pub use lineage::{Call, Usage};
use parking_lot::Mutex;
pub(crate) use store::Staged;

use crate::change::PENDING_PODS;
use crate::handle::Request;
use crate::object::{NODES, PODS};
use crate::spec::{Capability, Grants, Limits, Mode, OnFault, Point};
use crate::{Clock, Handle};

const MOST_INTERESTS: usize = 64;
const LONGEST_POINTER: usize = 512;

/// Everything that makes one version of a plugin what it is. An unchanged one survives a reload untouched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The name under which it is enabled.
    pub name: Arc<str>,
    /// The profile that it serves.
    pub profile: Arc<str>,
    /// The SHA-256 of its component, in hex.
    pub digest: String,
    /// Its arguments, as a JSON object.
    pub arguments: String,
    /// What it may do.
    pub grants: Grants,
    /// What it may cost.
    pub limits: Limits,
    /// Whether it is obeyed.
    pub mode: Mode,
    /// What its faults do.
    pub on_fault: OnFault,
}

/// A started plugin.
pub struct Plugin {
    identity: Identity,
    program: Arc<dyn Program>,
    exports: Exports,
    pub(crate) lineage: Arc<Lineage>,
    /// Held for the length of a call, which is how re-entry is noticed.
    pub(crate) seats: [Mutex<Seat>; 2],
    pub(crate) interests: OnceLock<Vec<Interest>>,
    /// While present, writes to the store go here.
    pub(crate) staged: Mutex<Option<Staged>>,
    /// What `init` asked for, held back until the plugin goes into service.
    pub(crate) held_requests: Mutex<Vec<Request>>,
    pub(crate) memory: [AtomicUsize; 2],
    pub(crate) out_of_service: AtomicBool,
}

/// Room for one instance. The second seat serves the plugin's own what-ifs.
#[derive(Default)]
pub(crate) struct Seat {
    pub instance: Option<Box<dyn Instance>>,
    pub health: Health,
}

/// A plugin that a fault has put out of service.
pub(crate) struct Outage {
    pub plugin: Arc<Plugin>,
    pub quarantine: Option<Duration>,
    /// Freeing an instance can take milliseconds, so that too is left for another thread.
    pub remains: Option<Box<dyn Instance>>,
}

impl Plugin {
    /// Instantiates and initialises a plugin, on any thread. It takes over the store of its `predecessor`, but what it
    /// writes or asks for is held back until a scheduler puts it into service.
    #[doc(hidden)]
    pub fn start(
        identity: Identity,
        program: Arc<dyn Program>,
        predecessor: Option<&Self>,
        clock: Arc<dyn Clock>,
        seed: u64,
    ) -> Result<Arc<Self>, Fault> {
        let plugin = Arc::new(Self {
            exports: program.exports(),
            lineage: predecessor.map(|old| Arc::clone(&old.lineage)).unwrap_or_default(),
            identity,
            program,
            seats: Default::default(),
            interests: OnceLock::new(),
            staged: Mutex::new(Some(Staged::default())),
            held_requests: Mutex::default(),
            memory: Default::default(),
            out_of_service: AtomicBool::new(false),
        });
        let mut handle = Handle::new(Arc::default(), clock, seed);
        plugin.seat(plugin.build(&mut handle)?);
        let quota = plugin.identity.limits.store;
        if !plugin.staged.lock().iter().all(|staged| plugin.lineage.store.lock().has_room_for(staged, quota)) {
            return Err(FaultKind::Limit.because("init wrote more than the store has room for; raise limits.store"));
        }
        Ok(plugin)
    }

    /// What it is.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Its name.
    pub fn name(&self) -> &Arc<str> {
        &self.identity.name
    }

    /// What its component exports.
    pub fn exports(&self) -> Exports {
        self.exports
    }

    /// What it and its predecessors have done.
    pub fn usage(&self) -> Usage {
        self.lineage.usage()
    }

    /// The latest fault of this plugin or its predecessors, with the call that it happened in.
    pub fn last_fault(&self) -> Option<(Call, Fault)> {
        self.lineage.last_fault.lock().clone()
    }

    /// The bytes of memory that its instances hold.
    pub fn memory(&self) -> usize {
        self.memory.iter().map(|bytes| bytes.load(Relaxed)).sum()
    }

    /// Whether it is quarantined or being rebuilt.
    pub fn is_out_of_service(&self) -> bool {
        self.out_of_service.load(Relaxed)
    }

    pub(crate) fn is_shadow(&self) -> bool {
        self.identity.mode == Mode::Shadow
    }

    /// What its faults do. In shadow mode that is nothing, whatever its document says.
    pub(crate) fn on_fault(&self) -> OnFault {
        if self.is_shadow() { OnFault::Ignore } else { self.identity.on_fault }
    }

    /// Whether an attempt goes on without it.
    pub(crate) fn is_dispensable(&self) -> bool {
        self.on_fault() == OnFault::Ignore
    }

    /// New, initialised instances for its seats.
    pub(crate) fn build(self: &Arc<Self>, handle: &mut Handle) -> Result<Vec<Box<dyn Instance>>, Fault> {
        let reenters = self.identity.grants.handle.contains(&Capability::WhatIf)
            && self.exports.points.contains(Point::PostFilter)
            && (self.exports.points.contains(Point::Filter) || self.exports.extensions);
        let built = (0..=usize::from(reenters)).map(|_| handle.call_as(self, Call::Init, |handle| self.init(handle)).0);
        let instances = built.collect::<Result<_, _>>().inspect_err(|fault| self.lineage.count_fault(fault.kind))?;
        self.held_requests.lock().extend(handle.take_requests().into_iter().map(|(_, request)| request));
        Ok(instances)
    }

    fn init(&self, handle: &mut Handle) -> Result<Box<dyn Instance>, Fault> {
        let mut instance = self.program.instantiate(handle, &self.identity.limits)?;
        instance.init(handle, &self.identity.arguments)?.map_err(|reason| FaultKind::Refused.because(reason))?;
        if self.exports.hints && self.interests.get().is_none() {
            let interests = instance.interests(handle)?;
            self.check_interests(&interests)?;
            self.interests.get_or_init(|| interests);
        }
        Ok(instance)
    }

    fn check_interests(&self, interests: &[Interest]) -> Result<(), Fault> {
        let pointers = || interests.iter().flat_map(|interest| &interest.updated);
        if interests.len().max(pointers().count()) > MOST_INTERESTS || pointers().any(|it| it.len() > LONGEST_POINTER) {
            return Err(FaultKind::Limit.because(format_args!("it has more than {MOST_INTERESTS} interests or fields")));
        }
        let is_open = |kind: &str| matches!(kind, NODES | PODS | PENDING_PODS) || self.identity.grants.reads(kind);
        match interests.iter().find(|interest| !is_open(&interest.kind)) {
            Some(Interest { kind, .. }) => Err(crate::handle::denied("read", kind)),
            None => Ok(()),
        }
    }

    /// Puts instances into service, and returns those that they replace.
    pub(crate) fn seat(&self, instances: Vec<Box<dyn Instance>>) -> Vec<Box<dyn Instance>> {
        self.out_of_service.store(instances.is_empty(), Relaxed);
        let mut instances = instances.into_iter();
        let replace = |(seat, memory): (&Mutex<Seat>, &AtomicUsize)| {
            let instance = instances.next();
            memory.store(instance.as_ref().map_or(0, |instance| instance.memory()), Relaxed);
            std::mem::replace(&mut seat.lock().instance, instance)
        };
        self.seats.iter().zip(&self.memory).filter_map(replace).collect()
    }

    /// Makes what was staged real. Whether it was staged is how a scheduler tells a new version from one it has.
    pub(crate) fn commit(&self) -> bool {
        let staged = self.staged.lock().take();
        staged.map(|staged| self.lineage.store.lock().commit(staged)).is_some()
    }

    /// Calls `close` and frees the instances.
    pub(crate) fn close(self: &Arc<Self>, handle: &mut Handle) {
        for mut instance in self.seat(Vec::new()) {
            if let (Err(fault), _) = handle.call_as(self, Call::Close, |handle| instance.close(handle)) {
                self.report(Call::Close, &fault);
            }
        }
    }

    pub(crate) fn report(&self, call: Call, fault: &Fault) {
        self.lineage.count_fault(fault.kind);
        *self.lineage.last_fault.lock() = Some((call, fault.clone()));
        let Identity { name, profile, .. } = &self.identity;
        let backtrace = (!fault.backtrace.is_empty()).then(|| fault.backtrace.join(" < "));
        tracing::warn!(plugin = %name, %profile, %call, kind = fault.kind.name(), backtrace, "plugin fault: {fault}");
    }

    /// Notes a rebuild that failed, and returns how long to wait before the next.
    pub(crate) fn rebuild_failed(&self, now: Duration) -> Duration {
        self.seats[0].lock().health.faulted(Call::Init, true, self.on_fault(), now).unwrap_or_default()
    }
}

impl std::fmt::Debug for Plugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.identity.fmt(f)
    }
}
