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
