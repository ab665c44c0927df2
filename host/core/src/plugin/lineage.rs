//! What all the versions of one plugin in one profile share: its store, its budgets and its statistics.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;

use super::store::Store;
use super::{Fault, FaultKind};
use crate::spec::Point;

/// What a plugin is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// Instantiation, `init` and `interests`.
    Init,
    /// `close`.
    Close,
    /// A queueing hint.
    Hint,
    /// Add-pod or remove-pod.
    Adjust,
    /// Unreserve.
    Unreserve,
    /// A point; normalising counts as scoring.
    At(Point),
}

impl Call {
    const OTHERS: [Self; 5] = [Self::Init, Self::Close, Self::Hint, Self::Adjust, Self::Unreserve];
    const COUNT: usize = Self::OTHERS.len() + Point::ALL.len();

    fn all() -> impl Iterator<Item = Self> {
        Self::OTHERS.into_iter().chain(Point::ALL.map(Self::At))
    }

    fn index(self) -> usize {
        match self {
            Self::Init => 0,
            Self::Close => 1,
            Self::Hint => 2,
            Self::Adjust => 3,
            Self::Unreserve => 4,
            Self::At(point) => Self::OTHERS.len() + point as usize,
        }
    }
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::At(point) => point.fmt(f),
            Self::Adjust => f.write_str("PreFilterExtensions"),
            Self::Hint => f.write_str("QueueingHint"),
            other => std::fmt::Debug::fmt(other, f),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lineage {
    pub store: Mutex<Store>,
    /// Bytes of cycle state, over all attempts in flight.
    pub cycle_state: AtomicUsize,
    /// How many random numbers it has drawn.
    pub draws: AtomicU64,
    pub logs: Mutex<Rate>,
    pub events: Mutex<Rate>,
    pub last_fault: Mutex<Option<(Call, Fault)>>,
    calls: [[AtomicU64; 2]; Call::COUNT],
    faults: [AtomicU64; FaultKind::COUNTED.len()],
    shadow: [AtomicU64; 3],
}

/// What a plugin has done so far, in all its versions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// For each kind of call that was made: how many, and their time without other plugins' calls inside them.
    pub calls: Vec<(Call, u64, Duration)>,
    /// For each kind of fault: how many.
    pub faults: Vec<(FaultKind, u64)>,
    /// In shadow mode, how many choices it judged.
    pub shadowed: u64,
    /// How many of those it would have changed.
    pub would_change: u64,
    /// The sum of the scores that it gave the chosen nodes.
    pub shadow_score: u64,
}

impl Lineage {
    pub(crate) fn count_call(&self, call: Call, took: Duration) {
        let [calls, nanos] = &self.calls[call.index()];
        calls.fetch_add(1, Relaxed);
        nanos.fetch_add(took.as_nanos() as u64, Relaxed);
    }

    pub(crate) fn count_fault(&self, kind: FaultKind) {
        self.faults.get(kind as usize).map(|count| count.fetch_add(1, Relaxed));
    }

    pub(crate) fn count_shadow(&self, would_change: bool, score: i64) {
        for (count, amount) in self.shadow.iter().zip([1, would_change.into(), score.unsigned_abs()]) {
            count.fetch_add(amount, Relaxed);
        }
    }

    pub(crate) fn mean_time(&self, call: Call) -> Duration {
        let [calls, nanos] = &self.calls[call.index()];
        Duration::from_nanos(nanos.load(Relaxed) / calls.load(Relaxed).max(1))
    }

    pub(crate) fn usage(&self) -> Usage {
        let read = |(call, [calls, nanos]): (Call, &[AtomicU64; 2])| {
            (call, calls.load(Relaxed), Duration::from_nanos(nanos.load(Relaxed)))
        };
        let [shadowed, would_change, shadow_score] = self.shadow.each_ref().map(|count| count.load(Relaxed));
        Usage {
            calls: Call::all().zip(&self.calls).map(read).filter(|&(_, calls, _)| calls > 0).collect(),
            faults: FaultKind::COUNTED.into_iter().zip(self.faults.iter().map(|count| count.load(Relaxed))).collect(),
            shadowed,
            would_change,
            shadow_score,
        }
    }
}

/// Lets through 500 things a second, and a burst of ten seconds' worth. A long one counts as several.
#[derive(Debug, Default)]
pub(crate) struct Rate {
    /// When all that was let through will have been paid for.
    paid_at: Duration,
    dropped: u64,
}

impl Rate {
    const PRICE: Duration = Duration::from_millis(2);
    const CREDIT: Duration = Duration::from_secs(10);
    const BYTES_FOR_PRICE: usize = 256;

    /// If one more of this size may pass, how many were dropped since the last that did.
    pub(crate) fn admit(&mut self, now: Duration, bytes: usize) -> Option<u64> {
        let paid_at = self.paid_at.max(now) + Self::PRICE * bytes.div_ceil(Self::BYTES_FOR_PRICE).max(1) as u32;
        if paid_at > now + Self::CREDIT {
            self.dropped += 1;
            return None;
        }
        self.paid_at = paid_at;
        Some(std::mem::take(&mut self.dropped))
    }
}
