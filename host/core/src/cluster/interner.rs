use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

/// Numbers distinct values from 1, for as long as something holds them. Numbers are given out again, to stay dense.
#[derive(Debug)]
pub(super) struct Interner<T: ?Sized> {
    ids: HashMap<Arc<T>, u32>,
    slots: Vec<Option<(Arc<T>, usize)>>,
    free: Vec<u32>,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { ids: HashMap::default(), slots: vec![None], free: Vec::new() }
    }
}

impl<T: ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        Self { ids: self.ids.clone(), slots: self.slots.clone(), free: self.free.clone() }
    }
}

impl<T: ?Sized + Hash + Eq> Interner<T> {
    /// The value's number, or 0. This never adds one.
    pub(super) fn find(&self, value: &T) -> u32 {
        self.ids.get(value).copied().unwrap_or(0)
    }

    pub(super) fn value(&self, id: u32) -> Option<&T> {
        self.slots.get(id as usize)?.as_ref().map(|(value, _)| &**value)
    }

    pub(super) fn hold<'a>(&mut self, value: &'a T) -> u32
    where
        Arc<T>: From<&'a T>,
    {
        let known = self.find(value);
        if let Some((_, holders)) = &mut self.slots[known as usize] {
            *holders += 1;
            return known;
        }
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        let value = Arc::from(value);
        self.ids.insert(Arc::clone(&value), id);
        self.slots[id as usize] = Some((value, 1));
        id
    }

    pub(super) fn release(&mut self, id: u32) {
        let Some((value, holders)) = &mut self.slots[id as usize] else { return };
        *holders -= 1;
        if *holders == 0 {
            self.ids.remove(value);
            self.slots[id as usize] = None;
            self.free.push(id);
        }
    }
}
