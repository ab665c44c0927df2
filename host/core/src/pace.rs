//! Keeps a plugin that always says "not yet" from keeping the thread busy.

use std::time::Duration;

/// The least that a plugin can ask to wait.
pub(crate) const SHORTEST_WAIT: Duration = Duration::from_millis(50);

/// How many waits may be cut short in quick succession.
const BURST: u32 = 32;

/// Limits how often one pod's wait is cut short. A plugin can end its own waits, by writing or by activating the pod,
/// so after a burst it is asked only once in each [`SHORTEST_WAIT`].
#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// When the waits so far would have ended, had each taken the least time.
    paid_until: Duration,
}

impl Pace {
    pub(crate) fn count_wait(&mut self, now: Duration) {
        self.paid_until = self.paid_until.max(now) + SHORTEST_WAIT;
    }

    /// When the plugin may next be asked, if not now.
    pub(crate) fn rest_until(&self, now: Duration) -> Option<Duration> {
        self.paid_until.checked_sub(SHORTEST_WAIT * BURST).filter(|&until| until > now)
    }
}
