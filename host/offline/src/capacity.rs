//! How many more copies of a pod fit.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use foldhash::HashSet;
use wasched_core::Verdict;
use wasched_core::object::{PODS, Pod};
use wasched_manifests::{Object, QuotaRoom, Replicator};

use crate::{Error, Simulation};

/// With no limit given, a count stops at so many copies a node, which is more than clusters are run with...
const DEFAULT_LIMIT_A_NODE: u64 = 256;
/// ...or at so many in all, if that is more.
const LEAST_DEFAULT_LIMIT: u64 = 100_000;

/// The answer of [`Simulation::capacity`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capacity {
    /// One of the copies, as it was while pending.
    pub sample: Arc<Pod>,
    /// How many were bound.
    pub copies: u64,
    /// The nodes that took any, with how many.
    pub by_node: BTreeMap<Arc<str>, u64>,
    /// Why the next one was not bound. `None` if the count stopped at its limit.
    pub refusal: Option<Refusal>,
    /// The ResourceQuota that would have refused a copy sooner, if any would.
    pub quota: Option<QuotaRoom>,
    /// Those of the pods that went first which found no node.
    pub stranded: Vec<Arc<str>>,
}

/// Why a copy found no node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// In the scheduler's words.
    pub message: String,
    /// What stood in its way, the commonest first. A node may be in several.
    pub obstacles: Vec<Obstacle>,
}

/// One reason that one plugin gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Obstacle {
    /// The plugin. It is empty for an extender, or a pre-filter's subset of nodes.
    pub plugin: Arc<str>,
    /// Its words.
    pub reason: String,
    /// The nodes that it said this of, in order.
    pub nodes: Vec<Arc<str>>,
}

impl Simulation {
    /// Schedules copies of a pod one by one, until one does not fit or `limit` have. They stay in the cluster.
    ///
    /// The pending pods whose keys are in `first` are scheduled beforehand, and the others are deleted. Copies preempt
    /// unless the simulation's [`Options::post_filter`](wasched_core::Options::post_filter) is off. The default limit
    /// is 256 copies a node or 100,000, whichever is more.
    ///
    /// # Errors
    /// If the copies are not this scheduler's to place, or a plugin or extender fails on one.
    pub fn capacity(
        &mut self,
        replicator: &Replicator,
        limit: Option<NonZeroU64>,
        first: &[Arc<str>],
    ) -> Result<Capacity, Error> {
        let existing = self.api.scheduler.cluster().pods().map(|pod| pod.document().json());
        let quota = self.admission.quota_room(&replicator.sample().json, existing);

        let first: HashSet<_> = first.iter().collect();
        self.delete_pending(|pod| !first.contains(pod.key()));
        self.run();
        let stranded = self.delete_pending(|_| true);

        self.insert_missing(replicator.prerequisites())?;
        let default_limit = (self.cluster().nodes().count() as u64 * DEFAULT_LIMIT_A_NODE).max(LEAST_DEFAULT_LIMIT);
        let limit = limit.map_or(default_limit, NonZeroU64::get);
        let (mut copies, mut by_node, mut number) = (0, BTreeMap::new(), 0);
        let (sample, refusal) = loop {
            let key = self.add_copy(replicator, &mut number)?;
            let Some(placement) = self.run().into_iter().find(|placement| **placement.pod.key() == key) else {
                return Err(Error::NotServed(replicator.sample().key.clone()));
            };
            match (placement.node, placement.verdict) {
                (Some(node), _) => *by_node.entry(node).or_default() += 1,
                (None, Verdict::Error) => return Err(Error::Failed { pod: key, message: placement.message }),
                (None, _) => {
                    let refusal = Refusal { message: placement.message, obstacles: self.obstacles(&key) };
                    self.delete(PODS, &key);
                    break (placement.pod, Some(refusal));
                }
            }
            copies += 1;
            if copies == limit {
                break (placement.pod, None);
            }
        };
        Ok(Capacity { sample, copies, by_node, refusal, quota: quota.filter(|room| room.copies < copies), stranded })
    }

    fn delete_pending(&mut self, is_doomed: impl Fn(&Pod) -> bool) -> Vec<Arc<str>> {
        let keys: Vec<_> = self.pending().filter(|pod| is_doomed(pod)).map(|pod| Arc::clone(pod.key())).collect();
        for key in &keys {
            self.delete(PODS, key);
        }
        keys
    }

    fn has(&self, object: &Object) -> bool {
        self.cluster().get(&object.kind, &object.key).is_some()
    }

    fn insert_missing(&mut self, objects: &[Object]) -> Result<(), Error> {
        objects.iter().try_for_each(|object| if self.has(object) { Ok(()) } else { self.insert(object) })
    }

    /// Adds the next copy whose name is free, and returns its key.
    fn add_copy(&mut self, replicator: &Replicator, number: &mut u64) -> Result<String, Error> {
        loop {
            let objects = replicator.replica(*number)?;
            *number += 1;
            if let Some(pod) = objects.last().filter(|pod| !self.has(pod)) {
                self.insert_missing(&objects)?;
                return Ok(pod.key.clone());
            }
        }
    }

    fn obstacles(&mut self, pod: &str) -> Vec<Obstacle> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for node in self.explain(pod).into_iter().flat_map(|explanation| explanation.nodes) {
            let Some((plugin, status)) = node.rejection else { continue };
            for reason in status.reasons() {
                groups.entry((Arc::clone(&plugin), reason.clone())).or_default().push(Arc::clone(&node.name));
            }
        }
        let mut obstacles: Vec<_> =
            groups.into_iter().map(|((plugin, reason), nodes)| Obstacle { plugin, reason, nodes }).collect();
        obstacles.iter_mut().for_each(|obstacle| obstacle.nodes.sort_unstable());
        obstacles.sort_by_key(|obstacle| std::cmp::Reverse(obstacle.nodes.len()));
        obstacles
    }
}
