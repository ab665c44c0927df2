use std::any::Any;
use std::marker::PhantomData;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::imports::cycle_state;
use crate::{Result, Status};

/// Names a value of one type in a [`Cycle`] or the [`store`](crate::store).
///
/// Values are encoded with postcard, which is compact but not self-describing: it cannot carry `serde_json::Value`,
/// `flatten`, `untagged` or `skip_serializing_if`.
pub struct Key<'a, T>(pub(crate) &'a str, PhantomData<fn(T) -> T>);

impl<'a, T> Key<'a, T> {
    /// The key of this name.
    pub const fn new(name: &'a str) -> Self {
        Self(name, PhantomData)
    }
}

impl<T> Clone for Key<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<'_, T> {}

/// This plugin's state for one attempt to schedule one pod, from pre-filter to post-bind.
///
/// The host keeps it, and copies it for a what-if. A value that this instance wrote or read last is not decoded again,
/// so reading is cheap and writing costs one encoding. Keep what add-pod and remove-pod change under a key of its own.
pub struct Cycle {
    decoded: Vec<Decoded>,
}

struct Decoded {
    key: &'static str,
    stamp: u64,
    value: Rc<dyn Any>,
}

impl Cycle {
    pub(crate) fn new() -> Self {
        Self { decoded: Vec::new() }
    }

    /// The value under a key, if this attempt has set one.
    pub fn get<T: DeserializeOwned + 'static>(&mut self, key: Key<'static, T>) -> Result<Option<Rc<T>>> {
        let stamp = cycle_state::stamp(key.0);
        if stamp == 0 {
            return Ok(None);
        }
        if let Some(value) = self.kept(stamp) {
            return Ok(Some(value));
        }
        let Some(bytes) = cycle_state::get(key.0) else { return Ok(None) };
        Ok(Some(self.keep(key, stamp, from_bytes(key, &bytes)?)))
    }

    /// The value under a key that an earlier point must have set.
    pub fn require<T: DeserializeOwned + 'static>(&mut self, key: Key<'static, T>) -> Result<Rc<T>> {
        self.get(key)?.ok_or_else(|| missing(key))
    }

    /// Sets the value under a key.
    pub fn set<T: Serialize + 'static>(&mut self, key: Key<'static, T>, value: T) -> Result<Rc<T>> {
        let stamp = cycle_state::set(key.0, &to_bytes(key, &value)?);
        Ok(self.keep(key, stamp, value))
    }

    /// Changes the value under a key, starting from the default if there is none.
    pub fn update<T>(&mut self, key: Key<'static, T>, change: impl FnOnce(&mut T)) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Clone + Default + 'static,
    {
        let current = self.get(key)?;
        self.decoded.retain(|decoded| decoded.key != key.0);
        let mut value = current.map(Rc::unwrap_or_clone).unwrap_or_default();
        change(&mut value);
        self.set(key, value).map(drop)
    }

    /// Keeps a value for [`recall`](Self::recall) without encoding it. It suits what is large, and can be worked out
    /// again from the cluster, which stands still from pre-filter to permit.
    pub fn remember<T: 'static>(&mut self, key: Key<'static, T>, value: T) {
        self.keep(key, cycle_state::set(key.0, &[]), value);
    }

    /// The value that an earlier point must have [remembered](Self::remember). If that was on another instance,
    /// `rebuild` works it out again.
    pub fn recall<T: 'static>(&mut self, key: Key<'static, T>, rebuild: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        match cycle_state::stamp(key.0) {
            0 => Err(missing(key)),
            stamp => self.kept(stamp).map_or_else(|| Ok(self.keep(key, stamp, rebuild()?)), Ok),
        }
    }

    /// Removes the value under a key.
    pub fn remove<T>(&mut self, key: Key<'static, T>) {
        cycle_state::remove(key.0);
    }

    /// Sets a value that every plugin of the profile can read. It is kept as JSON, for readers in any language, so
    /// read it with [`Cycle::published`] and not with [`Cycle::get`].
    pub fn publish<T: Serialize>(&mut self, key: Key<'_, T>, value: &T) -> Result<()> {
        cycle_state::set(key.0, &serde_json::to_vec(value)?);
        cycle_state::publish(key.0);
        Ok(())
    }

    /// The JSON value that a plugin has published under a key.
    pub fn published<T: DeserializeOwned>(&self, plugin: &str, key: Key<'_, T>) -> Result<Option<T>> {
        Ok(cycle_state::get_published(plugin, key.0).map(|json| serde_json::from_slice(&json)).transpose()?)
    }

    fn kept<T: 'static>(&self, stamp: u64) -> Option<Rc<T>> {
        let decoded = self.decoded.iter().find(|decoded| decoded.stamp == stamp)?;
        Rc::clone(&decoded.value).downcast().ok()
    }

    fn keep<T: 'static>(&mut self, key: Key<'static, T>, stamp: u64, value: T) -> Rc<T> {
        let value = Rc::new(value);
        self.decoded.retain(|decoded| decoded.key != key.0);
        self.decoded.push(Decoded { key: key.0, stamp, value: value.clone() });
        value
    }
}

fn missing<T>(key: Key<'_, T>) -> Status {
    Status::error(format!("no cycle state {:?}: is the point that sets it enabled?", key.0))
}

pub(crate) fn to_bytes<T: Serialize>(key: Key<'_, T>, value: &T) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(|error| Status::error(format!("encoding {:?}: {error}", key.0)))
}

pub(crate) fn from_bytes<T: DeserializeOwned>(key: Key<'_, T>, bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Status::error(format!("decoding {:?}: {error}", key.0)))
}
