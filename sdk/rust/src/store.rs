//! This plugin's state in this profile. It outlives a panic and a swap, but not the scheduler's process.
//!
//! A later version of the plugin reads what this one wrote, so give a value a new key when its type changes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::imports::store;
use crate::cycle::{from_bytes, to_bytes};
use crate::{Key, Result};

/// The value under a key.
pub fn get<T: DeserializeOwned>(key: Key<'_, T>) -> Result<Option<T>> {
    store::get(key.0).map(|bytes| from_bytes(key, &bytes)).transpose()
}

/// Sets the value under a key. Passing the store's quota is a fault.
pub fn set<T: Serialize>(key: Key<'_, T>, value: &T) -> Result<()> {
    store::set(key.0, &to_bytes(key, value)?);
    Ok(())
}

/// Removes the value under a key.
pub fn remove<T>(key: Key<'_, T>) {
    store::remove(key.0);
}

/// The names of the keys that start with `prefix`, in order.
pub fn keys(prefix: &str) -> Vec<String> {
    store::keys(prefix)
}

/// Clears out values that no later call may come back for, such as those about a pod that was deleted.
#[derive(Debug, Default)]
pub struct Sweeper {
    calls_until_due: usize,
}

impl Sweeper {
    /// Call this before each [`set`] under `prefix`. Now and then it removes the values that are no longer wanted, so
    /// that a call costs little on average and the stale never far outnumber the wanted.
    pub fn sweep<T: DeserializeOwned>(&mut self, prefix: &str, mut is_wanted: impl FnMut(T) -> bool) {
        if self.calls_until_due > 0 {
            self.calls_until_due -= 1;
            return;
        }
        for name in keys(prefix) {
            if get(Key::new(&name)).ok().flatten().is_some_and(&mut is_wanted) {
                self.calls_until_due += 1;
            } else {
                store::remove(&name);
            }
        }
    }
}
