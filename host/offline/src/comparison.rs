//! What differs between two runs on the same cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::Placement;

/// How a second run differs from a first. Every list is in order of pod.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison<'a> {
    /// The pods that both runs bind, to different nodes.
    pub moved: Vec<Difference<'a>>,
    /// The pods that only the second binds.
    pub newly_placed: Vec<Difference<'a>>,
    /// The pods that only the first binds.
    pub newly_stuck: Vec<Difference<'a>>,
    /// The keys of the pods that only the second evicts.
    pub newly_evicted: Vec<Arc<str>>,
    /// The keys of the pods that only the first evicts.
    pub spared: Vec<Arc<str>>,
}

/// One pod in both runs. A side is `None` if no profile served the pod there.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Difference<'a> {
    /// Its key.
    pub pod: &'a Arc<str>,
    /// In the first run.
    pub before: Option<&'a Placement>,
    /// In the second.
    pub after: Option<&'a Placement>,
}

impl<'a> Comparison<'a> {
    /// For ties to break alike, both runs need the same input, seed and date.
    pub fn between(before: &'a [Placement], after: &'a [Placement]) -> Self {
        let mut pods = BTreeMap::<_, [Option<&Placement>; 2]>::new();
        for (side, run) in [before, after].into_iter().enumerate() {
            run.iter().for_each(|placement| pods.entry(placement.pod.key()).or_default()[side] = Some(placement));
        }
        let [old, new] = [before, after].map(|run| -> BTreeSet<_> {
            run.iter().flat_map(|placement| &placement.victims).map(|victim| Arc::clone(victim.key())).collect()
        });
        let mut comparison = Self {
            newly_evicted: new.difference(&old).cloned().collect(),
            spared: old.difference(&new).cloned().collect(),
            ..Self::default()
        };
        for (pod, [before, after]) in pods {
            let list = match [before, after].map(|side| side?.node.as_ref()) {
                [from, to] if from == to => continue,
                [None, _] => &mut comparison.newly_placed,
                [_, None] => &mut comparison.newly_stuck,
                _ => &mut comparison.moved,
            };
            list.push(Difference { pod, before, after });
        }
        comparison
    }
}
