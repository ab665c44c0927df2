use std::borrow::Borrow;
use std::hash::Hash;
use std::rc::Rc;

use crate::{Cache, Map, Node, Nodes};

/// How many bytes of topologies are remembered at most.
const CAPACITY_BYTES: usize = 32 << 20;

/// One part of a [`Topology`], such as a zone. It means nothing in another topology.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Domain(u32);

impl Domain {
    /// A small number, fit to index an array.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A division of the nodes into domains.
///
/// A node can be in a domain and yet be *excluded*: the pods on it do not count towards the domain, and a domain with
/// no other nodes is not one of those that [`len`](Self::len) and [`DomainCounts::least`](super::DomainCounts::least)
/// consider.
#[derive(Debug, PartialEq, Eq)]
pub struct Topology {
    /// By node: its domain, perhaps with [`EXCLUDED`], or [`OUTSIDE`].
    places: Vec<u32>,
    /// Domains with a node that is not excluded are numbered first. This is how many they are.
    len: usize,
    len_with_excluded: usize,
}

const EXCLUDED: u32 = 1 << 31;
const OUTSIDE: u32 = u32::MAX;

impl Topology {
    /// Nodes with equal values share a domain, and a node that is not listed is in none. `included` is false for a node
    /// that is excluded.
    pub fn new<V: Eq + Hash>(nodes: impl IntoIterator<Item = (Node, V)>, included: impl Fn(Node) -> bool) -> Self {
        let (inner, outer): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|(node, _)| included(*node));
        let extent = inner.iter().chain(&outer).map(|(node, _)| node.index() + 1).max().unwrap_or(0);
        let mut places = vec![OUTSIDE; extent];
        let mut domains = Map::default();
        let mut place = |nodes: Vec<(Node, V)>, flag: u32| {
            for (node, value) in nodes {
                let next = domains.len() as u32;
                places[node.index()] = *domains.entry(value).or_insert(next) | flag;
            }
            domains.len()
        };
        let len = place(inner, 0);
        let len_with_excluded = place(outer, EXCLUDED);
        Self { places, len, len_with_excluded }
    }

    /// The domain that a node is in.
    #[inline]
    pub fn domain(&self, node: Node) -> Option<Domain> {
        let place = *self.places.get(node.index())?;
        (place != OUTSIDE).then_some(Domain(place & !EXCLUDED))
    }

    /// The index of a node's domain, or a number above all of those.
    #[inline]
    pub(super) fn domain_index(&self, node: Node) -> usize {
        (self.places.get(node.index()).copied().unwrap_or(OUTSIDE) & !EXCLUDED) as usize
    }

    /// The domain that the pods on a node count towards: its own, unless it is excluded.
    pub fn counted_in(&self, node: Node) -> Option<Domain> {
        self.places.get(node.index()).filter(|&place| place & EXCLUDED == 0).map(|&place| Domain(place))
    }

    /// How many domains have a node that is not excluded.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether none has.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn len_with_excluded(&self) -> usize {
        self.len_with_excluded
    }
}

/// Remembers topologies under keys, and has them built again when [`Nodes::revision`] rises.
pub struct Topologies<K = String> {
    /// Each with the revision at which it was last checked.
    known: Cache<K, (u64, Rc<Topology>), CAPACITY_BYTES>,
}

impl<K> Default for Topologies<K> {
    fn default() -> Self {
        Self { known: Cache::default() }
    }
}

impl<K: Eq + Hash> Topologies<K> {
    /// The topology under a key. `build` may depend only on that key and on the nodes' names, labels and taints.
    pub fn get<Q>(&mut self, key: &Q, build: impl FnOnce() -> Topology) -> Rc<Topology>
    where
        K: Borrow<Q>,
        Q: ToOwned<Owned = K> + Eq + Hash + ?Sized,
    {
        let revision = Nodes::revision();
        let topology = match self.known.get(key) {
            Some((checked, known)) if *checked == revision => return Rc::clone(known),
            Some((_, known)) => {
                // Most edits to nodes leave most topologies as they were, and the counts kept by them can then stay.
                let fresh = build();
                if fresh == **known { Rc::clone(known) } else { Rc::new(fresh) }
            }
            None => Rc::new(build()),
        };
        self.known.insert(key.to_owned(), (revision, Rc::clone(&topology)), size(&topology));
        topology
    }
}

/// With an allowance for its key.
fn size(topology: &Topology) -> usize {
    1024 + size_of_val(topology.places.as_slice())
}

impl Topologies {
    /// The topology with a domain for each value of a node label.
    pub fn of_label(&mut self, key: &str) -> Rc<Topology> {
        self.get(key, || {
            let nodes = Nodes::all();
            let values = nodes.iter().zip(nodes.label(key));
            Topology::new(values.filter_map(|(node, value)| Some((node, value?))), |_| true)
        })
    }
}
