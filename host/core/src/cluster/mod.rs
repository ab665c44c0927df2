//! What the scheduler knows of the cluster, with its own reservations, nominations and assumptions laid over it.
//!
//! These are facts only. Nothing here knows what a taint, a selector or "fitting" means.

mod column;
mod feed;
mod ids;
mod imagined;
mod interner;
mod journal;
mod load;
mod nodes;
mod objects;
mod shards;

use std::collections::BTreeSet;
use std::sync::Arc;

use feed::Feed;
pub use feed::FeedPage;
use foldhash::HashMap;
pub use ids::{NodeId, PodId};
pub(crate) use imagined::{Difference, Imagined};
pub(crate) use journal::Journal;
pub(crate) use load::{Load, basic_charges, nonzero_account};
pub(crate) use nodes::{NodeTable, Nominee, ReservedNode};
use objects::ObjectTable;
pub(crate) use objects::ShownChange;
use shards::ShardedMap;
use wasched_model::Labels;

use crate::chance::fingerprint;
use crate::object::{NAMESPACES, NODES, Node, Object, PODS, Pod};

/// The scheduler's cache. A copy shares its objects with the original.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub(crate) nodes: NodeTable,
    pub(crate) objects: ObjectTable,
    pods: ShardedMap<PodId, PodEntry>,
    pod_ids: ShardedMap<Arc<str>, PodId>,
    reservations: usize,
    last_pod_id: PodId,
    feed: Feed<FeedKey>,
    /// Pods whose node does not exist, or not yet: watches are not in step with each other.
    strays: PodsByNode,
    nominees: PodsByNode,
}

/// A pod in the change feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FeedKey {
    pub pod: PodId,
    /// A hash, by which a tenant's feed leaves out other teams' pods even when they are gone.
    namespace: u32,
}

impl FeedKey {
    fn new(id: PodId, pod: &Pod) -> Self {
        Self { pod: id, namespace: fingerprint(pod.namespace()) as u32 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PodEntry {
    pub pod: Arc<Pod>,
    /// Where it holds room.
    pub node: Option<NodeId>,
    /// The node that this scheduler chose, until the watch shows the pod bound.
    pub reservation: Option<Arc<str>>,
    /// Only while it is pending.
    pub nomination: Option<Arc<str>>,
}

impl PodEntry {
    pub(crate) fn is_pending(&self) -> bool {
        self.node_name().is_none()
    }

    fn node_name(&self) -> Option<&Arc<str>> {
        self.pod.node_name().or(self.reservation.as_ref())
    }
}

#[derive(Clone, Debug, Default)]
struct PodsByNode(HashMap<Arc<str>, BTreeSet<PodId>>);

impl PodsByNode {
    fn insert(&mut self, node: &Arc<str>, pod: PodId) {
        self.0.entry(Arc::clone(node)).or_default().insert(pod);
    }

    fn remove(&mut self, node: &str, pod: PodId) {
        let Some(pods) = self.0.get_mut(node) else { return };
        pods.remove(&pod);
        if pods.is_empty() {
            self.0.remove(node);
        }
    }
}

/// A node with what its pods take.
#[derive(Clone, Copy, Debug)]
pub struct NodeUsage<'a> {
    /// The node.
    pub node: &'a Arc<Node>,
    load: &'a Load,
}

impl NodeUsage<'_> {
    /// How much of a resource its pods request. For `pods`, their number.
    pub fn requested(&self, resource: &str) -> i64 {
        self.load.get(resource)
    }
}

impl Cluster {
    /// Every node, taking each zone in turn.
    pub fn nodes(&self) -> impl Iterator<Item = NodeUsage<'_>> {
        let usage = |&id| Some(NodeUsage { node: self.nodes.get(id)?, load: self.nodes.load(id)? });
        self.nodes.order().iter().filter_map(usage)
    }

    /// Every pod that has not finished, in order of arrival.
    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        let mut pods: Vec<_> = self.pods.iter().collect();
        pods.sort_unstable_by_key(|&(&id, _)| id);
        pods.into_iter().map(|(_, entry)| &entry.pod)
    }

    /// One object, without assumptions.
    pub fn get(&self, kind: &str, key: &str) -> Option<Object> {
        match kind {
            NODES => self.nodes.get(self.nodes.find(key)?).cloned().map(Object::Node),
            PODS => self.pod(self.find_pod(key)?).cloned().map(Object::Pod),
            _ => self.objects.stored(kind, key).cloned().map(Object::Other),
        }
    }

    /// The keys of one kind, in order.
    pub fn keys(&self, kind: &str) -> Vec<Arc<str>> {
        let mut keys: Vec<_> = match kind {
            NODES => self.nodes().map(|usage| Arc::clone(usage.node.name())).collect(),
            PODS => self.pod_ids.iter().map(|(key, _)| Arc::clone(key)).collect(),
            _ => self.objects.all(kind).map(|object| Arc::clone(&object.key)).collect(),
        };
        keys.sort_unstable();
        keys
    }

    /// How many pods hold room that the API server has not confirmed.
    pub fn reservations(&self) -> usize {
        self.reservations
    }

    /// How many patches plugins have assumed. This visits every object.
    pub fn assumptions(&self) -> usize {
        self.objects.assumptions()
    }

    pub(crate) fn find_pod(&self, key: &str) -> Option<PodId> {
        self.pod_ids.get(key).copied()
    }

    pub(crate) fn entry(&self, id: PodId) -> Option<&PodEntry> {
        self.pods.get(&id)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (PodId, &PodEntry)> {
        self.pods.iter().map(|(&id, entry)| (id, entry))
    }

    pub(crate) fn pod(&self, id: PodId) -> Option<&Arc<Pod>> {
        self.entry(id).map(|entry| &entry.pod)
    }

    /// That of the node on which a pod holds room.
    pub(crate) fn load_with(&self, pod: PodId) -> Option<&Load> {
        self.nodes.load(self.entry(pod)?.node?).map(Arc::as_ref)
    }

    /// The changes to all pods, or to those of one namespace and of any other with the same hash.
    pub(crate) fn pod_changes(&self, cursor: u64, namespace: Option<&str>) -> FeedPage<FeedKey> {
        let mut page = self.feed.read(cursor);
        if let Some(namespace) = namespace {
            let hash = fingerprint(namespace) as u32;
            page.keys.retain(|key| key.namespace == hash);
        }
        page
    }

    /// A namespace that the watch has yet to show has only the label that every namespace has.
    pub(crate) fn namespace_labels(&self, name: &str) -> Labels {
        let namespace = self.objects.stored(NAMESPACES, name);
        let json = namespace.and_then(|namespace| namespace.document.field("/metadata/labels"));
        let mut labels: Labels = json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        labels.insert("kubernetes.io/metadata.name".into(), name.into());
        labels
    }

    /// Empty if there is no such node.
    pub(crate) fn node_name(&self, node: NodeId) -> Arc<str> {
        self.nodes.get(node).map(|node| Arc::clone(node.name())).unwrap_or_default()
    }

    pub(crate) fn nominated_node(&self, pod: PodId) -> Option<NodeId> {
        self.nodes.find(self.entry(pod)?.nomination.as_ref()?)
    }

    pub(crate) fn nominees(&self, node: &str) -> impl Iterator<Item = PodId> {
        self.nominees.0.get(node).into_iter().flatten().copied()
    }

    pub(crate) fn has_nominations(&self) -> bool {
        !self.nominees.0.is_empty()
    }

    /// Returns what it replaced.
    pub(crate) fn upsert_node(&mut self, node: Arc<Node>) -> Option<Arc<Node>> {
        let strays = self.strays.0.remove(node.name());
        let old = self.nodes.upsert(Arc::clone(&node));
        self.index_nominees(node.name());
        for id in strays.into_iter().flatten() {
            self.place(id);
            self.log(id);
        }
        old
    }

    pub(crate) fn remove_node(&mut self, name: &str) -> Option<Arc<Node>> {
        let id = self.nodes.find(name)?;
        let pods = self.nodes.load(id)?.pods().to_vec();
        pods.iter().for_each(|&pod| self.unplace(pod));
        let node = self.nodes.remove(id);
        for pod in pods {
            self.place(pod);
            self.log(pod);
        }
        node
    }

    pub(crate) fn add_pod(&mut self, pod: Arc<Pod>) -> PodId {
        let id = loop {
            self.last_pod_id.0 = self.last_pod_id.0.wrapping_add(1);
            if self.pods.get(&self.last_pod_id).is_none() {
                break self.last_pod_id;
            }
        };
        self.pod_ids.insert(Arc::clone(pod.key()), id);
        self.pods.insert(id, PodEntry { pod, node: None, reservation: None, nomination: None });
        self.place(id);
        self.log(id);
        id
    }

    /// A pod that is now bound needs its reservation no longer.
    pub(crate) fn update_pod(&mut self, id: PodId, pod: Arc<Pod>, edited: bool) {
        let moved = self.replace(id, |entry| {
            entry.reservation.take_if(|_| pod.node_name().is_some());
            entry.pod = pod;
        });
        if moved || edited {
            self.log(id);
        }
        if let Some(node) = self.entry(id).filter(|_| edited).and_then(|entry| entry.nomination.clone()) {
            self.index_nominees(&node);
        }
    }

    pub(crate) fn remove_pod(&mut self, id: PodId) -> Option<PodEntry> {
        self.unplace(id);
        let entry = self.pods.remove(&id)?;
        self.pod_ids.remove(entry.pod.key());
        self.reservations -= usize::from(entry.reservation.is_some());
        if let Some(node) = &entry.nomination {
            self.nominees.remove(node, id);
            self.index_nominees(node);
        }
        self.push_to_feed(FeedKey::new(id, &entry.pod));
        Some(entry)
    }

    /// Takes or gives up room for a pod that is not bound.
    pub(crate) fn reserve(&mut self, id: PodId, node: Option<Arc<str>>) {
        if self.replace(id, |entry| entry.reservation = node) {
            self.log(id);
        }
    }

    /// Returns the nomination that it replaced.
    pub(crate) fn nominate(&mut self, id: PodId, node: Option<Arc<str>>) -> Option<Arc<str>> {
        let entry = self.pods.get_mut(&id)?;
        let old = std::mem::replace(&mut entry.nomination, node.clone());
        if let Some(node) = &old {
            self.nominees.remove(node, id);
            self.index_nominees(node);
        }
        if let Some(node) = &node {
            self.nominees.insert(node, id);
            self.index_nominees(node);
        }
        old
    }

    fn index_nominees(&mut self, node: &str) {
        let describe = |id| {
            let pod = self.pod(id)?;
            Some(Nominee { id, priority: pod.priority(), basic_charges: basic_charges(pod) })
        };
        let nominees = self.nominees(node).filter_map(describe).collect();
        self.nodes.set_nominees(node, nominees);
    }

    /// Changes a pod's entry while it is off its node. Returns whether it ends up elsewhere.
    fn replace(&mut self, id: PodId, change: impl FnOnce(&mut PodEntry)) -> bool {
        let node = |cluster: &Self| cluster.entry(id).and_then(|entry| entry.node);
        let before = node(self);
        self.unplace(id);
        if let Some(entry) = self.pods.get_mut(&id) {
            self.reservations -= usize::from(entry.reservation.is_some());
            change(entry);
            self.reservations += usize::from(entry.reservation.is_some());
        }
        self.place(id);
        node(self) != before
    }

    fn place(&mut self, id: PodId) {
        let Some(entry) = self.pods.get_mut(&id) else { return };
        let Some(name) = entry.node_name().cloned() else { return };
        entry.node = self.nodes.find(&name);
        match entry.node {
            Some(node) => self.nodes.add_pod(node, id, &entry.pod),
            None => self.strays.insert(&name, id),
        }
    }

    fn unplace(&mut self, id: PodId) {
        let Some(entry) = self.pods.get_mut(&id) else { return };
        match (entry.node.take(), entry.node_name()) {
            (Some(node), _) => self.nodes.remove_pod(node, id, &entry.pod),
            (None, Some(name)) => self.strays.remove(name, id),
            (None, None) => {}
        }
    }

    fn log(&mut self, id: PodId) {
        if let Some(pod) = self.pod(id) {
            self.push_to_feed(FeedKey::new(id, pod));
        }
    }

    fn push_to_feed(&mut self, key: FeedKey) {
        let live = self.pods.iter().map(|(&id, entry)| FeedKey::new(id, &entry.pod));
        self.feed.push(key, self.pods.len(), live);
    }
}
