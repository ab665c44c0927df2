//! Which stuck pods a change to the cluster is worth retrying.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Scheduler;
use crate::change::{Change, PENDING_PODS};
use crate::plugin::{Call, FaultKind, Instance, Plugin};
use crate::queue::Owner;
use crate::{Handle, PodId};

/// How many changes are remembered for attempts in flight. One that has missed more is simply retried.
const LOGGED: usize = 1024;

/// The latest changes, kept while attempts are in flight: one may be just what a pod needs if it is then rejected.
#[derive(Default)]
pub(super) struct ChangeLog {
    changes: VecDeque<Arc<Change>>,
    /// How many have been dropped from the front.
    start: u64,
}

impl ChangeLog {
    pub(super) fn end(&self) -> u64 {
        self.start + self.changes.len() as u64
    }

    fn keep_last(&mut self, count: usize) {
        let excess = self.changes.len().saturating_sub(count);
        self.changes.drain(..excess);
        self.start += excess as u64;
    }
}

impl Scheduler {
    /// Queues a change for the hints, without even building it if no pod could care.
    pub(super) fn note(&mut self, change: impl FnOnce() -> Option<Change>) {
        let is_logged = self.bindings.len() > 0;
        let Some(change) = (is_logged || self.queue.has_stuck()).then(change).flatten().map(Arc::new) else { return };
        if is_logged {
            self.change_log.keep_last(LOGGED - 1);
            self.change_log.changes.push_back(Arc::clone(&change));
        }
        if self.queue.has_stuck() {
            self.changes.push_back(change);
        }
    }

    /// Empties the log when no attempt is in flight. Not while one is ending: it has yet to read its changes.
    pub(super) fn forget_changes(&mut self) {
        if self.bindings.len() == 0 {
            self.change_log.keep_last(0);
        }
    }

    /// Asks each plugin that has stuck pods whether a change helps them.
    pub(super) fn spread(&mut self, change: &Arc<Change>) {
        for owner in self.queue.stuck().keys().cloned().collect::<Vec<_>>() {
            self.ask_hint(&owner, change, |scheduler| {
                scheduler.queue.stuck().get(&owner).into_iter().flatten().copied().collect()
            });
        }
    }

    /// Gives a pod that has just been rejected the changes that came while it was in flight.
    pub(super) fn replay_changes(&mut self, id: PodId, since: u64) {
        let Some(profile) = self.queue.get(id).map(|queued| Arc::clone(&queued.profile)) else { return };
        let Some(skip) = since.checked_sub(self.change_log.start) else {
            return self.queue.retry(id, &"ScheduleAttemptFailure".into(), false);
        };
        for change in self.change_log.changes.iter().skip(skip as usize).cloned().collect::<Vec<_>>() {
            for rejector in self.queue.rejectors(id).to_vec() {
                self.ask_hint(&(Arc::clone(&profile), rejector.plugin), &change, |_| vec![id]);
            }
        }
    }

    fn ask_hint(&mut self, (profile, name): &Owner, change: &Arc<Change>, pods: impl FnOnce(&Self) -> Vec<PodId>) {
        let plugin = self.handle.setup.profile(profile).and_then(|profile| profile.plugin(name));
        let hinter = plugin.and_then(|plugin| Some((Arc::clone(plugin), plugin.interests.get()?)));
        let matters = match &hinter {
            Some((_, interests)) => interests.iter().any(|interest| change.meets(interest)),
            // Every failed attempt updates a pending pod, so those must not count as "any change".
            None => &*change.kind != PENDING_PODS,
        };
        if !matters {
            return;
        }
        let hinter = hinter.map(|(plugin, _)| plugin);
        let mut pods = pods(self);
        pods.retain(|&id| Some(id) != change.except);
        if let Some(helps) =
            hinter.filter(|_| !pods.is_empty()).and_then(|plugin| self.handle.hint(&plugin, change, &pods))
        {
            pods = pods.into_iter().zip(helps).filter_map(|(id, helps)| helps.then_some(id)).collect();
        }
        let cause = change.cause();
        for id in pods {
            let was_pending =
                self.queue.rejectors(id).iter().any(|rejector| rejector.plugin == *name && rejector.pending);
            self.queue.retry(id, &cause, was_pending);
        }
    }

    /// Asks again about the pods that such a plugin holds with "not yet".
    pub(super) fn retry_polling(&mut self, is_concerned: impl Fn(&Plugin) -> bool) {
        let gate = |id| {
            let profile = self.handle.setup.profile(&self.queue.get(id)?.profile)?;
            profile.plugin(&self.queue.rejectors(id).first()?.plugin)
        };
        for id in
            self.queue.polling().filter(|&id| gate(id).is_none_or(|plugin| is_concerned(plugin))).collect::<Vec<_>>()
        {
            self.queue.retry(id, &"GateUpdate".into(), false);
        }
    }
}

impl Handle {
    /// `None` if the plugin faulted, which leaves every pod worth retrying. So does a hint that itself changes the
    /// cluster: if its pods stayed stuck, it would be asked about its own change, and so on for ever.
    fn hint(&mut self, plugin: &Arc<Plugin>, change: &Arc<Change>, pods: &[PodId]) -> Option<Vec<bool>> {
        let ask = |instance: &mut dyn Instance, handle: &mut Self| {
            instance.hint(handle, &change.kind, &change.key, change.action(), pods)
        };
        let check = |helps: Vec<bool>| match helps.len() {
            given if given == pods.len() => Ok(helps),
            given => Err(FaultKind::Malformed.because(format_args!("it gave {given} hints for {} pods", pods.len()))),
        };
        self.change = Some(Arc::clone(change));
        let changes_before = self.requested_changes();
        let helps = self.call(plugin, Call::Hint, ask, check).ok();
        self.change = None;
        helps.filter(|_| self.requested_changes() == changes_before)
    }
}
