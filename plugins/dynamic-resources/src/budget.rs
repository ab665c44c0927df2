//! How much work the searches of one call may do.
//!
//! Work is counted in steps, so that a simulation, whose clock stands still, ends too. A step is one device looked at,
//! or one operation of a selector.

use std::time::Duration;

/// The most for one node: enough for one selector at its own limit.
const NODE_STEPS: u64 = 2_000_000;
/// What the nodes of one call share, so that thousands of hard nodes cannot hold up the scheduler.
const SHARED_STEPS: u64 = 20_000_000;
/// What each node has to itself, so that an easy node passes however many hard ones came before it.
const OWN_STEPS: u64 = 50_000;
/// How often the clock is read. Most searches end before the first time.
const STEPS_BETWEEN_READINGS: u64 = 20_000;

/// The search was given up.
#[derive(Debug, PartialEq)]
pub(crate) struct Exhausted;

pub(crate) struct Budget {
    clock: fn() -> Duration,
    /// For one node. Zero means none.
    timeout: Duration,
    deadline: Option<Duration>,
    shared: u64,
    allowed: u64,
    spent: u64,
    next_reading: u64,
}

impl Budget {
    pub(crate) fn new(timeout: Duration, clock: fn() -> Duration) -> Self {
        Self { clock, timeout, deadline: None, shared: SHARED_STEPS, allowed: 0, spent: 0, next_reading: 0 }
    }

    pub(crate) fn begin_node(&mut self) {
        self.shared = self.shared.saturating_sub(self.spent.min(self.allowed).saturating_sub(OWN_STEPS));
        self.allowed = (OWN_STEPS + self.shared).min(NODE_STEPS);
        (self.spent, self.deadline, self.next_reading) = (0, None, STEPS_BETWEEN_READINGS);
    }

    pub(crate) fn left(&self) -> u64 {
        self.allowed.saturating_sub(self.spent)
    }

    pub(crate) fn spend(&mut self, steps: u64) -> Result<(), Exhausted> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent > self.allowed || (self.spent >= self.next_reading && self.is_late()) {
            Err(Exhausted)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn is_late(&mut self) -> bool {
        self.next_reading = self.spent + STEPS_BETWEEN_READINGS;
        let now = (self.clock)();
        !self.timeout.is_zero() && now > *self.deadline.get_or_insert(now.saturating_add(self.timeout))
    }
}
