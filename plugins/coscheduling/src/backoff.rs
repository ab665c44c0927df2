//! Keeping a group that has just failed from taking room again at once.

use std::time::Duration;

use wasched_sdk::prelude::*;
use wasched_sdk::store::Sweeper;

use crate::group::GroupKey;

/// With a group's key, the store's key for the time at which its backoff ends.
const UNTIL: &str = "backoff/";

/// Every group's backoff.
pub(crate) struct Backoffs {
    length: Duration,
    sweeper: Sweeper,
}

impl Backoffs {
    pub(crate) fn new(length: Duration) -> Self {
        Self { length, sweeper: Sweeper::default() }
    }

    /// How much longer a group is backed off, if it is.
    pub(crate) fn remaining(&self, group: &GroupKey) -> Result<Option<Duration>> {
        let until: Option<Duration> = store::get(Key::new(&format!("{UNTIL}{group}")))?;
        Ok(until.map(|until| until.saturating_sub(host::now())).filter(|remaining| !remaining.is_zero()))
    }

    /// Starts a backoff, but never prolongs one: members fail during it because of it.
    pub(crate) fn start(&mut self, group: &GroupKey) -> Result<()> {
        if self.length.is_zero() || self.remaining(group)?.is_some() {
            return Ok(());
        }
        let now = host::now();
        self.sweeper.sweep(UNTIL, |until: Duration| until > now);
        store::set(Key::new(&format!("{UNTIL}{group}")), &(now + self.length))
    }
}
