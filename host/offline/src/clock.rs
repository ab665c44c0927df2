use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use wasched_core::Clock;

/// A clock that stands still until a simulation has nothing to do but wait.
#[derive(Debug)]
pub struct VirtualClock {
    start: Duration,
    elapsed_micros: AtomicU64,
    created: Instant,
}

impl VirtualClock {
    /// A clock that shows this date, as time since the Unix epoch.
    pub fn starting_at(date: Duration) -> Arc<Self> {
        Arc::new(Self { start: date, elapsed_micros: AtomicU64::new(0), created: Instant::now() })
    }

    /// Moves it forward.
    pub fn advance(&self, by: Duration) {
        self.elapsed_micros.fetch_add(by.as_nanos().div_ceil(1000).try_into().unwrap_or(u64::MAX), Relaxed);
    }
}

impl Clock for VirtualClock {
    fn date(&self) -> Duration {
        self.start + self.monotonic()
    }

    fn monotonic(&self) -> Duration {
        Duration::from_micros(self.elapsed_micros.load(Relaxed))
    }

    fn stopwatch(&self) -> Duration {
        self.created.elapsed()
    }
}
