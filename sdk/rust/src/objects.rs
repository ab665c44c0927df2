//! Objects other than nodes and pods, custom resources included.
//!
//! A kind is named as in RBAC, by plural and group: `storageclasses.storage.k8s.io`. Any but `namespaces` needs the
//! grant `read`. A key is `namespace/name`, or `name` for an object outside namespaces.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::bindings::imports::objects;
use crate::status::decode;
use crate::{Result, host};

/// Decodes an object, with what plugins have assumed laid over it.
pub fn get<T: DeserializeOwned>(kind: &str, key: &str) -> Result<Option<T>> {
    decode(objects::field(kind, key, ""), key)
}

/// Decodes the part of an object at a JSON pointer, with what plugins have assumed laid over it.
pub fn field<T: DeserializeOwned>(kind: &str, key: &str, pointer: &str) -> Result<Option<T>> {
    decode(objects::field(kind, key, pointer), pointer)
}

/// Decodes an object as the API server last showed it, without assumptions.
pub fn stored<T: DeserializeOwned>(kind: &str, key: &str) -> Result<Option<T>> {
    decode(objects::stored_field(kind, key, ""), key)
}

/// A place in the change feed of one kind, for a plugin that reads only some of its objects. A new one lists the kind.
#[derive(Debug)]
pub struct Feed {
    kind: &'static str,
    cursor: u64,
}

impl Feed {
    /// The start of the feed.
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, cursor: 0 }
    }

    /// Reports the key of each object that has changed since the last time. `None` says to forget everything, since
    /// the feed starts again from nothing.
    pub fn sync(&mut self, mut changed: impl FnMut(Option<String>)) {
        loop {
            let page = objects::changes(self.kind, self.cursor);
            self.cursor = page.cursor;
            if page.reset {
                changed(None);
            }
            page.keys.into_iter().map(Some).for_each(&mut changed);
            if !page.more {
                return;
            }
        }
    }
}

/// A decoded copy of every object of one kind, kept fresh by the change feed.
///
/// Syncing costs one call to the host when nothing has changed. An object that does not decode is logged and left out.
pub struct Mirror<T> {
    feed: Feed,
    objects: BTreeMap<String, Rc<T>>,
}

impl<T: DeserializeOwned> Mirror<T> {
    /// An empty mirror, which fills at its first sync.
    pub const fn new(kind: &'static str) -> Self {
        Self { feed: Feed::new(kind), objects: BTreeMap::new() }
    }

    /// Catches up with the cluster.
    pub fn sync(&mut self) -> &Self {
        self.sync_with(|_, _, _| {});
        self
    }

    /// Catches up with the cluster, and reports each key that changed with its old and new object.
    pub fn sync_with(&mut self, mut changed: impl FnMut(&str, Option<&Rc<T>>, Option<&Rc<T>>)) {
        let kind = self.feed.kind;
        self.feed.sync(|key| {
            let Some(key) = key else {
                return std::mem::take(&mut self.objects).iter().for_each(|(key, old)| changed(key, Some(old), None));
            };
            let new = get(kind, &key).unwrap_or_else(|status| {
                host::warning(format_args!("leaving out one of {kind}: {status}"));
                None
            });
            let (old, new) = (self.objects.remove(&key), new.map(Rc::new));
            changed(&key, old.as_ref(), new.as_ref());
            self.objects.extend(new.map(|new| (key, new)));
        });
    }

    /// The object with this key, as of the last sync.
    pub fn get(&self, key: &str) -> Option<&Rc<T>> {
        self.objects.get(key)
    }

    /// Every key and object, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Rc<T>)> {
        self.objects.iter().map(|(key, object)| (key.as_str(), object))
    }

    /// The keys and objects of one namespace, in order.
    pub fn in_namespace<'a>(&'a self, namespace: &str) -> impl Iterator<Item = (&'a str, &'a Rc<T>)> + use<'a, T> {
        // `0` is the character after `/`.
        let range = (Bound::Included(format!("{namespace}/")), Bound::Excluded(format!("{namespace}0")));
        self.objects.range(range).map(|(key, object)| (key.as_str(), object))
    }
}
