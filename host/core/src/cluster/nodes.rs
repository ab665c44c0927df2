use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use smallvec::SmallVec;
use wasched_model::Taint;

use super::column::{Column, Columns};
use super::ids::{NodeId, PodId};
use super::interner::Interner;
use super::journal::Journal;
use super::load::{Load, charges};
use crate::object::{Node, Pod};

/// The nodes, by id and by column. A copy shares the large parts that seldom change.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeTable {
    slots: Vec<Option<Slot>>,
    free: Vec<FreeId>,
    by_name: Arc<HashMap<Arc<str>, NodeId>>,
    order: OnceLock<Arc<[NodeId]>>,
    revision: u64,
    /// Rises whenever a node's images change.
    image_revision: u64,
    /// The nodes that were added, updated or deleted.
    pub updates: Journal,
    /// Those, and the nodes on which a pod came, changed or left.
    pub changes: Journal,
    /// Beside the slots, since breaking ties reads it for hundreds of nodes.
    fingerprints: Column<u64>,
    allocatable: Columns<i64>,
    requested: Columns<i64>,
    labels: Arc<Columns<u32>>,
    symbols: Arc<Interner<str>>,
    taint_set_of: Column<u32>,
    taint_sets: Interner<[Taint]>,
    unschedulable: Column<bool>,
    /// Each size plus one, so that an image of no size still counts as held.
    images: Arc<Columns<i64>>,
    nominees: HashMap<NodeId, SmallVec<[Nominee; 1]>>,
}

#[derive(Clone, Debug)]
struct Slot {
    node: Arc<Node>,
    /// The revision at which it was added.
    arrival: u64,
    load: Arc<Load>,
    /// Shared with each [`ReservedNode`].
    holders: Arc<()>,
}

/// A pod that is nominated to a node. Every cycle reads this much of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nominee {
    pub id: PodId,
    pub priority: i32,
    pub basic_charges: [i64; 2],
}

/// The id of a node that was deleted.
#[derive(Clone, Debug)]
struct FreeId {
    id: NodeId,
    holders: Weak<()>,
}

/// The node of an attempt in flight. Until the attempt ends, the node can be read and no other gets its id, even if it
/// is deleted.
#[derive(Clone, Debug)]
pub(crate) struct ReservedNode {
    pub id: NodeId,
    pub node: Arc<Node>,
    _holder: Arc<()>,
}

impl NodeTable {
    pub(crate) fn len(&self) -> usize {
        self.by_name.len()
    }

    /// One more than the highest id.
    pub(crate) fn span(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// As [`revision`](Self::revision), and also rises when any node's images change.
    pub(crate) fn revision_with_images(&self) -> u64 {
        self.revision + self.image_revision
    }

    pub(crate) fn find(&self, name: &str) -> Option<NodeId> {
        self.by_name.get(name).copied()
    }

    fn slot(&self, id: NodeId) -> Option<&Slot> {
        self.slots.get(id.index())?.as_ref()
    }

    pub(crate) fn get(&self, id: NodeId) -> Option<&Arc<Node>> {
        self.slot(id).map(|slot| &slot.node)
    }

    pub(crate) fn load(&self, id: NodeId) -> Option<&Arc<Load>> {
        self.slot(id).map(|slot| &slot.load)
    }

    pub(crate) fn reserve(&self, id: NodeId) -> Option<ReservedNode> {
        let slot = self.slot(id)?;
        Some(ReservedNode { id, node: Arc::clone(&slot.node), _holder: Arc::clone(&slot.holders) })
    }

    /// The first id that names no node, but for the one `excepted`.
    pub(crate) fn unknown(&self, ids: &[NodeId], excepted: Option<NodeId>) -> Option<NodeId> {
        let highest = ids.iter().fold(0, |highest, id| id.0.max(highest));
        if self.free.is_empty() && (highest as usize) < self.slots.len() {
            return None;
        }
        ids.iter().copied().find(|&id| self.slot(id).is_none() && Some(id) != excepted)
    }

    /// Every node, taking each zone in turn, so that any stretch of the order is a fair sample of the zones.
    pub(crate) fn order(&self) -> &Arc<[NodeId]> {
        self.order.get_or_init(|| {
            let mut nodes: Vec<_> = self.by_name.values().filter_map(|&id| Some((id, self.slot(id)?))).collect();
            nodes.sort_unstable_by_key(|(_, slot)| slot.arrival);
            let mut zones: HashMap<_, (usize, usize)> = HashMap::default();
            let mut turns = Vec::with_capacity(nodes.len());
            for (id, slot) in nodes {
                let known = zones.len();
                let (rank, members) = zones.entry(slot.node.zone()).or_insert((known, 0));
                turns.push((*members, *rank, id));
                *members += 1;
            }
            turns.sort_unstable();
            turns.into_iter().map(|(.., id)| id).collect()
        })
    }

    pub(crate) fn fingerprint(&self, id: NodeId) -> u64 {
        self.fingerprints.get(id)
    }

    pub(crate) fn allocatable(&self, resource: &str, ids: &[NodeId]) -> Vec<i64> {
        self.allocatable.gather(resource, ids)
    }

    pub(crate) fn requested(&self, account: &str, ids: &[NodeId]) -> Vec<i64> {
        self.requested.gather(account, ids)
    }

    pub(crate) fn label(&self, key: &str, ids: &[NodeId]) -> Vec<u32> {
        self.labels.gather(key, ids)
    }

    pub(crate) fn find_symbol(&self, text: &str) -> u32 {
        self.symbols.find(text)
    }

    pub(crate) fn symbol_text(&self, symbol: u32) -> Option<&str> {
        self.symbols.value(symbol)
    }

    pub(crate) fn taint_sets(&self, ids: &[NodeId]) -> Vec<u32> {
        self.taint_set_of.gather(ids)
    }

    pub(crate) fn taints(&self, set: u32) -> Option<&[Taint]> {
        if set == 0 { Some(&[]) } else { self.taint_sets.value(set) }
    }

    pub(crate) fn unschedulable(&self, ids: &[NodeId]) -> Vec<bool> {
        self.unschedulable.gather(ids)
    }

    pub(crate) fn image_size(&self, image: &str, ids: &[NodeId]) -> Vec<i64> {
        self.images.gather(image, ids).into_iter().map(|cell| (cell - 1).max(0)).collect()
    }

    pub(crate) fn image_holders(&self, image: &str) -> usize {
        self.images.filled(image)
    }

    pub(crate) fn nominees(&self, id: NodeId) -> &[Nominee] {
        self.nominees.get(&id).map_or(&[], |nominees| nominees)
    }

    pub(crate) fn nodes_with_nominees(&self) -> usize {
        self.nominees.len()
    }

    pub(super) fn set_nominees(&mut self, name: &str, nominees: SmallVec<[Nominee; 1]>) {
        let Some(id) = self.find(name) else { return };
        if nominees.is_empty() {
            self.nominees.remove(&id);
        } else {
            self.nominees.insert(id, nominees);
        }
    }

    /// Returns what it replaced.
    pub(super) fn upsert(&mut self, node: Arc<Node>) -> Option<Arc<Node>> {
        let id = match self.find(node.name()) {
            Some(id) => id,
            None => self.take_id(),
        };
        let old = self.get(id).cloned();
        self.index(id, old.as_deref(), Some(&node));
        match &mut self.slots[id.index()] {
            Some(slot) => slot.node = node,
            vacant => {
                Arc::make_mut(&mut self.by_name).insert(Arc::clone(node.name()), id);
                *vacant = Some(Slot { node, arrival: self.revision, load: Arc::default(), holders: Arc::default() });
            }
        }
        old
    }

    fn take_id(&mut self) -> NodeId {
        if let Some(place) = self.free.iter().rposition(|free| free.holders.strong_count() == 0) {
            return self.free.remove(place).id;
        }
        self.slots.push(None);
        NodeId(self.slots.len() as u32 - 1)
    }

    /// The node's pods must have been taken off it.
    pub(super) fn remove(&mut self, id: NodeId) -> Option<Arc<Node>> {
        let Slot { node, holders, .. } = self.slots.get_mut(id.index())?.take()?;
        Arc::make_mut(&mut self.by_name).remove(node.name());
        self.nominees.remove(&id);
        self.free.push(FreeId { id, holders: Arc::downgrade(&holders) });
        self.index(id, Some(&node), None);
        Some(node)
    }

    pub(super) fn add_pod(&mut self, node: NodeId, id: PodId, pod: &Pod) {
        self.change_load(node, pod, |load| load.add(id, pod));
    }

    pub(super) fn remove_pod(&mut self, node: NodeId, id: PodId, pod: &Pod) {
        self.change_load(node, pod, |load| load.remove(id, pod));
    }

    /// Only this pod's accounts are touched, however many the node's other pods have.
    fn change_load(&mut self, node: NodeId, pod: &Pod, change: impl FnOnce(&mut Load)) {
        let Some(Some(slot)) = self.slots.get_mut(node.index()) else { return };
        change(Arc::make_mut(&mut slot.load));
        self.changes.push(node);
        for (account, _) in charges(pod) {
            self.requested.set(account, node, slot.load.get(account));
        }
    }

    /// Brings the columns from one version of a node to the next. Most updates are heartbeats, and change none.
    fn index(&mut self, id: NodeId, old: Option<&Node>, new: Option<&Node>) {
        self.updates.push(id);
        self.changes.push(id);
        let changed = |same: fn(&Node, &Node) -> bool| !old.zip(new).is_some_and(|(old, new)| same(old, new));
        if changed(|old, new| {
            old.labels() == new.labels() && old.taints == new.taints && old.unschedulable == new.unschedulable
        }) {
            self.revision += 1;
            self.index_labels(id, old, new);
            let taints = new.map(|node| &*node.taints).filter(|taints| !taints.is_empty());
            self.taint_sets.release(self.taint_set_of.get(id));
            self.taint_set_of.set(id, taints.map_or(0, |taints| self.taint_sets.hold(taints)));
            self.unschedulable.set(id, new.is_some_and(|node| node.unschedulable));
        }
        if changed(|old, new| old.zone() == new.zone()) {
            self.order.take();
        }
        if changed(|old, new| old.allocatable() == new.allocatable()) {
            let amounts = |node: Option<_>| node.into_iter().flat_map(|node| Node::allocatable(node).iter());
            amounts(old).for_each(|(name, _)| self.allocatable.set(name, id, 0));
            amounts(new).for_each(|(name, amount)| self.allocatable.set(name, id, amount));
        }
        if changed(|old, new| old.images_json() == new.images_json()) {
            self.image_revision += 1;
            let images = Arc::make_mut(&mut self.images);
            old.into_iter().flat_map(Node::images).for_each(|(name, _)| images.set(&name, id, 0));
            for (name, size) in new.into_iter().flat_map(Node::images) {
                images.set(&name, id, size.saturating_add(1).max(1));
            }
        }
        self.fingerprints.set(id, new.map_or(0, |node| node.fingerprint));
    }

    fn index_labels(&mut self, id: NodeId, old: Option<&Node>, new: Option<&Node>) {
        let labels = Arc::make_mut(&mut self.labels);
        let symbols = Arc::make_mut(&mut self.symbols);
        for (key, _) in old.iter().flat_map(|node| node.labels()) {
            symbols.release(labels.get(key, id));
            labels.set(key, id, 0);
        }
        for (key, value) in new.iter().flat_map(|node| node.labels()) {
            labels.set(key, id, symbols.hold(value));
        }
    }
}
