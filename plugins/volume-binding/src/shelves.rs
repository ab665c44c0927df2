//! Storage grouped by the nodes that can reach it, so that a node is held only against what is near it.

use std::collections::BTreeMap;

use storage::Reach;
use wasched_sdk::model::{NodeSelectorTerm, Operator, Quantity};
use wasched_sdk::prelude::*;

/// Items of one reach, by size and then by name.
pub(crate) struct Shelf<T> {
    pub(crate) items: BTreeMap<(Quantity, String), T>,
    reach: Reach,
    nodes: Vec<Node>,
}

impl<T> Shelf<T> {
    /// Whether more than one node can reach it.
    pub(crate) fn is_shared(&self) -> bool {
        self.nodes.len() > 1
    }
}

/// Identifies a shelf until the next insertion.
pub(crate) type ShelfId = usize;

/// A shelf for each distinct reach, and the shelves of each node.
pub(crate) struct Shelves<T> {
    shelves: Vec<Shelf<T>>,
    ids: Map<Reach, ShelfId>,
    vacant: Vec<ShelfId>,
    by_node: Vec<Vec<ShelfId>>,
    /// The shelves whose nodes are yet to be found.
    unplaced: Set<ShelfId>,
    revision: u64,
}

impl<T> Default for Shelves<T> {
    fn default() -> Self {
        Self {
            shelves: Vec::new(),
            ids: Map::default(),
            vacant: Vec::new(),
            by_node: Vec::new(),
            unplaced: Set::default(),
            revision: 0,
        }
    }
}

impl<T> Shelves<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(crate) fn insert(&mut self, reach: &Reach, size: Quantity, name: &str, item: T) {
        let id = self.ids.get(reach).copied().unwrap_or_else(|| self.add_shelf(reach));
        self.shelves[id].items.insert((size, name.into()), item);
    }

    fn add_shelf(&mut self, reach: &Reach) -> ShelfId {
        let shelf = Shelf { items: BTreeMap::new(), reach: reach.clone(), nodes: Vec::new() };
        let id = self.vacant.pop().unwrap_or(self.shelves.len());
        match self.shelves.get_mut(id) {
            Some(vacant) => *vacant = shelf,
            None => self.shelves.push(shelf),
        }
        self.ids.insert(reach.clone(), id);
        self.unplaced.insert(id);
        id
    }

    pub(crate) fn remove(&mut self, reach: &Reach, size: Quantity, name: &str) {
        let Some(&id) = self.ids.get(reach) else { return };
        let shelf = &mut self.shelves[id];
        shelf.items.remove(&(size, name.into()));
        if shelf.items.is_empty() {
            shelf.nodes.drain(..).for_each(|node| self.by_node[node.index()].retain(|&other| other != id));
            self.ids.remove(reach);
            self.unplaced.remove(&id);
            self.vacant.push(id);
        }
    }

    /// Finds the nodes of the shelves that are new, or of all of them if the nodes have changed.
    pub(crate) fn place(&mut self, atlas: &mut Atlas) {
        if std::mem::replace(&mut self.revision, atlas.revision) != atlas.revision {
            self.by_node.clear();
            self.unplaced.extend(self.ids.values());
        }
        for id in std::mem::take(&mut self.unplaced) {
            let shelf = &mut self.shelves[id];
            shelf.nodes = atlas.within(&shelf.reach);
            for node in &shelf.nodes {
                if self.by_node.len() <= node.index() {
                    self.by_node.resize_with(node.index() + 1, Vec::new);
                }
                self.by_node[node.index()].push(id);
            }
        }
    }

    /// The shelves that a node can reach, as of the last [`place`](Self::place).
    pub(crate) fn near(&self, node: Node) -> impl Iterator<Item = (ShelfId, &Shelf<T>)> {
        self.by_node.get(node.index()).into_iter().flatten().map(|&id| (id, &self.shelves[id]))
    }
}

/// The nodes by the value of each label that some storage selects on.
#[derive(Default)]
pub(crate) struct Atlas {
    revision: u64,
    labels: Map<String, Map<Symbol, Vec<Node>>>,
}

/// Far more labels than storage is ever selected by.
const MAX_LABELS: usize = 64;

impl Atlas {
    pub(crate) fn sync(&mut self) {
        let revision = Nodes::revision();
        if self.revision != revision || self.labels.len() > MAX_LABELS {
            *self = Self { revision, labels: Map::default() };
        }
    }

    fn within(&mut self, reach: &Reach) -> Vec<Node> {
        let Reach::Only(selector) = reach else { return Nodes::all().iter().collect() };
        let mut within = Vec::new();
        for term in &selector.node_selector_terms {
            let candidates = self.candidates(term);
            let matches = candidates.matching_term(term);
            within.extend(candidates.iter().zip(matches).filter_map(|(node, matches)| matches.then_some(node)));
        }
        within.sort_unstable();
        within.dedup();
        within
    }

    /// The nodes that meet the term's narrowest `In`.
    fn candidates(&mut self, term: &NodeSelectorTerm) -> Nodes {
        let listings = || term.match_expressions.iter().filter(|requirement| requirement.operator == Operator::In);
        for listing in listings() {
            if !self.labels.contains_key(&listing.key) {
                self.labels.insert(listing.key.clone(), nodes_by_value(&listing.key));
            }
        }
        let groups = listings().map(|listing| {
            let by_value = &self.labels[&listing.key];
            listing.values.iter().filter_map(|value| by_value.get(&Symbol::of(value))).collect::<Vec<_>>()
        });
        match groups.min_by_key(|groups| groups.iter().map(|nodes| nodes.len()).sum::<usize>()) {
            Some(groups) => groups.into_iter().flatten().copied().collect(),
            None => Nodes::all(),
        }
    }
}

fn nodes_by_value(key: &str) -> Map<Symbol, Vec<Node>> {
    let (nodes, mut by_value) = (Nodes::all(), Map::<_, Vec<_>>::default());
    for (node, value) in nodes.iter().zip(nodes.label(key)) {
        if let Some(value) = value {
            by_value.entry(value).or_default().push(node);
        }
    }
    by_value
}
