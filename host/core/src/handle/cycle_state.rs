//! The import `cycle-state`.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Handle, misplaced};
use crate::plugin::{Answer, FaultKind, Lineage, Plugin};

const MOST_KEYS: usize = 256;
/// All of a plugin's attempts in flight may together hold this many times what one may.
const ATTEMPTS_AT_QUOTA: usize = 64;

/// What plugins have noted during one attempt. A copy shares the values.
#[derive(Clone, Debug, Default)]
pub(crate) struct CycleState(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    value: Arc<Value>,
    published: bool,
}

/// Counts against its plugin for as long as any copy of the state holds it.
#[derive(Debug)]
struct Value {
    owner: Arc<Lineage>,
    key: String,
    bytes: Vec<u8>,
    stamp: u64,
}

impl Value {
    fn size(&self) -> usize {
        self.key.len() + self.bytes.len()
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        self.owner.cycle_state.fetch_sub(self.size(), Relaxed);
    }
}

impl Entry {
    fn belongs_to(&self, plugin: &Plugin) -> bool {
        Arc::ptr_eq(&self.value.owner, &plugin.lineage)
    }
}

impl CycleState {
    fn position(&self, plugin: &Plugin, key: &str) -> Option<usize> {
        self.0.iter().position(|entry| entry.belongs_to(plugin) && entry.value.key == key)
    }

    fn entry(&self, plugin: &Plugin, key: &str) -> Option<&Entry> {
        self.position(plugin, key).map(|index| &self.0[index])
    }

    /// Takes one plugin's entries from another copy.
    pub(super) fn adopt(&mut self, other: &Self, plugin: &Plugin) {
        self.0.retain(|entry| !entry.belongs_to(plugin));
        self.0.extend(other.0.iter().filter(|entry| entry.belongs_to(plugin)).cloned());
    }

    /// Frees what none of these plugins could read.
    pub(crate) fn keep_for<'a>(&mut self, plugins: impl Iterator<Item = &'a Arc<Plugin>> + Clone) {
        self.0.retain(|entry| entry.published || plugins.clone().any(|plugin| entry.belongs_to(plugin)));
    }
}

#[expect(missing_docs, reason = "`wit/state.wit` describes each")]
impl Handle {
    pub fn state_get(&self, key: &str) -> Answer<Option<&[u8]>> {
        Ok(self.state()?.entry(self.caller()?, key).map(|entry| &*entry.value.bytes))
    }

    pub fn state_stamp(&self, key: &str) -> Answer<u64> {
        Ok(self.state()?.entry(self.caller()?, key).map_or(0, |entry| entry.value.stamp))
    }

    pub fn state_set(&mut self, key: String, bytes: Vec<u8>) -> Answer<u64> {
        static STAMPS: AtomicU64 = AtomicU64::new(1);

        let (state, plugin) = self.state_mut()?;
        let value = Value { owner: Arc::clone(&plugin.lineage), key, bytes, stamp: STAMPS.fetch_add(1, Relaxed) };
        let in_flight = plugin.lineage.cycle_state.fetch_add(value.size(), Relaxed);
        let others = state.0.iter().filter(|entry| entry.belongs_to(plugin) && entry.value.key != value.key);
        let (keys, size) = others.fold((1, value.size()), |(keys, size), it| (keys + 1, size + it.value.size()));
        let quota = plugin.identity().limits.cycle_state;
        if keys > MOST_KEYS || size > quota {
            let message = format_args!("its cycle state passed {MOST_KEYS} keys or limits.cycleState, {quota} bytes");
            return Err(FaultKind::Limit.because(message));
        }
        if in_flight > quota.saturating_mul(ATTEMPTS_AT_QUOTA) {
            let message = format_args!("its attempts in flight hold {ATTEMPTS_AT_QUOTA} times limits.cycleState");
            return Err(FaultKind::Limit.because(message));
        }
        let stamp = value.stamp;
        match state.position(plugin, &value.key) {
            Some(index) => state.0[index].value = Arc::new(value),
            None => state.0.push(Entry { value: Arc::new(value), published: false }),
        }
        Ok(stamp)
    }

    pub fn state_remove(&mut self, key: &str) -> Answer<()> {
        let (state, plugin) = self.state_mut()?;
        state.position(plugin, key).map(|index| state.0.swap_remove(index));
        Ok(())
    }

    pub fn state_publish(&mut self, key: &str) -> Answer<()> {
        let (state, plugin) = self.state_mut()?;
        if let Some(index) = state.position(plugin, key) {
            state.0[index].published = !plugin.is_shadow();
        }
        Ok(())
    }

    pub fn state_published(&self, plugin: &str, key: &str) -> Answer<Option<&[u8]>> {
        let state = self.state()?;
        let owner = self.attempt.as_ref().and_then(|attempt| attempt.profile.plugin(plugin));
        let entry = owner.and_then(|owner| state.entry(owner, key)).filter(|entry| entry.published);
        self.check_answer(entry.map_or(0, |entry| entry.value.bytes.len()))?;
        Ok(entry.map(|entry| &*entry.value.bytes))
    }

    fn state(&self) -> Answer<&CycleState> {
        self.attempt.as_ref().map(|attempt| &attempt.state).ok_or_else(outside)
    }

    fn state_mut(&mut self) -> Answer<(&mut CycleState, &Plugin)> {
        let world = &mut *self.0;
        let both = world.attempt.as_mut().zip(world.frame.as_ref());
        both.map(|(attempt, frame)| (&mut attempt.state, &*frame.plugin)).ok_or_else(outside)
    }
}

fn outside() -> crate::plugin::Fault {
    misplaced("the cycle state", "from pre-filter to post-bind")
}
