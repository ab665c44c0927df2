use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use wasched_core::Clock;

pub(crate) struct SystemClock(Instant);

impl SystemClock {
    pub(crate) fn new() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    fn date(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn monotonic(&self) -> Duration {
        self.0.elapsed()
    }

    fn stopwatch(&self) -> Duration {
        self.0.elapsed()
    }
}

/// The API's `Time`.
pub(crate) fn time(at: Timestamp) -> String {
    format!("{at:.0}")
}

/// The API's `MicroTime`, which must have exactly six decimals.
pub(crate) fn micro_time(at: Timestamp) -> String {
    format!("{at:.6}")
}
