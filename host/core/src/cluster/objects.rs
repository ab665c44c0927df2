use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::PodId;
use super::feed::{Feed, Page};
use crate::object::{Document, Other};

/// Objects other than nodes and pods, with the assumptions that attempts have laid over them.
#[derive(Clone, Debug, Default)]
pub(crate) struct ObjectTable {
    kinds: HashMap<Arc<str>, Kind>,
}

#[derive(Clone, Debug, Default)]
struct Kind {
    entries: HashMap<Arc<str>, Entry>,
    feed: Feed<Arc<str>>,
}

#[derive(Clone, Debug)]
struct Entry {
    stored: Arc<Other>,
    /// It came as the answer to a write, so the watch may still bring versions from before it.
    ahead_of_watch: bool,
    /// Merge patches, oldest first, by the pod whose attempt made each.
    assumptions: Vec<(PodId, Arc<Value>)>,
    /// `stored` with the assumptions applied.
    shown: Arc<Other>,
}

/// An object as plugins saw it before a change and see it after.
pub(crate) type Shown = (Option<Arc<Other>>, Option<Arc<Other>>);

impl ObjectTable {
    fn entry(&self, kind: &str, key: &str) -> Option<&Entry> {
        self.kinds.get(kind)?.entries.get(key)
    }

    pub(crate) fn shown(&self, kind: &str, key: &str) -> Option<&Arc<Other>> {
        self.entry(kind, key).map(|entry| &entry.shown)
    }

    pub(crate) fn stored(&self, kind: &str, key: &str) -> Option<&Arc<Other>> {
        self.entry(kind, key).map(|entry| &entry.stored)
    }

    pub(crate) fn all(&self, kind: &str) -> impl Iterator<Item = &Arc<Other>> {
        self.kinds.get(kind).into_iter().flat_map(|kind| kind.entries.values().map(|entry| &entry.stored))
    }

    pub(crate) fn assumptions(&self) -> usize {
        self.kinds.values().flat_map(|kind| kind.entries.values()).map(|entry| entry.assumptions.len()).sum()
    }

    pub(crate) fn changes(&self, kind: &str, cursor: u64) -> Page<Arc<str>> {
        let nothing = || Page { reset: cursor != 0, keys: Vec::new(), cursor: 0, more: false };
        self.kinds.get(kind).map_or_else(nothing, |kind| kind.feed.read(cursor))
    }

    /// Takes an object from the watch.
    pub(crate) fn upsert(&mut self, object: Arc<Other>) -> Shown {
        let kind = self.kinds.entry(Arc::clone(&object.kind)).or_default();
        match kind.entries.get(&object.key) {
            Some(entry) if entry.stored.uid() == object.uid() => {
                if entry.ahead_of_watch && object.is_older_than(&entry.stored) {
                    return (None, None);
                }
                kind.edit(&Arc::clone(&object.key), |entry| (entry.stored, entry.ahead_of_watch) = (object, false))
            }
            _ => {
                let (stored, shown) = (Arc::clone(&object), Arc::clone(&object));
                let entry = Entry { stored, ahead_of_watch: false, assumptions: Vec::new(), shown };
                let old = kind.entries.insert(Arc::clone(&object.key), entry);
                kind.feed.push(Arc::clone(&object.key), kind.entries.keys());
                (old.map(|entry| entry.shown), Some(object))
            }
        }
    }

    /// Takes an object from the answer to a write, unless the watch has already shown something later.
    pub(crate) fn written(&mut self, object: Arc<Other>) -> Shown {
        let (kind, key) = (Arc::clone(&object.kind), Arc::clone(&object.key));
        if !self.stored(&kind, &key).is_some_and(|old| old.uid() == object.uid() && old.is_older_than(&object)) {
            return (None, None);
        }
        self.edit(&kind, &key, |entry| (entry.stored, entry.ahead_of_watch) = (object, true))
    }

    pub(crate) fn remove(&mut self, kind: &str, key: &str) -> Shown {
        let Some(kind) = self.kinds.get_mut(kind) else { return (None, None) };
        let Some((key, entry)) = kind.entries.remove_entry(key) else { return (None, None) };
        kind.feed.push(key, kind.entries.keys());
        (Some(entry.shown), None)
    }

    pub(crate) fn assume(&mut self, kind: &str, key: &str, owner: PodId, patch: Value) {
        self.edit(kind, key, |entry| entry.assumptions.push((owner, Arc::new(patch))));
    }

    pub(crate) fn forget(&mut self, kind: &str, key: &str, owner: PodId) -> Shown {
        self.edit(kind, key, |entry| entry.assumptions.retain(|&(pod, _)| pod != owner))
    }

    fn edit(&mut self, kind: &str, key: &str, change: impl FnOnce(&mut Entry)) -> Shown {
        self.kinds.get_mut(kind).map(|kind| kind.edit(key, change)).unwrap_or_default()
    }
}

impl Kind {
    fn edit(&mut self, key: &str, change: impl FnOnce(&mut Entry)) -> Shown {
        let Some(entry) = self.entries.get_mut(key) else { return (None, None) };
        let stored_before = Arc::clone(&entry.stored);
        change(entry);
        let shown = entry.with_assumptions();
        let before = std::mem::replace(&mut entry.shown, Arc::clone(&shown));
        if before.document == shown.document && stored_before.document == entry.stored.document {
            return (None, None);
        }
        self.feed.push(Arc::clone(&shown.key), self.entries.keys());
        (Some(before), Some(shown))
    }
}

impl Entry {
    fn with_assumptions(&self) -> Arc<Other> {
        if self.assumptions.is_empty() {
            return Arc::clone(&self.stored);
        }
        let mut value = self.stored.document.value();
        self.assumptions.iter().for_each(|(_, patch)| json_patch::merge(&mut value, patch));
        let Other { kind, key, .. } = &*self.stored;
        Arc::new(Other { kind: Arc::clone(kind), key: Arc::clone(key), document: Document::new(&value) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::{Object, PodDetails};

    fn claim(version: u32, spec: Value) -> Arc<Other> {
        let value =
            json!({"metadata": {"name": "c", "uid": "u", "resourceVersion": version.to_string()}, "spec": spec});
        match Object::decode("claims", value, PodDetails::Drop).unwrap() {
            Object::Other(other) => other,
            _ => unreachable!(),
        }
    }

    fn spec(table: &ObjectTable) -> Option<&str> {
        table.shown("claims", "c")?.document.field("/spec")
    }

    #[test]
    fn an_assumption_outlasts_updates_and_gives_way_to_its_write() {
        let mut table = ObjectTable::default();
        table.upsert(claim(1, json!({})));
        table.assume("claims", "c", PodId(7), json!({"spec": {"node": "n1"}}));
        table.upsert(claim(2, json!({"size": 1})));
        assert_eq!(spec(&table), Some(r#"{"node":"n1","size":1}"#));

        table.written(claim(10, json!({"node": "n1", "size": 2})));
        table.forget("claims", "c", PodId(7));
        table.upsert(claim(9, json!({"size": 2})));
        assert_eq!(spec(&table), Some(r#"{"node":"n1","size":2}"#), "the watch lags behind the write");

        table.remove("claims", "c");
        table.written(claim(11, json!({})));
        assert_eq!(spec(&table), None, "a late answer brings nothing back");
    }
}
