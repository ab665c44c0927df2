//! The import `pods`. To a tenant's plugin, the pods of other namespaces do not exist.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Handle;
use super::frame::check_pointer;
use crate::cluster::{Load, NodeId, PodId};
use crate::fault::{Answer, Fault, FaultKind};
use crate::object::{Amounts, HostPort, Pod};

const MOST_POINTERS: usize = 8;
const BYTES_BETWEEN_CHECKS: usize = 128 << 10;

/// One page of the pods' change feed.
#[derive(Debug)]
#[expect(missing_docs, reason = "`wit/cluster.wit` describes each")]
pub struct PodChanges {
    pub reset: bool,
    pub changed: Vec<(PodId, Option<NodeId>)>,
    pub removed: Vec<PodId>,
    pub cursor: u64,
    pub more: bool,
}

#[expect(missing_docs, reason = "`wit/cluster.wit` describes each")]
impl Handle {
    pub fn pod_changes(&self, cursor: u64) -> Answer<PodChanges> {
        let caller = self.caller()?;
        let page = self.cluster().pod_changes(cursor, caller.terms.tenant.as_deref());
        let mut changed = Vec::new();
        let mut removed = Vec::new();
        for key in page.keys {
            match self.cluster().entry(key.pod) {
                Some(entry) if caller.may_see(&entry.pod) => changed.push((key.pod, entry.node)),
                Some(_) => {}
                None => removed.push(key.pod),
            }
        }
        Ok(PodChanges { reset: page.reset, changed, removed, cursor: page.cursor, more: page.more })
    }

    pub fn find_pod(&self, key: &str) -> Option<PodId> {
        self.cluster().find_pod(key).filter(|&id| self.pod(id).is_ok())
    }

    pub fn pod(&self, id: PodId) -> Answer<&Arc<Pod>> {
        let pod = match self.inner.phase.subject() {
            Some(subject) if subject.id == id => {
                self.touch(|touched| &touched.pod);
                Some(&subject.pod)
            }
            _ => self.cluster().pod(id),
        };
        let caller = self.caller()?;
        pod.filter(|pod| caller.may_see(pod)).ok_or_else(|| Fault::unknown("pod", id.0))
    }

    pub fn pod_node(&self, id: PodId) -> Answer<Option<NodeId>> {
        self.pod(id)?;
        let actual = self.cluster().entry(id).and_then(|entry| entry.node);
        Ok(self.inner.phase.imagined().map_or(actual, |imagined| imagined.node_of(self.cluster(), id, actual)))
    }

    pub fn pod_field(&self, id: PodId, pointer: &str) -> Answer<Option<&str>> {
        let document = self.caller()?.document_of(self.pod(id)?);
        self.field(Some(document), pointer)
    }

    pub fn first_alike(&self, pointers: &[String], pods: &[PodId]) -> Answer<Vec<u32>> {
        if pointers.len() > MOST_POINTERS {
            let message = format_args!("it compared pods at more than {MOST_POINTERS} pointers");
            return Err(FaultKind::Limit.because(message));
        }
        pointers.iter().try_for_each(|pointer| check_pointer(pointer))?;
        let pointer_bytes: usize = pointers.iter().map(String::len).sum();

        // Apart from the rest, so that the processor can fetch many pods at once.
        let caller = self.caller()?;
        let documents = pods.iter().map(|&id| Ok(caller.document_of(self.pod(id)?)));
        let documents = documents.collect::<Answer<Vec<_>>>()?;

        let mut firsts = HashMap::default();
        let mut places = Vec::with_capacity(pods.len());
        let mut unchecked_bytes = 0;
        for (place, document) in (0..).zip(documents) {
            // A pointer may lead deep into a large pod, and no epoch interrupts the host.
            unchecked_bytes += document.json().len() + pointer_bytes;
            if unchecked_bytes > BYTES_BETWEEN_CHECKS {
                self.check_deadline(Duration::ZERO)?;
                unchecked_bytes = 0;
            }
            let fields: SmallVec<[_; MOST_POINTERS]> = pointers.iter().map(|pointer| document.field(pointer)).collect();
            places.push(*firsts.entry(fields).or_insert(place));
        }
        Ok(places)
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

    pub fn start_times(&self, pods: &[PodId]) -> Answer<Vec<Option<u64>>> {
        self.check_answer(size_of::<Option<u64>>() * pods.len())?;
        let may_see_all = self.caller()?.terms.tenant.is_none();
        // Pods mostly come node by node, and one load is quicker to read than each of its pods.
        let mut load: Option<&Load> = None;
        let mut times = Vec::with_capacity(pods.len());
        for &id in pods {
            if may_see_all && !load.is_some_and(|load| load.contains(id)) {
                load = self.cluster().load_with(id);
            }
            times.push(match load.and_then(|load| load.summary(id)) {
                Some(summary) => summary.start_time,
                None => self.pod(id)?.start_time,
            });
        }
        Ok(times)
    }

    /// Those of the pods that the caller may see.
    pub(super) fn visible_pods(&self, mut pods: Vec<PodId>) -> Answer<Vec<PodId>> {
        let caller = self.caller()?;
        if caller.terms.tenant.is_some() {
            pods.retain(|&id| self.cluster().pod(id).is_some_and(|pod| caller.may_see(pod)));
        }
        Ok(pods)
    }

    pub(crate) fn check_pods(&self, pods: &[PodId]) -> Answer<()> {
        for &id in pods {
            self.pod(id)?;
        }
        Ok(())
    }
}
