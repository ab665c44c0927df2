//! The one way into a plugin: every call is timed, checked and, if it faults, dealt with here.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Frame, Handle};
use crate::plugin::{Answer, Call, FaultKind, Instance, Outage, Plugin};

impl Handle {
    /// Calls a plugin. `ask` returns a fault of the instance, which destroys it; `check` one of its answer.
    pub(crate) fn call<T, U>(
        &mut self,
        plugin: &Arc<Plugin>,
        call: Call,
        ask: impl FnOnce(&mut dyn Instance, &mut Self) -> Answer<T>,
        check: impl FnOnce(T) -> Answer<U>,
    ) -> Answer<U> {
        let is_reentry = self.frame.as_ref().is_some_and(|frame| Arc::ptr_eq(&frame.plugin, plugin));
        let Some(mut seat) = plugin.seats[usize::from(is_reentry)].try_lock() else {
            return Err(FaultKind::Denied.because("it is already being called"));
        };
        let seat = &mut *seat;
        let Some(instance) = seat.instance.as_deref_mut().filter(|_| !plugin.is_out_of_service()) else {
            return Err(FaultKind::Unavailable.because("it is out of service after a fault"));
        };

        let requests_before = self.requests.len();
        let (answer, took) = self.call_as(plugin, call, |handle| ask(instance, handle));
        plugin.memory[usize::from(is_reentry)].store(instance.memory(), Relaxed);
        let is_broken = answer.is_err();
        let (mean, limit) = (seat.health.time(took), plugin.identity().limits.mean_call);
        let answer = answer.and_then(|answer| match mean > limit {
            true => {
                Err(FaultKind::Slow.because(format_args!("its calls average {mean:.1?}; limits.meanCall is {limit:?}")))
            }
            false => check(answer),
        });

        let on_fault = plugin.on_fault();
        match &answer {
            Ok(_) => seat.health.succeeded(call, on_fault),
            Err(fault) => {
                self.requests.truncate(requests_before);
                plugin.report(call, fault);
                let quarantine =
                    seat.health.faulted(call, fault.kind == FaultKind::Slow, on_fault, self.clock.monotonic());
                if is_broken || quarantine.is_some() {
                    let remains = seat.instance.take();
                    if !plugin.out_of_service.swap(true, Relaxed) {
                        self.outages.push(Outage { plugin: Arc::clone(plugin), quarantine, remains });
                    }
                }
            }
        }
        answer
    }

    /// Runs `work` with `plugin` as the caller of imports. Also returns how long that took, extenders aside.
    pub(crate) fn call_as<T>(
        &mut self,
        plugin: &Arc<Plugin>,
        call: Call,
        work: impl FnOnce(&mut Self) -> Answer<T>,
    ) -> (Answer<T>, Duration) {
        let started = self.clock.stopwatch();
        let frame = Frame {
            plugin: Arc::clone(plugin),
            call,
            started,
            nested: Duration::ZERO,
            excused: Duration::ZERO,
            requested_bytes: 0,
            last_error: None,
        };
        let outer = self.frame.replace(frame);
        let mut answer = work(self);
        let mut took = self.clock.stopwatch().saturating_sub(started);
        if let Some(frame) = std::mem::replace(&mut self.frame, outer) {
            took = took.saturating_sub(frame.excused);
            plugin.lineage.count_call(call, took.saturating_sub(frame.nested));
            if let (Err(fault), Some(last_words)) = (&mut answer, frame.last_error) {
                fault.add_last_words(&last_words);
            }
        }
        if let Some(outer) = &mut self.frame {
            outer.nested += took;
        }
        (answer, took)
    }

    /// Fails if the call in progress could not go on for so much longer. Waiting for extenders does not count.
    pub fn check_deadline(&self, further: Duration) -> Answer<()> {
        let Frame { plugin, call, started, excused, .. } = self.frame()?;
        let limits = &plugin.identity().limits;
        let limit = if *call == Call::Init { limits.init } else { limits.call };
        if self.clock.stopwatch().saturating_sub(*started + *excused).saturating_add(further) > limit {
            return Err(FaultKind::Timeout.because(format_args!("it did not return within its time limit, {limit:?}")));
        }
        Ok(())
    }

    /// Runs `wait` without its time counting against the caller.
    pub(crate) fn excuse<T>(&mut self, wait: impl FnOnce(&Self) -> T) -> T {
        let started = self.clock.stopwatch();
        let result = wait(self);
        let took = self.clock.stopwatch().saturating_sub(started);
        self.frame.iter_mut().for_each(|frame| frame.excused += took);
        result
    }
}
