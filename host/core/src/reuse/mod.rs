//! Answers that plugins have allowed the host to give again. `wit/reuse.wit` has the rules.

mod cells;
mod promise;
mod tables;

use foldhash::HashMap;
pub use promise::Basis;
pub(crate) use promise::{Part, Promise, Signature};
pub(crate) use tables::{ScoreTable, Table, VerdictTable};

use crate::status::Code;

/// What one point of one plugin may keep: for most, this is as many signatures.
const BYTES_FOR_EACH_NODE: usize = 512;
/// A smaller cluster may keep as much as one of this size.
const FEWEST_NODES: usize = 512;
/// About what a map takes for an entry, apart from what that points to.
const ENTRY_BYTES: usize = 128;

/// All that is kept of one version of one plugin.
#[derive(Default)]
pub(crate) struct KeptAnswers {
    pub pre_filter: Kept<Code>,
    pub filter: Kept<VerdictTable>,
    pub pre_score: Kept<Code>,
    pub score: Kept<ScoreTable>,
}

/// The answers at one point, by signature.
pub(crate) struct Kept<T> {
    /// What they were all given under.
    promise: Option<Promise>,
    by_signature: HashMap<Box<[u8]>, T>,
    /// All that has been added since it was last emptied.
    bytes: usize,
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { promise: None, by_signature: HashMap::default(), bytes: 0 }
    }
}

impl<T> Kept<T> {
    /// The plugin's latest.
    pub(crate) fn promise(&self) -> Option<&Promise> {
        self.promise.as_ref()
    }

    /// Forgets all that was given under any other promise.
    pub(crate) fn adopt(&mut self, promise: Promise) {
        if self.promise.as_ref() != Some(&promise) {
            *self = Self { promise: Some(promise), ..Self::default() };
        }
    }

    /// With the promise that it was given under.
    pub(crate) fn get_mut(&mut self, signature: &[u8]) -> Option<(&Promise, &mut T)> {
        self.promise.as_ref().zip(self.by_signature.get_mut(signature))
    }

    pub(crate) fn remove(&mut self, signature: &[u8]) {
        self.by_signature.remove(signature);
    }

    /// `bytes` is what the value points to. If there is no room for it in a cluster of so many nodes, all others go.
    pub(crate) fn insert(&mut self, signature: &[u8], value: T, bytes: usize, nodes: usize) {
        self.charge(ENTRY_BYTES + signature.len() + bytes, nodes);
        self.by_signature.insert(signature.into(), value);
    }

    /// Counts bytes that a value has gained, and starts again if they are too many.
    pub(crate) fn charge(&mut self, bytes: usize, nodes: usize) {
        self.bytes += bytes;
        if self.bytes > BYTES_FOR_EACH_NODE * nodes.max(FEWEST_NODES) {
            self.by_signature.clear();
            self.bytes = bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_that_never_repeat_take_bounded_memory() {
        let mut kept = Kept::default();
        kept.adopt(Promise { basis: Basis::Node, parts: Vec::new() });
        for pod in 0..100_000_u32 {
            kept.insert(&pod.to_le_bytes(), (), 5000, 5000);
            assert!(kept.get_mut(&pod.to_le_bytes()).is_some());
            assert!(kept.by_signature.len() <= BYTES_FOR_EACH_NODE);
        }
    }
}
