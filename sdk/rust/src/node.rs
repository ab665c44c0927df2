use std::num::NonZeroU32;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasched_model::{Labels, Taint};

use crate::bindings::imports::nodes;
use crate::status::decode;
use crate::{Pod, Result};

/// One node. Each method is a call to the host, so for many nodes use the columns of [`Nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(pub(crate) u32);

impl Node {
    /// The node of this name.
    pub fn find(name: &str) -> Option<Self> {
        nodes::find(name).map(Self)
    }

    /// A small number, fit to index an array. It goes to another node after this one is deleted.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its name.
    pub fn name(self) -> String {
        nodes::name(self.0)
    }

    /// Its labels.
    pub fn labels(self) -> Labels {
        nodes::labels(self.0).into_iter().collect()
    }

    /// Its value for one label.
    pub fn label(self, key: &str) -> Option<Symbol> {
        Nodes::from(self).label(key).pop().flatten()
    }

    /// Decodes the part of the Node at a JSON pointer, such as `/metadata/annotations`.
    pub fn field<T: DeserializeOwned>(self, pointer: &str) -> Result<Option<T>> {
        decode(nodes::field(self.0, pointer), pointer)
    }

    /// The pods that hold room on it, bound or reserved.
    pub fn pods(self) -> Vec<Pod> {
        nodes::pods(self.0).into_iter().map(Pod).collect()
    }

    /// The whole object.
    #[cfg(feature = "k8s-openapi")]
    pub fn object(self) -> Result<k8s_openapi::api::core::v1::Node> {
        Ok(self.field("")?.unwrap_or_default())
    }
}

/// A batch of nodes. Each *column* is one call to the host, and has a value for each node in order.
///
/// Amounts are in millicores for `cpu`, and in whole units otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Nodes(pub(crate) Vec<u32>);

impl Nodes {
    /// Every node of the cluster, taking each zone in turn.
    pub fn all() -> Self {
        Self(nodes::all())
    }

    /// How many nodes the cluster has.
    pub fn count() -> usize {
        nodes::count() as usize
    }

    /// Rises whenever a node is added or deleted, or its labels, taints or cordon change. Whatever was computed from
    /// [`Node`]s, [`Symbol`]s and [`TaintSet`]s holds while it stays the same.
    pub fn revision() -> u64 {
        nodes::revision()
    }

    /// How many nodes of the cluster report an image of exactly this name.
    pub fn image_holders(image: &str) -> usize {
        nodes::image_holders(image) as usize
    }

    /// How many nodes the batch has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each node.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Node> + Clone {
        self.0.iter().copied().map(Node)
    }

    /// A column: how much of a resource each node offers. `pods` is a resource too.
    pub fn allocatable(&self, resource: &str) -> Vec<i64> {
        nodes::allocatable(resource, &self.0)
    }

    /// A column: how much of a resource each node's pods request. For `pods`, their number.
    pub fn requested(&self, resource: &str) -> Vec<i64> {
        nodes::requested(resource, &self.0)
    }

    /// A column: as [`requested`](Self::requested), with 100 millicores and 200 MiB for containers that name none.
    pub fn nonzero_requested(&self, resource: &str) -> Vec<i64> {
        nodes::nonzero_requested(resource, &self.0)
    }

    /// A column: each node's value for one label.
    pub fn label(&self, key: &str) -> Vec<Option<Symbol>> {
        nodes::label(key, &self.0).into_iter().map(|id| NonZeroU32::new(id).map(Symbol)).collect()
    }

    /// A column: each node's taints.
    pub fn taint_sets(&self) -> Vec<TaintSet> {
        nodes::taint_sets(&self.0).into_iter().map(TaintSet).collect()
    }

    /// A column: whether each node is cordoned.
    pub fn unschedulable(&self) -> Vec<bool> {
        nodes::unschedulable(&self.0)
    }

    /// A column: the bytes that each node reports for an image of exactly this name, or 0.
    pub fn image_size(&self, image: &str) -> Vec<i64> {
        nodes::image_size(image, &self.0)
    }

    /// Judges each distinct value of a label once, and gives each node the judgement of its own.
    pub fn map_label<T: Clone>(&self, key: &str, mut judge: impl FnMut(Option<&str>) -> T) -> Vec<T> {
        map_distinct(nodes::label(key, &self.0), |id| judge((id != 0).then(|| nodes::symbol_text(id)).as_deref()))
    }

    /// Judges each distinct list of taints once, and gives each node the judgement of its own.
    pub fn map_taints<T: Clone>(&self, mut judge: impl FnMut(&[Taint]) -> T) -> Vec<T> {
        map_distinct(nodes::taint_sets(&self.0), |id| judge(&TaintSet(id).taints()))
    }
}

/// The host's ids are dense, so a table indexed by them beats a hash map.
fn map_distinct<T: Clone>(ids: Vec<u32>, mut judge: impl FnMut(u32) -> T) -> Vec<T> {
    let mut judged = vec![None; ids.iter().max().map_or(0, |&id| id as usize + 1)];
    ids.into_iter().map(|id| judged[id as usize].get_or_insert_with(|| judge(id)).clone()).collect()
}

impl From<Node> for Nodes {
    fn from(node: Node) -> Self {
        Self(vec![node.0])
    }
}

impl FromIterator<Node> for Nodes {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        Self(nodes.into_iter().map(|node| node.0).collect())
    }
}

/// Stands for one label value: two nodes have the same symbol exactly when they have the same text. It keeps its
/// meaning through a scheduling cycle, and beyond while [`Nodes::revision`] stays the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    const UNKNOWN: Self = Self(NonZeroU32::MAX);

    /// The symbol to compare a column with. If no node has this text as a label value, it equals no node's.
    pub fn of(text: &str) -> Self {
        NonZeroU32::new(nodes::find_symbol(text)).map_or(Self::UNKNOWN, Self)
    }

    /// For a symbol from a column, a small number above 0, fit to index an array.
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    /// For a symbol from a column, its text.
    pub fn text(self) -> String {
        nodes::symbol_text(self.0.get())
    }
}

/// Stands for one list of taints, for as long as a [`Symbol`] stands for its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaintSet(u32);

impl TaintSet {
    /// A small number, fit to index an array; 0 for no taints.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The taints, in the order of the node's `spec.taints`.
    pub fn taints(self) -> Vec<Taint> {
        if self.0 == 0 {
            return Vec::new();
        }
        let lift = |taint: nodes::Taint| Taint { key: taint.key, value: taint.value, effect: taint.effect };
        nodes::taints(self.0).into_iter().map(lift).collect()
    }
}
