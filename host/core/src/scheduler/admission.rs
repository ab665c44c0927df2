//! Pre-enqueue and queue-sort: the way into the active queue.

use std::sync::Arc;
use std::time::Duration;

use super::Scheduler;
use crate::cycle::Failure;
use crate::effect::{Decision, Effect, Measurement, Verdict};
use crate::pace::SHORTEST_WAIT;
use crate::plugin::{Answer, Call, FaultKind, Instance};
use crate::queue::{Rejector, SortKey};
use crate::setup::Profile;
use crate::spec::Point;
use crate::{Code, Handle, PodId};

const LONGEST_KEY: usize = 16;

/// Why a pod may not be tried yet.
pub(super) struct Gate {
    by: Rejector,
    pub message: String,
    ask_again_in: Option<Duration>,
}

impl Scheduler {
    pub(super) fn admit_arrivals(&mut self) {
        for id in self.queue.arrivals() {
            let Some(attempt) = self.attempt_for(id) else {
                self.queue.remove(id);
                continue;
            };
            let now = self.handle.clock.monotonic();
            if self.queue.rest(id, now) {
                continue;
            }
            let Some(gate) = self.pre_enqueue(&attempt.profile, id) else {
                let key = self.sort_key(id);
                if let Some((queue, cause)) = self.queue.admit(id, key, now) {
                    self.handle.measure(|| Measurement::Queued(queue, cause));
                }
                continue;
            };
            // A short hold between two attempts is not news: the last attempt's verdict stands.
            if gate.ask_again_in.is_none() || self.queue.get(id).is_some_and(|queued| queued.attempts == 0) {
                self.effects.push(Effect::Decided(Decision::new(attempt.pod, Verdict::Gated, gate.message)));
            }
            self.queue.gate(id, gate.by, gate.ask_again_in, now);
        }
    }

    pub(super) fn pre_enqueue(&mut self, profile: &Profile, id: PodId) -> Option<Gate> {
        const CALL: Call = Call::At(Point::PreEnqueue);
        let (started, mut code) = (self.stopwatch(), Code::Success);
        let gate = profile.stages[Point::PreEnqueue].iter().find_map(|stage| {
            let (plugin, retry) = (&stage.plugin, Some(self.handle.setup.max_backoff));
            let ask = |instance: &mut dyn Instance, handle: &mut Handle| instance.pre_enqueue(handle, id);
            let answer = self.handle.consult(plugin, CALL, ask, Ok).transpose()?;
            code = answer.as_ref().map_or_else(Failure::code, |progress| progress.status.code());
            let (message, ask_again_in) = match answer {
                Err(failure) => (failure.message, retry),
                Ok(progress) => match progress.status.code() {
                    Code::Success | Code::Skip => return None,
                    Code::Wait => (format!("waiting for {}", plugin.name()), Some(progress.timeout)),
                    Code::Error => (Failure::of_status(plugin, CALL, &progress.status).message, retry),
                    _ => (progress.status.message(), None),
                },
            };
            let by = Rejector { plugin: Arc::clone(plugin.name()), pending: false };
            Some(Gate { by, message, ask_again_in: ask_again_in.map(|wait| wait.max(SHORTEST_WAIT)) })
        });
        let (took, code) = (self.stopwatch() - started, if gate.is_some() { code } else { Code::Success });
        self.handle.measure(|| Measurement::Point(Arc::clone(profile.name()), Point::PreEnqueue, code, took));
        gate
    }

    /// Without a key, whatever the plugin's `onFault`, a pod is still scheduled: after those that have one.
    fn sort_key(&mut self, id: PodId) -> SortKey {
        let queued_at = self.queue.get(id).map(|queued| queued.queued_at).unwrap_or_default();
        let ask = |instance: &mut dyn Instance, handle: &mut Handle| instance.sort_key(handle, id, queued_at);
        let check = |key: Vec<i64>| -> Answer<SortKey> {
            match key.len() {
                ..=LONGEST_KEY => Ok(SortKey::from_slice(&key)),
                length => Err(FaultKind::Malformed
                    .because(format_args!("its key has {length} numbers, not {LONGEST_KEY} at most"))),
            }
        };
        let sorter = self.handle.setup.sorter().cloned();
        let key = sorter.and_then(|plugin| self.handle.call(&plugin, Call::At(Point::QueueSort), ask, check).ok());
        key.unwrap_or_else(|| SortKey::from_slice(&[i64::MAX]))
    }
}
