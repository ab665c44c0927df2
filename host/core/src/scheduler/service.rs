//! Putting plugins into service and taking them out: swaps, rebuilds after faults, and closing.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Scheduler;
use crate::effect::Effect;
use crate::handle::Attempt;
use crate::job::{Completion, Finished, Job};
use crate::plugin::{Call, Fault, Instance, Outage, Plugin};
use crate::setup::Profile;
use crate::spec::Point;
use crate::{Handle, NodeId, Setup};

/// How long scheduling pauses for a needed plugin to be rebuilt, rather than fail every pod that comes meanwhile.
const LONGEST_HOLD: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Service {
    repairs: Vec<Repair>,
    /// Swapped out, and to be closed once no attempt in flight uses them.
    retired: Vec<Arc<Plugin>>,
    /// The profiles that such attempts may hold.
    old_profiles: Vec<Weak<Profile>>,
}

struct Repair {
    plugin: Arc<Plugin>,
    /// When to start the rebuild; `None` once it is under way.
    due: Option<Duration>,
    hold_until: Option<Duration>,
    /// The unreserves that it has missed.
    owed: Vec<(Attempt, NodeId)>,
}

impl Service {
    pub(super) fn is_holding(&self) -> bool {
        self.repairs.iter().any(|repair| repair.hold_until.is_some())
    }

    pub(super) fn stop_holding(&mut self) {
        self.repairs.iter_mut().for_each(|repair| repair.hold_until = None);
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.repairs.iter().flat_map(|repair| [repair.due, repair.hold_until]).flatten().min()
    }
}

impl Scheduler {
    /// Switches to another setup, between two cycles. Attempts in flight end on the plugins that they began with, and
    /// those are closed afterwards.
    pub fn swap(&mut self, setup: Setup) {
        let new = Arc::new(setup);
        let old = std::mem::replace(&mut self.handle.setup, Arc::clone(&new));
        for plugin in new.plugins().filter(|plugin| plugin.commit()) {
            self.apply_held_requests(plugin);
        }
        let is_kept = |plugin: &Arc<Plugin>| new.plugins().any(|kept| Arc::ptr_eq(kept, plugin));
        self.service.retired.extend(old.plugins().filter(|plugin| !is_kept(plugin)).cloned());
        self.service.old_profiles.extend(old.profiles.iter().map(Arc::downgrade));

        let cause = "ConfigurationChange".into();
        let mut retried = if old.sorter().map(Arc::as_ptr) == new.sorter().map(Arc::as_ptr) {
            Vec::new()
        } else {
            self.queue.ranked()
        };
        for ((profile, plugin), pods) in self.queue.stuck() {
            if !old.profile(profile).zip(new.profile(profile)).is_some_and(|(old, new)| still_rejects(old, new, plugin))
            {
                retried.extend(pods);
            }
        }
        retried.into_iter().for_each(|id| self.queue.retry(id, &cause, false));

        if new.profiles.iter().any(|profile| old.profile(profile.name()).is_none()) {
            let unqueued =
                self.handle.cluster.entries().filter(|&(id, entry)| entry.is_pending() && self.queue.get(id).is_none());
            unqueued.map(|(id, _)| id).collect::<BTreeSet<_>>().into_iter().for_each(|id| self.enqueue(id));
        }
        drop(old);
        self.close_retired();
    }

    /// Takes the result of an [`Effect::Job`].
    pub fn finish(&mut self, completion: Completion) {
        match completion.0 {
            Finished::Nothing => {}
            Finished::Bound(ticket, outcome) => self.complete(ticket, outcome),
            Finished::Rebuilt(plugin, result) => self.rebuilt(&plugin, result),
        }
    }

    /// Closes every plugin, on this thread. Attempts in flight should have been ended first.
    pub fn close(&mut self) {
        let setup = std::mem::take(&mut self.handle.setup);
        let mut handle = self.handle.detached();
        setup.plugins().chain(&std::mem::take(&mut self.service).retired).for_each(|plugin| plugin.close(&mut handle));
    }

    fn apply_held_requests(&mut self, plugin: &Plugin) {
        let requests = std::mem::take(&mut *plugin.held_requests.lock());
        requests.into_iter().for_each(|request| self.apply_request(plugin, request));
    }

    pub(super) fn close_retired(&mut self) {
        let Service { repairs, retired, old_profiles } = &mut self.service;
        if retired.is_empty() {
            return old_profiles.clear();
        }
        old_profiles.retain(|profile| profile.strong_count() > 0);
        let in_use: Vec<_> = old_profiles.iter().filter_map(Weak::upgrade).collect();
        let is_free =
            |plugin: &mut Arc<Plugin>| !in_use.iter().flat_map(|it| it.plugins()).any(|used| Arc::ptr_eq(used, plugin));
        for plugin in retired.extract_if(.., is_free) {
            repairs.retain(|repair| !Arc::ptr_eq(&repair.plugin, &plugin));
            let mut handle = self.handle.detached();
            self.effects.push(Effect::Job(Job::new(move || {
                plugin.close(&mut handle);
                Finished::Nothing
            })));
        }
    }

    /// Plans the repair of plugins that have just faulted.
    pub(super) fn note_outages(&mut self) {
        if self.handle.outages.is_empty() {
            return;
        }
        let now = self.handle.clock.monotonic();
        for Outage { plugin, quarantine, remains } in std::mem::take(&mut self.handle.outages) {
            let remains = (remains, plugin.seat(Vec::new()));
            self.effects.push(Effect::Job(Job::new(move || {
                drop(remains);
                Finished::Nothing
            })));
            if let Some(rest) = quarantine {
                let profile = &plugin.identity().profile;
                tracing::error!(plugin = %plugin.name(), %profile, "quarantined for {rest:?} after repeated faults");
            }
            let hold_until = (quarantine.is_none() && !plugin.is_dispensable()).then_some(now + LONGEST_HOLD);
            let due = Some(now + quarantine.unwrap_or_default());
            self.service.repairs.push(Repair { plugin, due, hold_until, owed: Vec::new() });
        }
        self.run_repairs(now);
    }

    pub(super) fn run_repairs(&mut self, now: Duration) {
        for repair in &mut self.service.repairs {
            repair.hold_until.take_if(|until| *until <= now);
            if repair.due.take_if(|due| *due <= now).is_some() {
                let (plugin, mut handle) = (Arc::clone(&repair.plugin), self.handle.detached());
                self.effects.push(Effect::Job(Job::new(move || {
                    let instances = plugin.build(&mut handle);
                    Finished::Rebuilt(plugin, instances)
                })));
            }
        }
    }

    fn rebuilt(&mut self, plugin: &Arc<Plugin>, result: Result<Vec<Box<dyn Instance>>, Fault>) {
        let repairs = &mut self.service.repairs;
        let Some(index) = repairs.iter().position(|repair| Arc::ptr_eq(&repair.plugin, plugin)) else { return };
        match result {
            Ok(instances) => {
                plugin.seat(instances);
                for (attempt, node) in repairs.swap_remove(index).owed {
                    self.call_unreserve(plugin, attempt, node);
                }
                self.apply_held_requests(plugin);
            }
            Err(fault) => {
                let now = self.handle.clock.monotonic();
                let (rest, profile) = (plugin.rebuild_failed(now), &plugin.identity().profile);
                tracing::error!(plugin = %plugin.name(), %profile, "could not restart, and quarantined for {rest:?}: {fault}");
                // Its attempts would keep a swapped-out version alive for as long as it fails to start.
                repairs[index] =
                    Repair { plugin: Arc::clone(plugin), due: Some(now + rest), hold_until: None, owed: Vec::new() };
            }
        }
    }

    /// A plugin that is out of service, as after a trap in pre-bind, gets its unreserve when it is back.
    pub(super) fn unreserve(&mut self, plugin: &Arc<Plugin>, attempt: Attempt, node: NodeId) -> Attempt {
        const MOST_OWED: usize = 4096;
        self.note_outages();
        match self.service.repairs.iter_mut().find(|repair| Arc::ptr_eq(&repair.plugin, plugin)) {
            Some(repair) if repair.owed.len() < MOST_OWED => repair.owed.push((attempt.clone(), node)),
            Some(_) => {}
            None => return self.call_unreserve(plugin, attempt, node),
        }
        attempt
    }

    fn call_unreserve(&mut self, plugin: &Arc<Plugin>, attempt: Attempt, node: NodeId) -> Attempt {
        let id = attempt.id;
        let ask = |instance: &mut dyn Instance, handle: &mut Handle| instance.unreserve(handle, id, node);
        // The attempt is over either way, so a fault here is only reported.
        let (attempt, _) = self.handle.within(attempt, |handle| handle.call(plugin, Call::Unreserve, ask, Ok));
        self.apply_requests();
        attempt
    }
}

/// Whether what a plugin said of a pod under one version of a profile still stands under the next.
fn still_rejects(old: &Profile, new: &Profile, plugin: &str) -> bool {
    let version = |profile: &Profile, point: Point| {
        let stages = profile.stages[point].iter().map(|stage| &stage.plugin);
        stages
            .filter(|other| point == Point::PostFilter || **other.name() == *plugin)
            .map(Arc::as_ptr)
            .collect::<Vec<_>>()
    };
    !plugin.is_empty() && Point::ALL.into_iter().all(|point| version(old, point) == version(new, point))
}
