//! The imports `host` and `store`, which every plugin has.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Handle;
use crate::chance::{fingerprint, mix};
use crate::plugin::{Answer, FaultKind, Identity};
use crate::text::{shorten, tidy};

const LONGEST_LINE: usize = 4096;

/// How much a line of a plugin's log matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the usual levels")]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

#[expect(missing_docs, reason = "`wit/state.wit` describes each")]
impl Handle {
    pub fn identity(&self) -> Answer<&Identity> {
        self.caller().map(|plugin| plugin.identity())
    }

    pub fn date(&self) -> Duration {
        self.clock.date()
    }

    pub fn monotonic(&self) -> Duration {
        self.clock.monotonic()
    }

    /// Each plugin has its own stream, so that adding one changes no other's luck.
    pub fn random(&self) -> Answer<u64> {
        let plugin = self.caller()?;
        Ok(mix(self.seed ^ fingerprint(plugin.name()), plugin.lineage.draws.fetch_add(1, Relaxed)))
    }

    pub fn log(&mut self, level: Level, message: &str) {
        let now = self.clock.stopwatch();
        let Some(frame) = &mut self.frame else { return };
        if level == Level::Error {
            frame.last_error = Some(shorten(message, LONGEST_LINE).into_owned());
        }
        if level == Level::Debug && !tracing::enabled!(target: "plugin", tracing::Level::DEBUG) {
            return;
        }
        let Some(dropped) = frame.plugin.lineage.logs.lock().admit(now, message.len().min(LONGEST_LINE)) else {
            return;
        };
        let (Identity { name, profile, .. }, line) = (frame.plugin.identity(), tidy(message, LONGEST_LINE));
        let dropped_before = (dropped > 0).then_some(dropped);
        match level {
            Level::Debug => tracing::debug!(target: "plugin", plugin = %name, %profile, dropped_before, "{line}"),
            Level::Info => tracing::info!(target: "plugin", plugin = %name, %profile, dropped_before, "{line}"),
            Level::Warning => tracing::warn!(target: "plugin", plugin = %name, %profile, dropped_before, "{line}"),
            Level::Error => tracing::error!(target: "plugin", plugin = %name, %profile, dropped_before, "{line}"),
        }
    }

    pub fn store_get(&self, key: &str) -> Answer<Option<Vec<u8>>> {
        let plugin = self.caller()?;
        let staged = plugin.staged.lock();
        Ok(plugin.lineage.store.lock().get(staged.as_ref(), key).map(<[u8]>::to_vec))
    }

    /// `None` removes.
    pub fn store_write(&self, key: String, value: Option<Vec<u8>>) -> Answer<()> {
        let plugin = self.caller()?;
        let (mut staged, quota) = (plugin.staged.lock(), plugin.identity().limits.store);
        if plugin.lineage.store.lock().write(staged.as_mut(), key, value, quota) {
            return Ok(());
        }
        Err(FaultKind::Limit.because(format_args!("its store passed limits.store, {quota} bytes")))
    }

    pub fn store_keys(&self, prefix: &str) -> Answer<Vec<String>> {
        let plugin = self.caller()?;
        let staged = plugin.staged.lock();
        let keys = plugin.lineage.store.lock().keys(staged.as_ref(), prefix);
        self.check_answer(keys.iter().map(|key| key.len() + 8).sum()).map(|()| keys)
    }
}
