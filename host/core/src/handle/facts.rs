//! The imports `nodes`, `pods`, `objects`, `changed` and `rejections`, which only read.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use smallvec::SmallVec;
use wasched_model::Taint;

use super::{Handle, denied, misplaced};
use crate::change::Change;
use crate::cluster::{Load, Page, nonzero_account};
use crate::object::{Amounts, Document, HostPort, Node, Object, Pod};
use crate::plugin::{Answer, Fault, FaultKind};
use crate::{Code, NodeId, PodId, Status};

const MOST_POINTERS: usize = 8;
const BYTES_BETWEEN_CHECKS: usize = 128 << 10;

/// One page of the pods' change feed.
#[derive(Debug)]
pub struct PodChanges {
    /// Its `keys` are the pods that are gone.
    pub removed: Page<PodId>,
    /// The others, each with its node.
    pub changed: Vec<(PodId, Option<NodeId>)>,
}

fn unknown(what: &str, id: u32) -> Fault {
    FaultKind::Malformed.because(format_args!("it named {what} {id}, which does not exist"))
}

#[expect(missing_docs, reason = "`wit/cluster.wit` and `wit/handle.wit` describe each")]
impl Handle {
    pub fn all_nodes(&self) -> &[NodeId] {
        self.cluster.nodes.order()
    }

    pub fn node_count(&self) -> usize {
        self.cluster.nodes.len()
    }

    pub fn node_revision(&self) -> u64 {
        self.cluster.nodes.revision()
    }

    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.cluster.nodes.find(name)
    }

    pub fn node(&self, id: NodeId) -> Answer<&Arc<Node>> {
        self.cluster.nodes.get(id).ok_or_else(|| unknown("node", id.0))
    }

    pub fn node_field(&self, id: NodeId, pointer: &str) -> Answer<Option<&str>> {
        self.field(Some(self.node(id)?.document()), pointer)
    }

    pub fn node_pods(&self, id: NodeId) -> Answer<&[PodId]> {
        self.load(id).map(Load::pods)
    }

    pub fn allocatable(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        Ok(self.cluster.nodes.allocatable(resource, self.batch(nodes)?))
    }

    pub fn requested(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        let mut column = self.cluster.nodes.requested(resource, self.batch(nodes)?);
        if let Some((imagined, load)) = &self.imagined {
            let cells = column.iter_mut().zip(nodes).filter(|&(_, node)| node == imagined);
            cells.for_each(|(cell, _)| *cell = load.get(resource));
        }
        Ok(column)
    }

    pub fn nonzero_requested(&self, resource: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        self.requested(nonzero_account(resource), nodes)
    }

    pub fn label(&self, key: &str, nodes: &[NodeId]) -> Answer<Vec<u32>> {
        Ok(self.cluster.nodes.label(key, self.batch(nodes)?))
    }

    pub fn find_symbol(&self, text: &str) -> u32 {
        self.cluster.nodes.find_symbol(text)
    }

    pub fn symbol_text(&self, symbol: u32) -> Answer<&str> {
        self.cluster.nodes.symbol_text(symbol).ok_or_else(|| unknown("symbol", symbol))
    }

    pub fn taint_sets(&self, nodes: &[NodeId]) -> Answer<Vec<u32>> {
        Ok(self.cluster.nodes.taint_sets(self.batch(nodes)?))
    }

    pub fn taints(&self, set: u32) -> Answer<&[Taint]> {
        self.cluster.nodes.taints(set).ok_or_else(|| unknown("taint set", set))
    }

    pub fn unschedulable(&self, nodes: &[NodeId]) -> Answer<Vec<bool>> {
        Ok(self.cluster.nodes.unschedulable(self.batch(nodes)?))
    }

    pub fn image_size(&self, image: &str, nodes: &[NodeId]) -> Answer<Vec<i64>> {
        Ok(self.cluster.nodes.image_size(image, self.batch(nodes)?))
    }

    pub fn image_holders(&self, image: &str) -> usize {
        self.cluster.nodes.image_holders(image)
    }

    pub fn pod_changes(&self, cursor: u64) -> PodChanges {
        let (mut removed, mut changed) = (self.cluster.pod_changes(cursor), Vec::new());
        removed.keys.retain(|&id| self.cluster.entry(id).map(|entry| changed.push((id, entry.node))).is_none());
        PodChanges { removed, changed }
    }

    pub fn find_pod(&self, key: &str) -> Option<PodId> {
        self.cluster.find_pod(key)
    }

    pub fn pod(&self, id: PodId) -> Answer<&Arc<Pod>> {
        match &self.attempt {
            Some(attempt) if attempt.id == id => Ok(&attempt.pod),
            _ => self.cluster.pod(id).ok_or_else(|| unknown("pod", id.0)),
        }
    }

    pub fn pod_node(&self, id: PodId) -> Answer<Option<NodeId>> {
        self.pod(id)?;
        let actual = self.cluster.entry(id).and_then(|entry| entry.node);
        Ok(match &self.imagined {
            Some((node, load)) if load.pods().contains(&id) => Some(*node),
            Some((node, _)) => actual.filter(|actual| actual != node),
            None => actual,
        })
    }

    pub fn pod_field(&self, id: PodId, pointer: &str) -> Answer<Option<&str>> {
        self.field(Some(self.visible(self.pod(id)?)?), pointer)
    }

    pub fn first_alike(&self, pointers: &[String], pods: &[PodId]) -> Answer<Vec<u32>> {
        if pointers.len() > MOST_POINTERS {
            return Err(
                FaultKind::Limit.because(format_args!("it compared pods at more than {MOST_POINTERS} pointers"))
            );
        }
        // Apart from the rest, so that the processor can fetch many pods at once.
        let documents = pods.iter().map(|&id| self.visible(self.pod(id)?)).collect::<Answer<Vec<_>>>()?;
        let (mut firsts, mut unchecked) = (HashMap::<SmallVec<[_; MOST_POINTERS]>, u32>::default(), 0);
        let places = (0..).zip(documents).map(|(place, document)| {
            // A pointer may lead deep into a large pod, and no epoch interrupts the host.
            unchecked += document.json().len();
            if unchecked > BYTES_BETWEEN_CHECKS {
                unchecked = 0;
                self.check_deadline(Duration::ZERO)?;
            }
            Ok(*firsts.entry(pointers.iter().map(|pointer| document.field(pointer)).collect()).or_insert(place))
        });
        places.collect()
    }

    pub fn nonzero_requests(&self, id: PodId) -> Answer<&Amounts> {
        Ok(&self.pod(id)?.nonzero)
    }

    pub fn images(&self, id: PodId) -> Answer<&[Box<str>]> {
        Ok(&self.pod(id)?.images)
    }

    pub fn host_ports(&self, id: PodId) -> Answer<&[HostPort]> {
        Ok(&self.pod(id)?.host_ports)
    }

    pub fn object_changes(&self, kind: &str, cursor: u64) -> Answer<Page<Arc<str>>> {
        Ok(self.cluster.objects.changes(self.readable(kind)?, cursor))
    }

    pub fn object_field(&self, kind: &str, key: &str, pointer: &str) -> Answer<Option<&str>> {
        self.field(self.cluster.objects.shown(self.readable(kind)?, key).map(|object| &object.document), pointer)
    }

    pub fn stored_field(&self, kind: &str, key: &str, pointer: &str) -> Answer<Option<&str>> {
        self.field(self.cluster.objects.stored(self.readable(kind)?, key).map(|object| &object.document), pointer)
    }

    pub fn changed_before(&self, pointer: &str) -> Answer<Option<&str>> {
        self.changed(|change| &change.before, pointer)
    }

    pub fn changed_after(&self, pointer: &str) -> Answer<Option<&str>> {
        self.changed(|change| &change.after, pointer)
    }

    pub fn rejected_with(&self, code: Code) -> Answer<Vec<NodeId>> {
        let diagnosis = self.diagnosis.as_ref().ok_or_else(|| misplaced("rejections", "in post-filter"))?;
        let is_wanted = |&node: &NodeId| diagnosis.of(node).is_some_and(|rejection| rejection.status.code() == code);
        Ok(self.all_nodes().iter().copied().filter(is_wanted).collect())
    }

    pub fn rejection(&self, node: NodeId) -> Answer<Option<(&str, &Status)>> {
        let diagnosis = self.diagnosis.as_ref().ok_or_else(|| misplaced("rejections", "in post-filter"))?;
        self.node(node)?;
        Ok(diagnosis.of(node).map(|rejection| (&*rejection.plugin, &rejection.status)))
    }
}

impl Handle {
    pub(crate) fn load(&self, id: NodeId) -> Answer<&Load> {
        match &self.imagined {
            Some((node, load)) if *node == id => Ok(load),
            _ => self.cluster.nodes.load(id).ok_or_else(|| unknown("node", id.0)),
        }
    }

    fn batch<'a>(&self, nodes: &'a [NodeId]) -> Answer<&'a [NodeId]> {
        self.check_answer(size_of::<i64>() * nodes.len())?;
        self.cluster.nodes.unknown(nodes).map_or(Ok(nodes), |id| Err(unknown("node", id.0)))
    }

    fn field<'a>(&self, document: Option<&'a Document>, pointer: &str) -> Answer<Option<&'a str>> {
        let json = document.and_then(|document| document.field(pointer));
        self.check_answer(json.map_or(0, str::len)).map(|()| json)
    }

    fn visible<'a>(&self, pod: &'a Pod) -> Answer<&'a Document> {
        Ok(if self.caller()?.identity().grants.pod_details { pod.details() } else { pod.document() })
    }

    fn readable<'a>(&self, kind: &'a str) -> Answer<&'a str> {
        if self.caller()?.identity().grants.reads(kind) {
            Ok(kind)
        } else if kind.split(['.', '/']).next() == Some("secrets") {
            Err(FaultKind::Denied.because("it asked for secrets, which can never be granted"))
        } else {
            Err(denied("read", kind))
        }
    }

    fn changed(&self, side: fn(&Change) -> &Option<Object>, pointer: &str) -> Answer<Option<&str>> {
        let change = self.change.as_ref().ok_or_else(|| misplaced("changed", "in a queueing hint"))?;
        match side(change) {
            Some(Object::Pod(pod)) => self.field(Some(self.visible(pod)?), pointer),
            other => self.field(other.as_ref().map(Object::document), pointer),
        }
    }
}
