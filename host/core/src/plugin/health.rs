//! When a faulty plugin is given another chance.

use std::time::Duration;

use super::Call;
use crate::spec::OnFault;

/// The fault that starts a quarantine.
const STRIKES: u32 = 3;
/// How long a plugin must be in service without a fault for its strikes to lapse.
const PROBATION: Duration = Duration::from_secs(600);
const WINDOW: usize = 32;

/// One version's record of faults and slowness.
#[derive(Debug, Default)]
pub(crate) struct Health {
    strikes: u32,
    last_fault: Option<(Call, Duration)>,
    recent: [Duration; WINDOW],
    recent_total: Duration,
    next: usize,
}

impl Health {
    /// Notes a call that returned, and gives the mean time of the last few, counting those not yet made as nothing.
    pub(crate) fn time(&mut self, took: Duration) -> Duration {
        self.recent_total = self.recent_total + took - std::mem::replace(&mut self.recent[self.next], took);
        self.next = (self.next + 1) % WINDOW;
        self.recent_total / WINDOW as u32
    }

    /// Without a plugin under `fail` nothing is scheduled, so one odd pod must not be able to quarantine it: only
    /// faults with no success between them count.
    pub(crate) fn succeeded(&mut self, call: Call, on_fault: OnFault) {
        if on_fault == OnFault::Fail && self.last_fault.is_some_and(|(faulty, _)| faulty == call) {
            (self.strikes, self.last_fault) = (0, None);
        }
    }

    /// Notes a fault, and returns how long a quarantine it earns, if any. A `grave` one earns it at once.
    pub(crate) fn faulted(&mut self, call: Call, grave: bool, on_fault: OnFault, now: Duration) -> Option<Duration> {
        if self.last_fault.is_some_and(|(_, back_at)| now > back_at + PROBATION) {
            self.strikes = 0;
        }
        self.strikes = self.strikes.saturating_add(1).max(if grave { STRIKES } else { 0 });
        let (first, longest) = match on_fault {
            OnFault::Ignore => (Duration::from_secs(10), Duration::from_secs(600)),
            OnFault::Fail => (Duration::from_secs(1), Duration::from_secs(30)),
        };
        let quarantine = self.strikes.checked_sub(STRIKES).map(|more| (first * (1 << more.min(16))).min(longest));
        if quarantine.is_some() {
            (self.recent, self.recent_total) = Default::default();
        }
        self.last_fault = Some((call, now + quarantine.unwrap_or_default()));
        quarantine
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Point;

    const FILTER: Call = Call::At(Point::Filter);

    fn fault(health: &mut Health, on_fault: OnFault, at_second: u64) -> Option<u64> {
        health.faulted(FILTER, false, on_fault, Duration::from_secs(at_second)).map(|rest| rest.as_secs())
    }

    #[test]
    fn quarantines_grow_and_then_lapse() {
        let mut health = Health::default();
        let rests = [0, 1, 2, 12, 32, 5000].map(|second| fault(&mut health, OnFault::Ignore, second));
        assert_eq!(rests, [None, None, Some(10), Some(20), Some(40), None]);
    }

    #[test]
    fn one_odd_pod_does_not_quarantine_a_needed_plugin() {
        let mut health = Health::default();
        for second in 0..10 {
            assert_eq!(fault(&mut health, OnFault::Fail, second), None);
            health.succeeded(FILTER, OnFault::Fail);
        }
        health.succeeded(Call::At(Point::PreFilter), OnFault::Fail);
        assert_eq!([0; 3].map(|second| fault(&mut health, OnFault::Fail, second)), [None, None, Some(1)]);
    }
}
