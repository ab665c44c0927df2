//! The imports `objects` and `changed`.

use std::sync::Arc;

use super::Handle;
use super::phase::Phase;
use crate::cluster::FeedPage;
use crate::cluster_event::ClusterEvent;
use crate::fault::{Answer, Fault, FaultKind};
use crate::object::{NAMESPACES, Object, Other};

#[expect(missing_docs, reason = "`wit/cluster.wit` and `wit/handle.wit` describe each")]
impl Handle {
    pub fn object_changes(&self, kind: &str, cursor: u64) -> Answer<FeedPage<Arc<str>>> {
        self.require_read(kind)?;
        let mut page = self.cluster().objects.changes(kind, cursor);
        if let Some(tenant) = &self.caller()?.terms.tenant {
            page.keys.retain(|key| is_open_to(tenant, kind, key));
        }
        Ok(page)
    }

    pub fn object_field(&self, kind: &str, key: &str, pointer: &str) -> Answer<Option<&str>> {
        self.require_read(kind)?;
        self.other_field(self.cluster().objects.shown(kind, key), pointer)
    }

    pub fn stored_field(&self, kind: &str, key: &str, pointer: &str) -> Answer<Option<&str>> {
        self.require_read(kind)?;
        self.other_field(self.cluster().objects.stored(kind, key), pointer)
    }

    pub fn changed_before(&self, pointer: &str) -> Answer<Option<&str>> {
        self.any_field(self.cluster_event()?.before.as_ref(), pointer)
    }

    pub fn changed_after(&self, pointer: &str) -> Answer<Option<&str>> {
        self.any_field(self.cluster_event()?.after.as_ref(), pointer)
    }

    fn cluster_event(&self) -> Answer<&ClusterEvent> {
        match &self.inner.phase {
            Phase::Hint(event) => Ok(event),
            _ => Err(Fault::misplaced("changed", "in a queueing hint")),
        }
    }

    fn any_field<'a>(&self, object: Option<&'a Object>, pointer: &str) -> Answer<Option<&'a str>> {
        match object {
            Some(Object::Node(node)) => self.field(Some(node.document()), pointer),
            Some(Object::Pod(pod)) if self.caller()?.may_see(pod) => {
                self.field(Some(self.caller()?.document_of(pod)), pointer)
            }
            Some(Object::Other(other)) => self.other_field(Some(other), pointer),
            _ => Ok(None),
        }
    }

    fn other_field<'a>(&self, object: Option<&'a Arc<Other>>, pointer: &str) -> Answer<Option<&'a str>> {
        let tenant = self.caller()?.terms.tenant.as_deref();
        let object = object.filter(|object| tenant.is_none_or(|tenant| is_open_to(tenant, &object.kind, &object.key)));
        self.field(object.map(|object| &object.document), pointer)
    }

    fn require_read(&self, kind: &str) -> Answer<()> {
        self.touch(|touched| &touched.other);
        if self.caller()?.identity.grants.reads(kind) {
            Ok(())
        } else if kind.split(['.', '/']).next() == Some("secrets") {
            Err(FaultKind::Denied.because("it asked for secrets, which can never be granted"))
        } else {
            Err(Fault::denied("read", kind))
        }
    }
}

/// A tenant sees its own namespace, and no other object.
fn is_open_to(tenant: &str, kind: &str, key: &str) -> bool {
    kind == NAMESPACES && key == tenant
}
