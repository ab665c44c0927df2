use std::time::Duration;

/// The scheduler's only source of time. A simulation makes the first two virtual.
pub trait Clock: Send + Sync {
    /// The date, as time since the Unix epoch. Plugins see it.
    fn date(&self) -> Duration;

    /// Time since some start, never going back. Backoff and time-outs run on it.
    fn monotonic(&self) -> Duration;

    /// Real time since some start, for measuring what work costs.
    fn stopwatch(&self) -> Duration;
}
