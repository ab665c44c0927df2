use std::collections::BTreeSet;
use std::hash::Hash;
use std::rc::Rc;

use super::selector::{Identity, PodSelector, Token};
use crate::Map;

/// An entry's place in a [`Catalog`]. It is given out again after the entry is removed.
pub(super) type Slot = u32;

/// A map whose entries can also be found by the tokens that they are filed under.
pub(super) struct Catalog<K, V> {
    slots: Map<Rc<K>, Slot>,
    entries: Map<Slot, Entry<K, V>>,
    free: Vec<Slot>,
    filed: BTreeSet<(Token, Slot)>,
}

struct Entry<K, V> {
    key: Rc<K>,
    value: V,
    tokens: Box<[Token]>,
}

impl<K, V> Default for Catalog<K, V> {
    fn default() -> Self {
        Self { slots: Map::default(), entries: Map::default(), free: Vec::new(), filed: BTreeSet::new() }
    }
}

impl<K: Eq + Hash, V> Catalog<K, V> {
    pub(super) fn slot(&self, key: &K) -> Option<Slot> {
        self.slots.get(key).copied()
    }

    /// The key must be new.
    pub(super) fn insert(&mut self, key: K, value: V, tokens: Vec<Token>) -> Slot {
        let (key, slot) = (Rc::new(key), self.free.pop().unwrap_or(self.entries.len() as Slot));
        self.filed.extend(tokens.iter().map(|&token| (token, slot)));
        self.slots.insert(Rc::clone(&key), slot);
        self.entries.insert(slot, Entry { key, value, tokens: tokens.into() });
        slot
    }

    pub(super) fn remove(&mut self, slot: Slot) -> Option<V> {
        let entry = self.entries.remove(&slot)?;
        for token in entry.tokens {
            self.filed.remove(&(token, slot));
        }
        self.slots.remove(&entry.key);
        self.free.push(slot);
        Some(entry.value)
    }

    pub(super) fn at(&mut self, slot: Slot) -> (&K, &mut V) {
        let entry = self.entries.get_mut(&slot).expect("a slot is used only while its entry exists");
        (&entry.key, &mut entry.value)
    }

    /// Visits each entry that is filed under any of the tokens, once.
    pub(super) fn visit(&mut self, tokens: impl IntoIterator<Item = Token>, mut visit: impl FnMut(&K, &mut V)) {
        let mut slots: Vec<_> = tokens.into_iter().flat_map(|token| self.under(token)).collect();
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            let (key, value) = self.at(slot);
            visit(key, value);
        }
    }

    /// One of the selector's anchors with about the fewest entries under it, found without counting the crowded ones.
    pub(super) fn narrowest(&self, selector: &PodSelector) -> Vec<Token> {
        let mut anchors = selector.anchors();
        let mut limit = 1;
        loop {
            let is_narrow = |anchor: &Vec<_>| anchor.iter().flat_map(|&token| self.under(token)).nth(limit).is_none();
            match anchors.iter().position(is_narrow) {
                Some(found) => return anchors.swap_remove(found),
                None => limit *= 4,
            }
        }
    }

    fn under(&self, token: Token) -> impl Iterator<Item = Slot> {
        self.filed.range((token, 0)..).take_while(move |filed| filed.0 == token).map(|filed| filed.1)
    }
}

/// A map from selectors to values that finds those which select a pod without trying them all.
pub struct SelectorMap<V>(Catalog<PodSelector, V>);

impl<V> Default for SelectorMap<V> {
    fn default() -> Self {
        Self(Catalog::default())
    }
}

impl<V> SelectorMap<V> {
    /// Whether it has no selector.
    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    /// The value of a selector, which is added if it is new.
    pub fn get_or_insert_with(&mut self, selector: &PodSelector, new: impl FnOnce() -> V) -> &mut V {
        let catalog = &mut self.0;
        let known = catalog.slot(selector);
        let slot = known.unwrap_or_else(|| catalog.insert(selector.clone(), new(), catalog.narrowest(selector)));
        catalog.at(slot).1
    }

    /// Takes a selector out.
    pub fn remove(&mut self, selector: &PodSelector) -> Option<V> {
        self.0.remove(self.0.slot(selector)?)
    }

    /// Visits the value of each selector that selects this pod, in no particular order.
    pub fn for_each_matching(&mut self, pod: &Identity, mut visit: impl FnMut(&mut V)) {
        if self.is_empty() {
            return;
        }
        self.0.visit(pod.tokens(), |selector, value| {
            if selector.matches(pod) {
                visit(value);
            }
        });
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&PodSelector, &V)> {
        self.0.entries.values().map(|entry| (&*entry.key, &entry.value))
    }
}
