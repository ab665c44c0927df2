use std::sync::Arc;

use crate::PodId;
use crate::object::{NODES, Object, PODS};
use crate::plugin::{Action, Interest};

/// The kind under which queueing hints see pods that have no node.
pub(crate) const PENDING_PODS: &str = "pending-pods";

/// A change, as queueing hints see it.
#[derive(Debug)]
pub(crate) struct Change {
    pub kind: Box<str>,
    pub key: Arc<str>,
    pub before: Option<Object>,
    pub after: Option<Object>,
    /// The pod that caused it, and which it cannot help.
    pub except: Option<PodId>,
}

impl Change {
    /// `None` if nothing changed but the object's version.
    pub(crate) fn new(kind: &str, before: Option<Object>, after: Option<Object>) -> Option<Self> {
        if let (Some(old), Some(new)) = (before.as_ref().map(Object::document), after.as_ref().map(Object::document))
            && !old.differs(new, "", &["metadata"])
            && !old.differs(new, "/metadata", &["resourceVersion"])
        {
            return None;
        }
        let key = Arc::clone(before.as_ref().or(after.as_ref())?.key());
        Some(Self { kind: kind.into(), key, before, after, except: None })
    }

    pub(crate) fn except(self, pod: PodId) -> Self {
        Self { except: Some(pod), ..self }
    }

    pub(crate) fn action(&self) -> Action {
        match (&self.before, &self.after) {
            (None, _) => Action::Added,
            (_, None) => Action::Deleted,
            _ => Action::Updated,
        }
    }

    pub(crate) fn meets(&self, interest: &Interest) -> bool {
        let differs = |field: &String| match (&self.before, &self.after) {
            (Some(Object::Pod(old)), Some(Object::Pod(new))) if field == "requests" => old.requests() != new.requests(),
            (Some(old), Some(new)) => old.document().field(field) != new.document().field(field),
            _ => false,
        };
        *interest.kind == *self.kind
            && match self.action() {
                Action::Added => interest.added,
                Action::Deleted => interest.deleted,
                Action::Updated => interest.updated.iter().any(differs),
            }
    }

    /// As upstream's metrics name it, where they have a name.
    pub(crate) fn cause(&self) -> Arc<str> {
        let subject = match &*self.kind {
            NODES => "Node",
            PODS => "AssignedPod",
            PENDING_PODS => "UnschedulablePod",
            other => other,
        };
        let verb = match self.action() {
            Action::Added => "Add",
            Action::Updated => "Update",
            Action::Deleted => "Delete",
        };
        format!("{subject}{verb}").into()
    }
}
