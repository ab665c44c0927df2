//! The import `nodes`.

use std::sync::Arc;

use wasched_model::Taint;

use super::Handle;
use crate::cluster::{Difference, NodeId, PodId, nonzero_account};
use crate::fault::{Answer, Fault};
use crate::object::Node;

#[expect(missing_docs, reason = "`wit/cluster.wit` describes each")]
impl Handle {
    pub fn all_nodes(&self) -> &[NodeId] {
        self.cluster().nodes.order()
    }

    pub fn node_count(&self) -> usize {
        self.cluster().nodes.len()
    }

    pub fn node_revision(&self) -> u64 {
        self.cluster().nodes.revision()
    }

    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.cluster().nodes.find(name)
    }

    pub fn node(&self, id: NodeId) -> Answer<&Arc<Node>> {
        if let Some(node) = self.cluster().nodes.get(id) {
            return Ok(node);
        }
        match self.inner.phase.reserved_node() {
            Some(deleted) if deleted.id == id => Ok(&deleted.node),
            _ => Err(Fault::unknown("node", id.0)),
        }
    }

    pub fn node_field(&self, id: NodeId, pointer: &str) -> Answer<Option<&str>> {
        self.field(Some(self.node(id)?.document()), pointer)
    }

    pub fn node_pods(&self, id: NodeId) -> Answer<Vec<PodId>> {
        self.touch(|touched| &touched.load);
        self.node(id)?;
        self.visible_pods(self.pods_on(id).unwrap_or_default())
    }

    pub fn allocatable(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        self.check_batch(nodes)?;
        Ok(self.cluster().nodes.allocatable(resource, nodes))
    }

    pub fn requested(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        self.touch(|touched| &touched.load);
        self.check_batch(nodes)?;
        let mut column = self.cluster().nodes.requested(resource, nodes);
        if let Some(imagined) = self.inner.phase.imagined() {
            imagined.adjust(self.cluster(), resource, nodes, &mut column);
        }
        Ok(column)
    }

    pub fn nonzero_requested(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        self.requested(nonzero_account(resource), nodes)
    }

    pub fn label(&self, key: &str, nodes: &[NodeId]) -> Answer<Vec<u32>> {
        self.check_batch(nodes)?;
        Ok(self.cluster().nodes.label(key, nodes))
    }

    pub fn find_symbol(&self, text: &str) -> u32 {
        self.cluster().nodes.find_symbol(text)
    }

    pub fn symbol_text(&self, symbol: u32) -> Answer<&str> {
        self.cluster().nodes.symbol_text(symbol).ok_or_else(|| Fault::unknown("symbol", symbol))
    }

    pub fn taint_sets(&self, nodes: &[NodeId]) -> Answer<Vec<u32>> {
        self.check_batch(nodes)?;
        Ok(self.cluster().nodes.taint_sets(nodes))
    }

    pub fn taints(&self, set: u32) -> Answer<&[Taint]> {
        self.cluster().nodes.taints(set).ok_or_else(|| Fault::unknown("taint set", set))
    }

    pub fn unschedulable(&self, nodes: &[NodeId]) -> Answer<Vec<bool>> {
        self.check_batch(nodes)?;
        Ok(self.cluster().nodes.unschedulable(nodes))
    }

    pub fn image_size(&self, image: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        self.check_batch(nodes)?;
        Ok(self.cluster().nodes.image_size(image, nodes))
    }

    pub fn image_holders(&self, image: &str) -> usize {
        self.cluster().nodes.image_holders(image)
    }

    /// The pods on a node as plugins now see it, in order.
    pub(crate) fn pods_on(&self, id: NodeId) -> Option<Vec<PodId>> {
        let load = self.cluster().nodes.load(id)?;
        Some(self.difference(id).map_or_else(|| load.pods().to_vec(), |difference| difference.pods(load)))
    }

    /// How plugins now see a node otherwise than it is.
    pub(crate) fn difference(&self, id: NodeId) -> Option<&Difference> {
        self.inner.phase.imagined()?.get(id)
    }

    fn check_batch(&self, nodes: &[NodeId]) -> Answer<()> {
        self.check_answer(size_of::<i64>() * nodes.len())?;
        let reserved = self.inner.phase.reserved_node().map(|node| node.id);
        match self.cluster().nodes.unknown(nodes, reserved) {
            Some(id) => Err(Fault::unknown("node", id.0)),
            None => Ok(()),
        }
    }
}
